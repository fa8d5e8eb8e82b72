//! A floor as data: a list of edits, each with its reason. Nothing here changes the process.

use std::collections::BTreeMap;
use std::ffi::OsString;

use super::settings::Source;
use super::{PLACEHOLDER, Places, Risk};
use crate::base::env::{Name, Snapshot};

/// What a variable becomes.
#[derive(Debug, PartialEq)]
pub enum Assignment {
    Removed,
    Fixed(OsString),
    /// Worked out when the plan is applied, so that one plan serves any home.
    Setting(Source),
}

#[derive(Debug)]
pub struct Edit {
    pub assignment: Assignment,
    pub risk: Risk,
    pub reason: &'static str,
}

#[derive(Default)]
pub struct Plan {
    pub edits: BTreeMap<Name, Edit>,
}

impl<Text: Into<OsString>> From<Option<Text>> for Assignment {
    fn from(value: Option<Text>) -> Self {
        value.map_or(Self::Removed, |value| Self::Fixed(value.into()))
    }
}

impl Edit {
    pub fn value(&self, places: &Places) -> Option<OsString> {
        match &self.assignment {
            Assignment::Removed => None,
            Assignment::Fixed(value) => Some(value.clone()),
            Assignment::Setting(source) => Some(source.value(places)),
        }
    }
}

impl Plan {
    pub fn applied_to(&self, env: &Snapshot, places: &Places) -> Snapshot {
        let mut result = env.clone();
        // From the end, so that removing thousands of variables does not move the rest each time.
        for (name, edit) in self.edits.iter().rev() {
            result.apply((name, edit.value(places).as_deref()));
        }
        result
    }

    /// The edits that take a secret away, or a way to the developer's own state.
    pub fn dangers(&self) -> impl Iterator<Item = (&Name, &Edit)> {
        self.edits
            .iter()
            .filter(|(_, edit)| edit.risk <= Risk::Redirects)
    }

    /// The variables of the environment that it removes or replaces, apart from those that a floor sets.
    pub fn withheld_variables(&self) -> impl Iterator<Item = (&Name, Risk)> {
        let risks = self.edits.iter().map(|(name, edit)| (name, edit.risk));
        risks.filter(|(_, risk)| *risk != Risk::None)
    }

    /// The variables that it gives the placeholder, each with its new value, such as `redis://PLACEHOLDER/`.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub fn placeholders(&self) -> impl Iterator<Item = (&Name, &str)> {
        self.edits.iter().filter_map(|(name, edit)| {
            let Assignment::Fixed(value) = &edit.assignment else {
                return None;
            };
            Some((name, value.to_str().filter(|it| it.contains(PLACEHOLDER))?))
        })
    }

    pub(super) fn assignment_of(&self, name: &str) -> Option<&Assignment> {
        Some(&self.edits.get(&Name::new(name))?.assignment)
    }

    pub(super) fn set(&mut self, name: &str, assignment: Assignment, reason: &'static str) {
        let edit = Edit {
            assignment,
            risk: Risk::None,
            reason,
        };
        self.edits.insert(Name::new(name), edit);
    }
}
