//! An object that is assigned to `process.env` under a floor. Suites reset it to a copy that they took at load,
//! which holds the real home and the real tokens.

use super::Environment;
use super::cover::Effect;
use crate::base::env::{self, Snapshot};
use crate::base::error::Result;
use crate::base::options::Options;
use crate::facts::Facts;
use crate::policy::{Places, Request, Risk, Scope};

/// Gives the floor's value to each variable that has its value from before the floor, or from `loaded`. Any other
/// value is the test's own choice.
pub fn redo(effect: Effect, loaded: &Snapshot, assigned: &mut Environment) {
    let is_floors = |name| {
        let value = assigned.variables().value(name);
        value.is_some() && value == effect.after.variables().value(name)
    };
    let was_copied_under_floor = effect.names().any(is_floors);
    for name in effect.names() {
        let value = assigned.variables().value(name);
        let is_old = value == effect.before.variables().value(name) || value == loaded.value(name);
        let was_removed_on_purpose = value.is_none() && was_copied_under_floor;
        if is_old && !was_removed_on_purpose {
            assigned.copy_from(effect.after, name);
        }
    }
}

/// For a real value that no floor had to remove, because the suite had hidden it behind a fake by then.
pub fn sweep(facts: &Facts, loaded: &Snapshot, assigned: &mut Environment) -> Result<()> {
    let variables = assigned.variables();
    let home = variables.path(env::HOME).unwrap_or("".as_ref());
    let places = Places::at(home, &facts.temporary_directory(variables));
    let plan = Request::new(Scope::TEST, facts, &Options::default()).plan(&places, variables)?;
    for (name, edit) in &plan.edits {
        let value = assigned.variables().value(name);
        if edit.risk <= Risk::Redirects && value.is_some() && value == loaded.value(name) {
            assigned.apply((name, edit.value.as_deref()));
        }
    }
    Ok(())
}
