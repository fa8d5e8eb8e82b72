//! Plans a floor for each of a thread's environments, and writes the plans.

use std::path::PathBuf;

use super::Host;
use crate::env::Snapshot;
use crate::error::Result;
use crate::policy::{Floor, Layer, Plan};

/// Test after test starts from the same environments, so the last sweep of each is kept.
#[derive(Default)]
pub struct Planner(Vec<Option<Sweep>>);

struct Sweep {
    temporary_directory: PathBuf,
    env: Snapshot,
    plan: Plan,
}

impl Planner {
    /// Plans for every environment before any is written, so that a refusal changes nothing.
    pub fn plan_all(&mut self, floor: &Floor, environments: &[Snapshot]) -> Result<Vec<Plan>> {
        if floor.layer != Layer::Test || !floor.options.keep.is_empty() || !floor.options.unset.is_empty() {
            return environments.iter().map(|env| floor.plan(env)).collect();
        }
        self.0.resize_with(environments.len(), || None);
        let plan = |(last, env): (&mut Option<Sweep>, &Snapshot)| {
            last.take_if(|last| last.temporary_directory != floor.temporary_directory || last.env != *env);
            let sweep = || Sweep {
                temporary_directory: floor.temporary_directory.to_owned(),
                env: env.clone(),
                plan: floor.sweep(env),
            };
            floor.complete(last.get_or_insert_with(sweep).plan.clone(), env)
        };
        self.0.iter_mut().zip(environments).map(plan).collect()
    }
}

pub fn write_all(host: &dyn Host, plans: &[Plan], environments: &[Snapshot]) -> Result<()> {
    plans
        .iter()
        .zip(environments)
        .enumerate()
        .try_for_each(|(index, (plan, env))| host.write(index, &plan.changes(env)))
}
