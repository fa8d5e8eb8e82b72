//! A floor as data: a list of edits, each with its reason. Nothing here changes the process.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use super::settings::Source;
use super::{Places, Risk};
use crate::base::env::{Change, Name, Snapshot};
use crate::base::lineage::Grants;

#[derive(Clone, Debug)]
pub struct Edit {
    pub value: Option<OsString>,
    pub risk: Risk,
    pub reason: &'static str,
}

#[derive(Clone, Default)]
pub struct Plan {
    pub edits: BTreeMap<Name, Edit>,
    /// What this floor and those around it let in.
    pub(super) grants: Grants,
    /// The folded names of the variables that stay because someone chose their value.
    pub(super) let_in: BTreeSet<String>,
    /// The edits whose values depend on the home.
    pub(super) paths_in_home: BTreeMap<Name, Source>,
}

impl Plan {
    /// The edits that make a difference to `env`.
    pub fn changes<'a>(&'a self, env: &Snapshot) -> Vec<Change<'a>> {
        let mut changes = Vec::with_capacity(self.edits.len());
        for (name, edit) in &self.edits {
            if env.value(name) != edit.value.as_deref() {
                changes.push((name, edit.value.as_deref()));
            }
        }
        changes
    }

    pub fn applied_to(&self, env: &Snapshot) -> Snapshot {
        let mut result = env.clone();
        // From the end, so that removing thousands of variables does not move the rest each time.
        for change in self.changes(env).into_iter().rev() {
            result.apply(change);
        }
        result
    }

    /// What the same request would set differently for another home in the same temporary directory.
    pub fn moved_to(&self, places: &Places) -> impl Iterator<Item = (&Name, OsString)> {
        let paths = self.paths_in_home.iter();
        paths.map(|(name, source)| (name, source.value(places)))
    }

    /// How many variables of the environment it removes or replaces, apart from those that a floor sets.
    pub fn withheld(&self) -> usize {
        let swept = self.edits.values().filter(|edit| edit.risk != Risk::None);
        swept.count()
    }

    pub fn set(&mut self, name: &str, value: Option<OsString>, reason: &'static str) {
        let edit = Edit {
            value,
            risk: Risk::None,
            reason,
        };
        let name = Name::new(name);
        self.paths_in_home.remove(&name);
        self.edits.insert(name, edit);
    }
}
