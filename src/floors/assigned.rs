//! An object that is assigned to `process.env` under a floor. Suites reset it to a copy that they took at load,
//! which holds the real home and the real tokens.

use super::cover::Effect;
use super::leaks;
use crate::base::env::Snapshot;
use crate::base::error::Result;

use crate::facts::Facts;
use crate::policy::Places;

/// Gives the floor's value to each variable that has its value from before the floor, or from `loaded`. Any other
/// value is the test's own choice.
pub fn redo(effect: Effect, loaded: &Snapshot, assigned: &mut Snapshot) {
    let is_floors = |name| {
        let value = assigned.get(name);
        value.is_some() && value == effect.after.get(name)
    };
    let was_copied_under_floor = effect.names().any(is_floors);
    for name in effect.names() {
        let value = assigned.get(name);
        let is_old = value == effect.before.get(name) || value == loaded.get(name);
        let was_removed_on_purpose = value.is_none() && was_copied_under_floor;
        if is_old && !was_removed_on_purpose {
            assigned.copy_from(effect.after, name);
        }
    }
}

/// For a real value that no floor had to remove, because the suite had hidden it behind a fake by then.
pub fn sweep(facts: &Facts, loaded: &Snapshot, assigned: &mut Snapshot) -> Result<()> {
    for (name, edit) in leaks::plan_for(facts, assigned)?.dangers() {
        let value = assigned.get(name);
        if value.is_some() && value == loaded.get(name) {
            assigned.apply((name, edit.value(&Places::default()).as_deref()));
        }
    }
    Ok(())
}
