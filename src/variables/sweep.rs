//! Whether a variable that a floor does not set stays or goes.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::Path;

use super::env_files::is_placeholder;
use super::request::Sweep;
use super::rules::{self, Class};
use super::{Request, dot_folders};
use crate::base::databases;
use crate::base::env::{Name, Snapshot};
use crate::base::secrets::is_secret;
use crate::base::throwaway::is_throwaway;
use crate::facts::lineage::Grants;
use crate::options::Pattern;

/// What a variable could do in a test that had it. The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    Secret,
    Redirects,
    ChangesBehaviour,
    Unknown,
    None,
}

/// On a variable, or on a setting of an env file. Each has its reason.
pub enum Verdict {
    Stays(&'static str),
    /// Stays because the suite or its options chose it, here and in the floors inside this one.
    Chosen(&'static str),
    Goes(Risk, &'static str),
}

impl Verdict {
    pub fn goes(&self) -> bool {
        matches!(self, Self::Goes(..))
    }
}

/// A variable, and the rule that lists it.
pub struct Candidate<'a> {
    pub name: &'a Name,
    pub folded: Cow<'a, str>,
    pub value: Cow<'a, str>,
    pub class: Option<Class>,
    raw_value: &'a OsStr,
    reason: &'static str,
    /// The rule has its full name, not only its start.
    is_listed: bool,
}

impl<'a> Candidate<'a> {
    pub fn new(name: &'a Name, raw_value: &'a OsStr) -> Self {
        let folded = name.folded();
        let listed = rules::by_name(&folded);
        let rule = listed.or_else(|| rules::by_prefix(&folded));
        Self {
            name,
            folded,
            value: raw_value.to_string_lossy(),
            class: rule.map(|rule| rule.class),
            raw_value,
            reason: rule.map_or("nothing says that it is harmless or harmful", |rule| {
                rule.reason
            }),
            is_listed: listed.is_some(),
        }
    }

    pub fn is_secret(&self) -> bool {
        is_secret(&self.folded, &self.value)
    }

    /// Only its full name lets a secret in.
    fn is_kept_by(&self, patterns: &[Pattern]) -> bool {
        Pattern::any_names(patterns, &self.folded)
            || (Pattern::any_matches(patterns, &self.folded) && !self.is_secret())
    }
}

impl Request<'_> {
    /// Tells why a variable that no edit names stays.
    pub fn reasons_to_stay(&self, env: &Snapshot) -> impl Fn(&Name, &OsStr) -> &'static str {
        let temporary_directory = self.facts.temporary_directory(env);
        let outer = Grants::of(env);
        move |name, value| {
            let judge = Judge {
                request: self,
                temporary_directory: &temporary_directory,
                outer: &outer,
            };
            match judge.verdict(&Candidate::new(name, value)) {
                Verdict::Stays(reason) | Verdict::Chosen(reason) | Verdict::Goes(_, reason) => {
                    reason
                }
            }
        }
    }
}

pub struct Judge<'a> {
    pub request: &'a Request<'a>,
    pub temporary_directory: &'a Path,
    /// What the floors around this one let in.
    pub outer: &'a Grants,
}

impl Judge<'_> {
    /// The order of the questions is the order of precedence.
    pub fn verdict(&self, variable: &Candidate) -> Verdict {
        const UNSET: Verdict = Verdict::Goes(Risk::Redirects, "listed in unset");
        let call = self.request.options;
        let config = &self.request.facts.project.config;
        let name = &variable.folded;
        if call.unsets(name) {
            UNSET
        } else if self.outer.lets_in(name, variable.raw_value) {
            Verdict::Chosen("let in by an outer floor")
        } else if config.unsets(name) && !variable.is_kept_by(&call.keep) {
            UNSET
        } else if variable.is_kept_by(&call.keep) || variable.is_kept_by(&config.keep) {
            Verdict::Chosen("listed in keep")
        } else {
            self.by_rules(variable)
        }
    }

    /// Here too, the first answer counts.
    fn by_rules(&self, variable: &Candidate) -> Verdict {
        const SECRET: Verdict = Verdict::Goes(Risk::Secret, "reads as a secret");
        let (request, facts) = (self.request, self.request.facts);
        let Candidate {
            name,
            class,
            reason,
            ..
        } = *variable;
        let value = &*variable.value;
        let is_inherited = || facts.inherited.has(name, variable.raw_value);
        // The guard has swept the developer's shell, so what a process inside it inherits comes from the suite's
        // set-up. A path into the guard's home is npm's doing, and would keep a test from using its own.
        let is_from_set_up =
            || facts.developer.is_guarded && is_inherited() && !is_throwaway(value.as_ref());
        let is_declared = || facts.script_literals.has(name, value) || request.files_give(variable);
        match class {
            _ if is_placeholder(value) => return Verdict::Stays("a placeholder"),
            Some(Class::Credential) if !is_declared() && !is_from_set_up() => {
                return Verdict::Goes(Risk::Secret, reason);
            }
            Some(Class::Redirector) if is_from_set_up() => {}
            Some(Class::Redirector) if variable.is_secret() => return SECRET,
            Some(Class::Redirector) => return Verdict::Goes(Risk::Redirects, reason),
            Some(Class::Needed(_)) if variable.is_listed || !variable.is_secret() => {
                return Verdict::Stays(reason);
            }
            _ => {}
        }
        // To a shell `ENV` is a start-up file; to many applications it is a word such as "test".
        if variable.folded == "ENV" && value.contains(['/', '\\']) {
            return Verdict::Goes(Risk::Redirects, "makes a shell run your own start-up file");
        }
        if dot_folders::are_named_by(value, facts, Some(self.temporary_directory)) {
            return Verdict::Goes(Risk::Redirects, "leads into a dot-folder of your home");
        }
        if request.allows_database(&variable.folded, value) {
            return Verdict::Chosen("a database that connect allows");
        }
        if is_declared() {
            return Verdict::Chosen("a script or an env file gives this value");
        }
        if let Some(verdict) = request.judge_source(variable, self.outer.is_inside_floor()) {
            return verdict;
        }
        if !is_inherited() || is_from_set_up() {
            return Verdict::Chosen("the suite's own setting");
        }
        if variable.is_secret() {
            return SECRET;
        }
        match class {
            Some(Class::Agent) => Verdict::Goes(Risk::ChangesBehaviour, reason),
            Some(Class::Allowed) => Verdict::Stays(reason),
            _ if request.scope.sweep != Sweep::Allowlist => Verdict::Stays(reason),
            // A placeholder is no number, and code that reads one then takes the default port or database.
            _ if databases::is_number(value) && databases::is_address(&variable.folded, value) => {
                Verdict::Stays("selects a database by number")
            }
            _ => Verdict::Goes(Risk::Unknown, "not on the allowlist"),
        }
    }
}
