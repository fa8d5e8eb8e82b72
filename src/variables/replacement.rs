//! What takes the place of a value that the run does not get. It is `Fixed` where a file for tests or the options
//! chose it. Any other counts as withheld.

use super::addresses::{self, is_address};
use super::env_files::Line;
use super::judge::{Judge, OUTSIDE, Variable};
use super::placeholder::{self, is_placeholder};
use super::plan::Assignment::{self, Fixed, Removed};
use super::plan::{Risk, Ruling};
use super::rules::{self, Class};
use super::withheld::Withheld;
use crate::base::env::Name;
use crate::base::urls;
use crate::base::words::is_for_tests;
use crate::facts::{EnvFile, PathKind};

impl Judge<'_> {
    /// `None` where the setting loads as it is.
    pub fn instead_of_setting(&self, line: &Line) -> Option<Assignment> {
        let setting = line.setting;
        match self.setting(line) {
            Ruling::Chosen(_) => None,
            Ruling::Stays(_) => Some(Fixed(self.overriding_value(line)?.into())),
            Ruling::Goes(..) => Some(self.instead_of(&Name::new(&setting.name), &setting.value)),
        }
    }

    /// For a variable that goes. It is just removed, unless an env file or a default could then take its place.
    pub fn instead_of_variable(&self, variable: &Variable, ruling: Ruling) -> Assignment {
        let (name, value) = (variable.name, &*variable.value);
        let is_address = || urls::scheme_of(value).is_some() || is_address(&variable.folded, value);
        if let Some(line) = self.files.lines(name).find(|it| self.setting(it).goes()) {
            let in_file = &line.setting.value;
            return self.instead_of(name, if is_address() { value } else { in_file });
        }
        if ruling == OUTSIDE && self.test_value(name).is_none() {
            let kind = self.request.facts.path_kind(value);
            if kind != PathKind::Other {
                let is_folder = kind == PathKind::Folder;
                return placeholder::throwaway(&variable.folded, String::new(), is_folder);
            }
        }
        // A loader may expand `$`, so the same text can give another value.
        let is_other = |line: &Line| line.setting.value != value || value.contains('$');
        match variable.class {
            Some(Class::Credential | Class::OfShell) => Removed,
            _ if self.files.lines(name).any(is_other) => self.instead_of(name, value),
            Some(Class::Redirector) => Removed,
            _ if is_address() => self.instead_of(name, value),
            _ => Removed,
        }
    }

    fn instead_of(&self, name: &Name, value: &str) -> Assignment {
        let folded = &*name.folded();
        // An empty value is how a suite skips tests that need a key. For an address it would mean the default.
        if self.request.unsets(folded) && !is_address(folded, value) {
            return Fixed("".into());
        }
        // A placeholder for a proxy would break every request.
        let is_of_shell = rules::of(folded).is_some_and(|rule| rule.class == Class::OfShell);
        match self.test_value(name) {
            Some(new) if !(new.is_empty() && is_address(folded, value)) => Fixed(new.into()),
            _ if is_of_shell => Fixed("".into()),
            _ => placeholder::instead_of(folded, value),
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
        let may_be_missed = match new {
            Fixed(_) => false,
            Removed => matches!(ruling, OUTSIDE | Ruling::Goes(Risk::Secret, _)),
            _ => true,
        };
        may_be_missed && !is_of_tool && !self.request.unsets(name)
    }

    /// Notes the databases that the shell or one file names, with the values for tests in the place of its own.
    pub fn note_databases(&self, file: Option<&EnvFile>, withheld: &mut Withheld) {
        let real = |name: &str| match file {
            Some(file) => self.files.value_in(file, name),
            None => Some(self.env.get(name)?.to_str()?.to_owned()),
        };
        let beside = |name: &str| self.test_value(&Name::new(name)).or_else(|| real(name));
        let names: Vec<_> = match file {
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
            let databases = &mut withheld.databases;
            databases.extend(database.map(|it| (it, is_for_tests)));
        }
    }
}
