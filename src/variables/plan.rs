//! A floor as data: a list of edits, each with its reason. Nothing here changes the process.

use std::collections::BTreeMap;
use std::ffi::OsString;

use super::settings::{Places, Source};
use super::withheld::Withheld;
use crate::base::env::{Name, Snapshot};

/// What a variable could do in a test that had it. The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    Secret,
    Redirects,
    ChangesBehaviour,
    Unknown,
    None,
}

/// What a variable becomes.
#[derive(Debug, PartialEq)]
pub enum Assignment {
    Removed,
    Fixed(OsString),
    Placeholder(String),
    /// Worked out when the plan is applied, so that one plan serves any home.
    Setting(Source),
    /// The path of this name in the throwaway folder for tools, after a text such as `file:`.
    Throwaway {
        before: String,
        name: String,
        is_folder: bool,
    },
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
    pub withheld: Withheld,
}

impl Assignment {
    pub fn value(&self, places: &Places) -> Option<OsString> {
        match self {
            Self::Removed => None,
            Self::Fixed(value) => Some(value.clone()),
            Self::Placeholder(text) => Some(text.into()),
            Self::Setting(source) => Some(source.value(places)),
            Self::Throwaway { before, name, .. } => {
                let mut value = OsString::from(before);
                value.push(places.tools.join(name));
                Some(value)
            }
        }
    }

    pub fn depends_on_home(&self) -> bool {
        match self {
            Self::Setting(source) => !matches!(source, Source::Text(_)),
            other => matches!(other, Self::Throwaway { .. }),
        }
    }
}

impl Plan {
    pub fn applied_to(&self, env: &Snapshot, places: &Places) -> Snapshot {
        let mut result = env.clone();
        // From the end, so that removing thousands of variables does not move the rest each time.
        for (name, edit) in self.edits.iter().rev() {
            result.apply((name, edit.assignment.value(places).as_deref()));
        }
        result
    }

    /// The edits that take a secret away, or a way to the developer's own state.
    pub fn dangers(&self) -> impl Iterator<Item = (&Name, &Edit)> {
        let edits = self.edits.iter();
        edits.filter(|(_, edit)| edit.risk <= Risk::Redirects)
    }

    /// The folders that its variables name, which somebody has to make.
    pub fn folders(&self, places: &Places) -> Vec<OsString> {
        let is_folder = |edit: &&Edit| matches!(edit.assignment, Assignment::Throwaway { is_folder, .. } if is_folder);
        let folders = self.edits.values().filter(is_folder);
        folders
            .filter_map(|edit| edit.assignment.value(places))
            .collect()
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

/// Whether a variable stays or goes, with the reason.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ruling {
    Stays(&'static str),
    /// Stays here, and in the floors inside this one.
    Chosen(&'static str),
    Goes(Risk, &'static str),
}

impl Ruling {
    pub fn goes(self) -> bool {
        matches!(self, Self::Goes(..))
    }

    pub fn reason(self) -> &'static str {
        let (Self::Stays(reason) | Self::Chosen(reason) | Self::Goes(_, reason)) = self;
        reason
    }
}
