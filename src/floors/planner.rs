//! Plans a floor for each of a thread's environments, and writes the plans.

use std::path::PathBuf;

use super::Host;
use crate::env::Snapshot;
use crate::error::Result;
use crate::policy::{Floor, Layer, Plan};

/// Test after test starts from the same environment, so the last sweep is kept.
#[derive(Default)]
pub struct Planner {
    last: Option<(PathBuf, Snapshot, Plan)>,
}

impl Planner {
    /// Plans for every environment before any is written, so that a refusal changes nothing.
    pub fn plan_all(&mut self, floor: &Floor, environments: &[Snapshot]) -> Result<Vec<Plan>> {
        environments.iter().map(|env| floor.complete(self.sweep(floor, env), env)).collect()
    }

    fn sweep(&mut self, floor: &Floor, env: &Snapshot) -> Plan {
        if floor.layer != Layer::Test || !floor.options.keep.is_empty() || !floor.options.unset.is_empty() {
            return floor.sweep(env);
        }
        self.last.take_if(|(folder, known, _)| folder != floor.temporary_directory || known != env);
        let remember = || (floor.temporary_directory.to_owned(), env.clone(), floor.sweep(env));
        self.last.get_or_insert_with(remember).2.clone()
    }
}

pub fn write_all(host: &dyn Host, plans: &[Plan], environments: &[Snapshot]) -> Result<()> {
    plans
        .iter()
        .zip(environments)
        .enumerate()
        .try_for_each(|(index, (plan, env))| host.write(index, &plan.changes(env)))
}
