//! What a plan is made from.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::settings::Group;
use crate::base::options::{Options, Pattern};
use crate::facts::Facts;

/// How much of the policy a call asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scope {
    /// The groups of variables that it sets.
    groups: &'static [Group],
    pub(super) sweep: Sweep,
}

/// Which of the other variables a call judges.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sweep {
    Nothing,
    Credentials,
    Git,
    /// All, and one that no rule knows stays.
    Known,
    /// All, and one that no rule knows goes.
    Allowlist,
}

const ALL_GROUPS: &[Group] = &[
    Group::Home,
    Group::GitConfig,
    Group::Transports,
    Group::Toolchains,
    Group::StandIns,
];

impl Scope {
    pub const CACHES: Self = Self::new(&[], Sweep::Nothing);
    pub const CREDENTIALS: Self = Self::new(&[], Sweep::Credentials);
    pub const TRANSPORTS: Self = Self::new(&[Group::Transports], Sweep::Nothing);
    pub const HOME: Self = Self::new(&[Group::Home], Sweep::Nothing);
    pub const GIT_CONFIG: Self = Self::new(&[Group::Home, Group::GitConfig], Sweep::Git);
    pub const TEST: Self = Self::new(ALL_GROUPS, Sweep::Known);
    pub const PROCESS: Self = Self::new(ALL_GROUPS, Sweep::Allowlist);

    const fn new(groups: &'static [Group], sweep: Sweep) -> Self {
        Self { groups, sweep }
    }

    pub fn is_whole(self) -> bool {
        matches!(self.sweep, Sweep::Known | Sweep::Allowlist)
    }

    pub fn has_home(self) -> bool {
        self.sets(Group::Home)
    }

    pub fn has_git_config(self) -> bool {
        self.sets(Group::GitConfig)
    }

    pub(super) fn sets(self, group: Group) -> bool {
        self.groups.contains(&group)
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub scope: Scope,
    pub facts: &'a Facts,
    /// Those of the call. The project's are among the facts.
    pub options: &'a Options,
}

impl<'a> Request<'a> {
    pub fn new(scope: Scope, facts: &'a Facts, options: &'a Options) -> Self {
        Self {
            scope,
            facts,
            options,
        }
    }

    pub(super) fn keeps_by_name(&self, folded_name: &str) -> bool {
        let names = |options: &Options| Pattern::any_names(&options.keep, folded_name);
        names(self.options)
            || (names(&self.facts.project.config) && !self.options.unsets(folded_name))
    }

    /// Whether the user asked for the variable to be gone.
    pub(super) fn unsets(&self, folded_name: &str) -> bool {
        let is_users = |pattern: &Pattern| pattern.is_users() && pattern.matches(folded_name);
        let mut patterns = self
            .options
            .unset
            .iter()
            .chain(&self.facts.project.config.unset);
        patterns.any(is_users) && !self.keeps_by_name(folded_name)
    }
}

/// The throwaway folders that a plan points variables at. A scope without a home uses only the pins.
#[derive(Clone, Default)]
pub struct Places {
    pub home: PathBuf,
    /// Holds `TOOL_FOLDERS`. It is the home, unless that has to start empty.
    pub tools: PathBuf,
    pub temporary_directory: PathBuf,
    /// The variables of preserved caches, with their values.
    pub pins: Vec<(&'static str, OsString)>,
}

impl Places {
    pub fn at(home: &Path, temporary_directory: &Path) -> Self {
        Self {
            home: home.to_owned(),
            tools: home.to_owned(),
            temporary_directory: temporary_directory.to_owned(),
            pins: Vec::new(),
        }
    }

    pub fn with_pins(self, pins: &[(&'static str, OsString)]) -> Self {
        Self {
            pins: pins.to_vec(),
            ..self
        }
    }
}
