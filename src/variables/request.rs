//! What a plan is made from.

use std::path::PathBuf;

use super::addresses;
use super::settings::Group;
use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::facts::Facts;
use crate::facts::lineage::Grants;
use crate::options::caches::{CACHES, Cache};
use crate::options::{Options, Pattern};

/// How much of the policy a call asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scope {
    /// The groups of variables that it sets. A whole floor sets all.
    groups: &'static [Group],
    pub(super) sweep: Sweep,
    /// On a process floor, it only moves to a new home.
    pub(super) only_renews_home: bool,
    /// The command runs behind the guard's walls, which do some of a floor's work better.
    pub(super) has_walls: bool,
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
    /// All, and the table judges one that no rule knows.
    Table,
}

impl Scope {
    pub const CACHES: Self = Self::new(&[], Sweep::Nothing);
    pub const CREDENTIALS: Self = Self::new(&[], Sweep::Credentials);
    pub const TRANSPORTS: Self = Self::new(&[Group::Transports], Sweep::Nothing);
    pub const HOME: Self = Self::new(&[Group::Home], Sweep::Nothing);
    pub const GIT_CONFIG: Self = Self::new(&[Group::Home, Group::GitConfig], Sweep::Git);
    pub const TEST: Self = Self::new(&[], Sweep::Known);
    /// The floor that `eachTest` gives a test. It is no stricter than the process floor under it, and so leaves all
    /// that the suite has set since. Where there is no process floor, it is the same as `TEST`.
    pub const EACH_TEST: Self = Self {
        only_renews_home: true,
        ..Self::TEST
    };
    pub const PROCESS: Self = Self::new(&[], Sweep::Allowlist);
    /// The guard's, where it has no walls.
    pub const FALLBACK: Self = Self::new(&[], Sweep::Table);
    /// It leaves env files and git's plain protocols to the walls, so it must not be used without them.
    pub const GUARD: Self = Self {
        has_walls: true,
        ..Self::FALLBACK
    };

    const fn new(groups: &'static [Group], sweep: Sweep) -> Self {
        Self {
            groups,
            sweep,
            only_renews_home: false,
            has_walls: false,
        }
    }

    pub fn is_whole(self) -> bool {
        matches!(self.sweep, Sweep::Known | Sweep::Allowlist | Sweep::Table)
    }

    /// Whether git's settings go into a file of the home, and not into `GIT_CONFIG_COUNT`. There a repository's own
    /// config wins over them, and simple-git, which refuses that variable, takes the environment.
    pub fn keeps_git_settings_in_file(self) -> bool {
        self.sweep == Sweep::Table
    }

    pub fn has_home(self) -> bool {
        self.sets(Group::Home)
    }

    pub fn has_git_config(self) -> bool {
        self.sets(Group::GitConfig)
    }

    pub(super) fn sets(self, group: Group) -> bool {
        self.is_whole() || self.groups.contains(&group)
    }
}

/// A preserved cache, and the value of its variable.
pub type CachePlace = (&'static Cache, PathBuf);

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

    /// The caches of the call and of the project, each once, where their tools keep them.
    pub fn caches(&self, env: &Snapshot) -> Result<Vec<CachePlace>> {
        let is_pinned_already = |cache: &Cache| {
            self.scope.sweep == Sweep::Known
                && Grants::of(env).was_given(cache.variable, env.get(cache.variable))
        };
        let mut caches = Vec::new();
        for cache in CACHES.iter() {
            let is_projects =
                self.scope.is_whole() && self.facts.project.config.preserve.contains(&cache);
            if self.options.preserve.contains(&cache) || (is_projects && !is_pinned_already(cache))
            {
                caches.push((cache, cache.locate(&self.facts.developer, env)?));
            }
        }
        Ok(caches)
    }

    /// Those of the call, then the project's.
    pub(super) fn both_options(&self) -> [&'a Options; 2] {
        [self.options, &self.facts.project.config]
    }

    pub(super) fn keeps(&self, folded_name: &str, is_secret: impl Fn() -> bool) -> bool {
        let [call, config] = self.both_options();
        call.keeps(folded_name, &is_secret)
            || (config.keeps(folded_name, &is_secret) && !call.unsets(folded_name))
    }

    pub(super) fn allows_database(&self, name: &str, value: &str) -> bool {
        let mut both = self.both_options().into_iter();
        both.any(|options| addresses::is_allowed(&options.connect, name, value))
    }

    /// Whether the user asked for the variable to be gone.
    pub(super) fn unsets(&self, folded_name: &str) -> bool {
        // A pattern that stricttest made has no label.
        let is_users =
            |pattern: &Pattern| !pattern.label.is_empty() && pattern.matches(folded_name);
        let mut patterns = self.both_options().into_iter().flat_map(|it| &it.unset);
        patterns.any(is_users) && !self.keeps(folded_name, || true)
    }
}
