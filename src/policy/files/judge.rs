//! What the rules for reading and for changing have in common.

use std::path::Path;

use super::facts::{Entry, EntryFacts, Right};
use super::permission::{Permission, permission};
use super::verdict::{FileCause, Verdict};
use crate::policy::run::RunPolicy;

/// Its methods give `Err` for a call that would fail anyway. The error comes from here and not from the kernel, so
/// that no file can appear between our look and the kernel's.
pub struct Judge<'a, Facts> {
    pub policy: &'a RunPolicy,
    pub facts: &'a Facts,
}

impl<Facts: EntryFacts> Judge<'_, Facts> {
    pub fn permission(&self, path: &Path, entry: Option<Entry>) -> Result<Permission, FileCause> {
        permission(
            self.policy,
            path,
            entry.map(|it| it.kind),
            self.facts.project(),
        )
    }

    /// What would have failed without the guard was not blocked.
    pub fn block(&self, cause: FileCause, path: &Path, right: Right) -> Verdict {
        match self.facts.lacks(right, path) {
            Some(errno) => Verdict::Fail(errno),
            None => Verdict::Block {
                cause,
                target: path.to_owned(),
            },
        }
    }
}
