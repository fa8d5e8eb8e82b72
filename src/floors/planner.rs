//! Works out the environments under a floor from the policy's plans. Nothing here writes one.

use std::path::PathBuf;

use super::Environments;
use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::home::{Folder, LinkedCaches};
use crate::options::Options;
use crate::variables::{CachePlace, Places, Plan, Request, Scope};

/// The thread's own environment and a runner's copy, each also under an enclosing floor.
const MOST_PLANS: usize = 4;

/// Keeps its last plans. Test after test starts from the same environment, and planning afresh would nearly double
/// what a floor costs.
#[derive(Default)]
pub struct Planner(Vec<Planned>);

struct Planned {
    inputs: Inputs,
    /// The environment that the plan gave, for some earlier home.
    env: Snapshot,
    /// The part of the plan that differs from home to home.
    for_each_home: Plan,
}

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
            *env = self.apply(request, env, places, &caches.places)?;
        }
        Ok((after, caches.links))
    }

    fn apply(
        &mut self,
        request: &Request,
        env: &Snapshot,
        places: &Places,
        caches: &[CachePlace],
    ) -> Result<Snapshot> {
        let inputs = Inputs {
            scope: request.scope,
            options: request.options.clone(),
            temporary_directory: places.temporary_directory.clone(),
            caches: caches.to_vec(),
            env: env.clone(),
        };
        let planned = match self.0.iter().position(|known| known.inputs == inputs) {
            Some(position) => {
                let mut known = self.0.remove(position);
                known.env = known.for_each_home.applied_to(&known.env, places);
                known
            }
            None => {
                let mut plan = request.plan(env, &places.temporary_directory, caches)?;
                let env = plan.applied_to(env, places);
                plan.edits
                    .retain(|_, edit| edit.assignment.depends_on_home());
                Planned {
                    inputs,
                    env,
                    for_each_home: plan,
                }
            }
        };
        let env = planned.env.clone();
        self.0.truncate(MOST_PLANS - 1);
        self.0.insert(0, planned);
        Ok(env)
    }
}
