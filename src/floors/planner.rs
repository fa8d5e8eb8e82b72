//! Plans a floor for each of a thread's environments, and writes the plans.

use super::Host;
use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::policy::{Places, Plan, Request};

/// Plans for every environment before any is written, so that a refusal changes nothing.
pub fn plan_all(
    request: &Request,
    places: &Places,
    environments: &[Snapshot],
) -> Result<Vec<Plan>> {
    environments
        .iter()
        .map(|env| request.plan(places, env))
        .collect()
}

pub fn write_all(host: &dyn Host, plans: &[Plan], environments: &[Snapshot]) -> Result<()> {
    plans
        .iter()
        .zip(environments)
        .enumerate()
        .try_for_each(|(index, (plan, env))| host.write(index, &plan.changes(env)))
}
