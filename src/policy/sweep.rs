//! The fate of one variable that a floor does not set.

use std::borrow::Cow;
use std::ffi::OsStr;

use super::rules::{self, Class};
use super::{Places, Request, Scope, databases, fallback, state};
use crate::base::env::Name;
use crate::base::lineage::Grants;
use crate::base::options::Pattern;
use crate::base::secrets::is_secret;

/// What a variable could do in a test that had it. The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    Secret,
    Redirects,
    ChangesBehaviour,
    Unknown,
    None,
}

#[derive(Debug, PartialEq)]
pub enum Fate {
    Stays,
    /// Stays because the suite or its options chose it, here and in the floors inside this one.
    Chosen,
    Removed,
    Replaced(String),
}

pub struct Verdict {
    pub fate: Fate,
    pub risk: Risk,
    pub reason: &'static str,
}

/// What the rules say, before the question of what an application would do without the variable.
enum Ruling {
    Stays(&'static str),
    Chosen(&'static str),
    Unset,
    Goes(Risk, &'static str),
}

pub struct Variable<'a> {
    pub name: &'a Name,
    pub folded: &'a str,
    pub value: &'a str,
    pub class: Option<Class>,
    raw_value: &'a OsStr,
    /// That of its rule.
    reason: &'static str,
    /// The rule has its full name, not only its start.
    is_listed: bool,
    is_inherited: bool,
}

impl Variable<'_> {
    pub fn is_secret(&self) -> bool {
        is_secret(self.folded, self.value)
    }

    /// Only its full name lets a secret in.
    fn is_kept_by(&self, patterns: &[Pattern]) -> bool {
        Pattern::any_names(patterns, self.folded)
            || (Pattern::any_matches(patterns, self.folded) && !self.is_secret())
    }
}

pub struct Judge<'a> {
    request: &'a Request<'a>,
    places: &'a Places,
    outer: &'a Grants,
}

impl<'a> Judge<'a> {
    pub fn new(request: &'a Request, places: &'a Places, outer: &'a Grants) -> Self {
        Self {
            request,
            places,
            outer,
        }
    }

    pub fn verdict(&self, name: &Name, raw_value: &OsStr, is_inherited: bool) -> Verdict {
        let folded = name.folded();
        // The first is much the faster of the two.
        let value = raw_value
            .to_str()
            .map_or_else(|| raw_value.to_string_lossy(), Cow::from);
        let listed = rules::by_name(&folded);
        let rule = listed.or_else(|| rules::by_prefix(&folded));
        let variable = Variable {
            name,
            folded: &folded,
            value: &value,
            class: rule.map(|rule| rule.class),
            raw_value,
            reason: rule.map_or("nothing says that it is harmless or harmful", |rule| {
                rule.reason
            }),
            is_listed: listed.is_some(),
            is_inherited,
        };
        let files = &self.request.facts.env_files;
        let verdict = |fate, risk, reason| Verdict { fate, risk, reason };
        let ruling = self
            .by_options(&variable)
            .unwrap_or_else(|| self.by_rules(&variable));
        match ruling {
            Ruling::Stays(reason) => verdict(Fate::Stays, Risk::None, reason),
            Ruling::Chosen(reason) => verdict(Fate::Chosen, Risk::None, reason),
            Ruling::Unset if self.request.unsets(&folded) => verdict(
                fallback::after_unset(files, &variable),
                Risk::Redirects,
                "listed in unset",
            ),
            Ruling::Unset => verdict(
                fallback::instead_of(files, &variable),
                Risk::Redirects,
                "listed in unset",
            ),
            Ruling::Goes(risk, reason) => {
                verdict(fallback::instead_of(files, &variable), risk, reason)
            }
        }
    }

    /// The order of the questions is the order of precedence.
    fn by_options(&self, variable: &Variable) -> Option<Ruling> {
        let call = self.request.options;
        let config = &self.request.facts.project.config;
        let name = variable.folded;
        if call.unsets(name) {
            Some(Ruling::Unset)
        } else if self.outer.cover(name, variable.raw_value) {
            Some(Ruling::Chosen("let in by an outer floor"))
        } else if config.unsets(name) && !variable.is_kept_by(&call.keep) {
            Some(Ruling::Unset)
        } else if variable.is_kept_by(&call.keep) || variable.is_kept_by(&config.keep) {
            Some(Ruling::Chosen("listed in keep"))
        } else {
            None
        }
    }

    /// Here too, the first answer counts.
    fn by_rules(&self, variable: &Variable) -> Ruling {
        const SECRET: Ruling = Ruling::Goes(Risk::Secret, "reads as a secret");
        let facts = self.request.facts;
        let Variable {
            name,
            value,
            class,
            reason,
            ..
        } = *variable;
        match class {
            Some(Class::Credential) if value == fallback::PLACEHOLDER => {
                return Ruling::Stays("a placeholder");
            }
            Some(Class::Credential) if !facts.committed.has(name, value) => {
                return Ruling::Goes(Risk::Secret, reason);
            }
            Some(Class::Redirector) if variable.is_secret() => return SECRET,
            Some(Class::Redirector) => return Ruling::Goes(Risk::Redirects, reason),
            Some(Class::Needed(_)) if variable.is_listed || !variable.is_secret() => {
                return Ruling::Stays(reason);
            }
            _ => {}
        }
        // To a shell `ENV` is a start-up file; to many applications it is a word such as "test".
        if variable.folded == "ENV" && value.contains(['/', '\\']) {
            return Ruling::Goes(Risk::Redirects, "makes a shell run your own start-up file");
        }
        if state::is_named_by(value, facts, &self.places.temporary_directory) {
            return Ruling::Goes(Risk::Redirects, "leads into a dot-folder of your home");
        }
        if class == Some(Class::Credential) {
            return Ruling::Chosen("a committed fake");
        }
        if facts.env_files.secrets.has(name, value) && !facts.committed.has(name, value) {
            return Ruling::Goes(Risk::Secret, "a service's token from an env file");
        }
        if !variable.is_inherited {
            return Ruling::Chosen("the suite's own setting");
        }
        if variable.is_secret() {
            return SECRET;
        }
        match class {
            Some(Class::Agent) => Ruling::Goes(Risk::ChangesBehaviour, reason),
            Some(Class::Allowed) => Ruling::Stays(reason),
            _ if self.request.scope != Scope::PROCESS => Ruling::Stays(reason),
            // A placeholder is no number, and code that reads one then takes the default port or database.
            _ if databases::is_number(value) && databases::is_selected_by(variable.folded) => {
                Ruling::Stays("selects a database by number")
            }
            _ => Ruling::Goes(Risk::Unknown, "not on the allowlist"),
        }
    }
}
