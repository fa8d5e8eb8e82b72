//! Works out the environments under a floor from the policy's plans. Nothing here writes one.

use std::path::{Path, PathBuf};

use super::Environments;
use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::base::options::Options;
use crate::home::{Folder, LinkedCaches};
use crate::policy::{CachePlace, Places, Plan, Request, Scope};

/// The thread's own environment and a runner's copy, each also under an enclosing floor.
const MOST_PLANS: usize = 4;

/// Keeps its last plans. Test after test starts from the same environment, and planning afresh would nearly double
/// what a floor costs.
#[derive(Default)]
pub struct Planner(Vec<(Inputs, Plan)>);

/// All that a plan is made from, apart from the facts, which are the same for a thread.
#[derive(PartialEq)]
struct Inputs {
    scope: Scope,
    options: Options,
    temporary_directory: PathBuf,
    caches: Vec<CachePlace>,
    env: Snapshot,
}

impl Planner {
    /// What `before` becomes, and the throwaway folders that its variables then name for preserved caches.
    pub fn environments(
        &mut self,
        request: &Request,
        places: &Places,
        before: &Environments,
    ) -> Result<(Environments, Vec<Folder>)> {
        let visible = before.visible();
        let caches = LinkedCaches::make(request.caches(visible)?, request.facts, visible)?;
        let mut after = before.clone();
        for env in &mut after.all {
            let plan = self.plan(request, env, &places.temporary_directory, &caches.places)?;
            *env = plan.applied_to(env, places);
        }
        Ok((after, caches.links))
    }

    fn plan(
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
        self.0.truncate(MOST_PLANS - 1);
        self.0.insert(0, (inputs, plan));
        Ok(&self.0[0].1)
    }
}
