//! Test after test starts from the same environment, and planning afresh would nearly double what a floor costs.

use std::path::{Path, PathBuf};

use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::base::options::Options;
use crate::policy::{CachePlace, Plan, Request, Scope};

/// The thread's own environment and a runner's copy, each also under an enclosing floor.
const MOST: usize = 4;

#[derive(Default)]
pub struct RecentPlans(Vec<(Inputs, Plan)>);

/// All that a plan is made from, apart from the facts, which are the same for a thread.
#[derive(PartialEq)]
struct Inputs {
    scope: Scope,
    options: Options,
    temporary_directory: PathBuf,
    caches: Vec<CachePlace>,
    env: Snapshot,
}

impl RecentPlans {
    pub fn plan(
        &mut self,
        request: &Request,
        env: &Snapshot,
        temporary_directory: &Path,
        caches: &[CachePlace],
    ) -> Result<&Plan> {
        let inputs = Inputs {
            scope: request.scope,
            options: request.options.clone(),
            temporary_directory: temporary_directory.to_owned(),
            caches: caches.to_vec(),
            env: env.clone(),
        };
        let plan = match self.0.iter().position(|(known, _)| *known == inputs) {
            Some(position) => self.0.remove(position).1,
            None => request.plan(env, temporary_directory, caches)?,
        };
        self.0.truncate(MOST - 1);
        self.0.insert(0, (inputs, plan));
        Ok(&self.0[0].1)
    }
}
