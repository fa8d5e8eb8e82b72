//! What a floor did to an environment, so that it can be done or undone in another.

use crate::base::env::{Name, Snapshot};

/// One environment before a floor, and under it.
#[derive(Clone, Copy)]
pub struct Effect<'a> {
    pub before: &'a Snapshot,
    pub after: &'a Snapshot,
}

impl<'a> Effect<'a> {
    /// The variables that the floor changed.
    fn names(self) -> impl Iterator<Item = &'a Name> {
        let changes = self.before.changes_to(self.after);
        changes.into_iter().map(|(name, _)| name)
    }

    /// Undoes it in an environment that has lived on, where nothing has changed the variable since.
    pub fn undo(self, environment: &mut Snapshot) {
        for name in self.names() {
            if environment.get(name) == self.after.get(name) {
                environment.copy_from(self.before, name);
            }
        }
    }

    /// Gives the floor's value to each variable that has its value from before the floor, or from `loaded`. Any other
    /// value is the test's own choice.
    pub fn redo(self, loaded: &Snapshot, assigned: &mut Snapshot) {
        let is_floors = |name| {
            let value = assigned.get(name);
            value.is_some() && value == self.after.get(name)
        };
        let was_copied_under_floor = self.names().any(is_floors);
        for name in self.names() {
            let value = assigned.get(name);
            let is_old = value == self.before.get(name) || value == loaded.get(name);
            let was_removed_on_purpose = value.is_none() && was_copied_under_floor;
            if is_old && !was_removed_on_purpose {
                assigned.copy_from(self.after, name);
            }
        }
    }
}
