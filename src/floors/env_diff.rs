//! What a floor did to an environment, so that it can be done or undone in another.

use crate::base::env::Snapshot;

/// One environment before a floor, and under it.
#[derive(Clone, Default)]
pub struct EnvDiff {
    pub before: Snapshot,
    pub after: Snapshot,
}

impl EnvDiff {
    /// Undoes it for each variable that still has the floor's value.
    pub fn undo(&self, env: &mut Snapshot) {
        let Self { before, after } = self;
        for (name, _) in before.changes_to(after) {
            if env.get(name) == after.get(name) {
                env.copy_from(before, name);
            }
        }
    }

    /// Gives the floor's value to each variable that has its value from before the floor, or from `loaded`. Any other
    /// value is the test's own choice.
    pub fn redo(&self, loaded: &Snapshot, assigned: &mut Snapshot) {
        let Self { before, after } = self;
        let changes = before.changes_to(after);
        let was_copied_under_floor = changes
            .iter()
            .any(|(name, value)| value.is_some() && *value == assigned.get(name));
        for (name, _) in changes {
            let value = assigned.get(name);
            let is_old = value == before.get(name) || value == loaded.get(name);
            let was_removed_on_purpose = value.is_none() && was_copied_under_floor;
            if is_old && !was_removed_on_purpose {
                assigned.copy_from(after, name);
            }
        }
    }
}
