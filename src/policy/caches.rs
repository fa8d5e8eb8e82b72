//! Which caches a floor lets in.

use std::path::PathBuf;

use super::Request;
use crate::base::caches::{CACHES, Cache};
use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::base::lineage::Grants;
use crate::policy::Scope;

/// The caches of the call and of the project, each once, with the place where its tool keeps it.
pub fn to_preserve(request: &Request, env: &Snapshot) -> Result<Vec<(&'static Cache, PathBuf)>> {
    let Request {
        scope,
        facts,
        options,
    } = *request;
    let is_pinned_already = |cache: &Cache| {
        scope == Scope::TEST && Grants::of(env).was_given(cache.variable, env.get(cache.variable))
    };
    let by_project = |cache: &Cache| {
        scope.is_whole()
            && facts.project.config.preserve.contains(&cache)
            && !is_pinned_already(cache)
    };
    let mut caches = Vec::new();
    for cache in &CACHES {
        if options.preserve.contains(&cache) || by_project(cache) {
            caches.push((cache, cache.locate(&facts.developer, env)?));
        }
    }
    Ok(caches)
}
