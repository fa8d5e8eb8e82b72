//! What takes the place of a value that the run does not get.

use std::collections::BTreeSet;

use super::addresses::{self, is_address};
use super::env_files::Line;
use super::judge::{Judge, OUTSIDE, Variable};
use super::placeholder::{self, is_placeholder};
use super::plan::Ruling;
use super::plan::{Assignment, Risk};
use super::rules::{self, Class};
use super::withheld::Withheld;
use crate::base::env::Name;
use crate::base::urls;
use crate::base::words::is_for_tests;
use crate::facts::{EnvFile, PathKind};

pub enum Replacement {
    /// From a file for tests, or an empty value that the options ask for.
    Chosen(String),
    /// The placeholder, or no value at all.
    Withheld(Assignment),
}

impl From<Replacement> for Assignment {
    fn from(replacement: Replacement) -> Self {
        match replacement {
            Replacement::Chosen(value) => Self::Fixed(value.into()),
            Replacement::Withheld(assignment) => assignment,
        }
    }
}

impl Judge<'_> {
    /// `None` where the setting loads as it is.
    pub fn instead_of_setting(&self, line: &Line, ruling: Ruling) -> Option<Replacement> {
        match ruling {
            Ruling::Chosen(_) => None,
            Ruling::Stays(_) => self.overriding_value(line).map(Replacement::Chosen),
            Ruling::Goes(..) => {
                Some(self.instead_of(&Name::new(&line.setting.name), &line.setting.value))
            }
        }
    }

    /// For a variable that goes. It is just removed, unless an env file or a default could then take its place.
    pub fn instead_of_variable(&self, variable: &Variable, ruling: Ruling) -> Replacement {
        const REMOVED: Replacement = Replacement::Withheld(Assignment::Removed);
        let (name, value) = (variable.name, &*variable.value);
        let is_address = urls::scheme_of(value).is_some() || is_address(&variable.folded, value);
        if let Some(line) = self.files.lines(name).find(|it| self.setting(it).goes()) {
            return self.instead_of(
                name,
                if is_address {
                    value
                } else {
                    &line.setting.value
                },
            );
        }
        if ruling == OUTSIDE && self.test_value(name).is_none() {
            let kind = self.request.facts.path_kind(value);
            if kind != PathKind::Other {
                let is_folder = kind == PathKind::Folder;
                let path = placeholder::throwaway(&variable.folded, String::new(), is_folder);
                return Replacement::Withheld(path);
            }
        }
        // A loader may expand `$`, so the same text can give another value.
        let is_other = |line: &Line| line.setting.value != value || value.contains('$');
        match variable.class {
            Some(Class::Credential | Class::OfShell) => REMOVED,
            _ if self.files.lines(name).any(is_other) => self.instead_of(name, value),
            Some(Class::Redirector) => REMOVED,
            _ if is_address => self.instead_of(name, value),
            _ => REMOVED,
        }
    }

    fn instead_of(&self, name: &Name, value: &str) -> Replacement {
        let folded = &*name.folded();
        let is_address = is_address(folded, value);
        // An empty value is how a suite skips tests that need a key. For an address it would mean the default.
        if self.request.unsets(folded) && !is_address {
            return Replacement::Chosen(String::new());
        }
        // A placeholder for a proxy would break every request.
        let is_of_shell = rules::of(folded).is_some_and(|rule| rule.class == Class::OfShell);
        match self.test_value(name) {
            Some(value) if !(is_address && value.is_empty()) => Replacement::Chosen(value),
            _ if is_of_shell => Replacement::Chosen(String::new()),
            _ => Replacement::Withheld(placeholder::instead_of(folded, value)),
        }
    }

    /// Whether a failed run should name a variable of the shell. Most of those that go, no application asks for.
    pub fn is_worth_naming(&self, variable: &Variable, ruling: Ruling, new: &Assignment) -> bool {
        let name = &*variable.folded;
        let is_of_tool = matches!(
            variable.class,
            Some(Class::Redirector | Class::OfShell | Class::Agent)
        ) || ["SSH_AUTH_SOCK", "GIT_ASKPASS"].contains(&name)
            || name.starts_with("npm_");
        let may_be_missed = *new != Assignment::Removed
            || ruling == OUTSIDE
            || matches!(ruling, Ruling::Goes(Risk::Secret, _));
        may_be_missed && !is_of_tool && !self.request.unsets(name)
    }

    /// Notes the databases that the shell or one file names, with the values for tests in the place of its own.
    pub fn note_databases(&self, file: Option<&EnvFile>, withheld: &mut Withheld) {
        let real = |name: &str| match file {
            Some(file) => self.files.value_in(file, name),
            None => Some(self.env.get(name)?.to_str()?.to_owned()),
        };
        let beside = |name: &str| self.test_value(&Name::new(name)).or_else(|| real(name));
        let names: BTreeSet<_> = match file {
            Some(_) => self.files.names().collect(),
            None => self.env.iter().map(|(name, _)| name).collect(),
        };
        for name in names {
            let text = &*name.text();
            let Some(own) = real(text).filter(|it| is_address(text, it) && !is_placeholder(it))
            else {
                continue;
            };
            let for_tests = self.test_value(name);
            let is_for_tests =
                for_tests.is_some() || is_for_tests(text) || file.is_some_and(|it| it.is_for_tests);
            let database = addresses::database_named_by(text, &for_tests.unwrap_or(own), &beside);
            withheld
                .databases
                .extend(database.map(|it| (it, is_for_tests)));
        }
    }
}
