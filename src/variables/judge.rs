//! Whether a variable, or a setting of an env file, stays or goes. In each function the first answer counts, and the
//! table has the last word.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::Path;

use super::env_files::{EnvFiles, Line};
use super::placeholder::is_placeholder;
use super::plan::Risk;
use super::plan::Ruling::{self, Chosen, Goes, Stays};
use super::request::{Request, Sweep};
use super::rules::{self, Class};
use super::settings::is_set_by_floor;
use super::table::{self, Reading};
use super::{addresses, dot_folders};
use crate::base::env::{Name, Snapshot, fold};
use crate::base::secrets::token_prefix;
use crate::base::throwaway::is_throwaway;
use crate::base::words::is_for_tests;
use crate::facts::PathKind;
use crate::facts::lineage::Grants;
use crate::options::Options;

const UNSET: Ruling = Goes(Risk::Redirects, "listed in unset");
const SECRET: Ruling = Goes(Risk::Secret, "reads as a secret");
const RANDOM: Ruling = Goes(Risk::Secret, "holds a random text, as a key does");
const DOT_FOLDER: Ruling = Goes(Risk::Redirects, "leads into a dot-folder of your home");
const ALLOWED: Ruling = Chosen("a database that connect allows");
const LOGIN: Ruling = Chosen("the login for a server that connect allows");
pub const OUTSIDE: Ruling = Goes(Risk::Redirects, "a path outside the project");

fn ruling_of(reading: Reading) -> Ruling {
    match reading {
        Reading::Plain => Stays("a plain setting"),
        Reading::Random => RANDOM,
        Reading::Secret => SECRET,
        Reading::Address => Goes(Risk::Redirects, "the address of a store"),
    }
}

/// A variable of the environment.
pub struct Variable<'a> {
    pub name: &'a Name,
    pub folded: Cow<'a, str>,
    pub value: Cow<'a, str>,
    pub class: Option<Class>,
    raw_value: &'a OsStr,
    /// That of the rule which lists it.
    reason: &'static str,
}

impl<'a> Variable<'a> {
    pub fn new(name: &'a Name, raw_value: &'a OsStr) -> Self {
        let folded = name.folded();
        let rule = rules::of(&folded);
        Self {
            name,
            folded,
            value: raw_value.to_string_lossy(),
            class: rule.map(|rule| rule.class),
            raw_value,
            reason: rule.map_or("nothing says that it is harmful", |rule| rule.reason),
        }
    }

    fn is_secret(&self) -> bool {
        table::is_secret(&self.folded, &self.value)
    }
}

pub struct Judge<'a> {
    pub request: Request<'a>,
    pub env: &'a Snapshot,
    pub files: EnvFiles<'a>,
    /// What the floors around this one let in.
    pub outer: Grants,
    temporary_directory: &'a Path,
}

impl<'a> Judge<'a> {
    pub fn new(request: Request<'a>, env: &'a Snapshot, temporary_directory: &'a Path) -> Self {
        Self {
            request,
            env,
            files: EnvFiles::of(&request),
            outer: Grants::of(env),
            temporary_directory,
        }
    }

    pub fn setting(&self, line: &Line) -> Ruling {
        *line.ruling.get_or_init(|| self.judge_setting(line))
    }

    fn judge_setting(&self, line: &Line) -> Ruling {
        let (request, setting) = (self.request, line.setting);
        let (name, value) = (&*fold(&setting.name), &*setting.value);
        // A shell or Docker takes more for the value than dotenv does.
        let written = setting.written.trim_matches(['"', '\'', '`']);
        if is_set_by_floor(name) {
            return Stays("a floor sets it");
        }
        if request.unsets(name) {
            return UNSET;
        }
        if written.is_empty() || is_placeholder(value) || self.is_judged_by_guard(line) {
            return Stays("nothing to withhold");
        }
        if request.keeps(name, || table::is_secret(name, written)) {
            return Chosen("listed in keep");
        }
        if request.allows_database(name, value) {
            return ALLOWED;
        }
        if token_prefix(value).is_some() {
            return Goes(Risk::Secret, "a service's token");
        }
        if rules::is_needed(name) {
            return Stays("programs need it");
        }
        if dot_folders::are_named_by(value, request.facts, None) {
            return DOT_FOLDER;
        }
        let ruling = self.developers_setting(line, name, written);
        // Last, because git's index is slow to read.
        match ruling.goes() && !setting.is_encrypted() && self.is_committed(line) {
            true => Stays("committed"),
            false => ruling,
        }
    }

    /// Inside the guard a file reads as the guard has judged it.
    pub fn is_judged_by_guard(&self, line: &Line) -> bool {
        self.request.facts.developer.is_guarded && line.file.is_servable
    }

    fn developers_setting(&self, line: &Line, name: &str, written: &str) -> Ruling {
        let value = &*line.setting.value;
        if table::is_credential(name, value) {
            return SECRET;
        }
        if line.file.is_for_tests || is_for_tests(name) {
            return Stays("named for tests");
        }
        if let Some(rule) = rules::of(name).filter(|rule| rule.class == Class::Redirector) {
            return Goes(Risk::Redirects, rule.reason);
        }
        if self.is_allowed_login(name, &|other| self.files.value_in(line.file, other)) {
            return LOGIN;
        }
        let mut reading = table::read(name, value);
        if written != value {
            reading = reading.max(table::read(name, written));
        }
        ruling_of(reading)
    }

    /// A committed example vouches for a secret too. Its addresses are those for development.
    fn is_committed(&self, line: &Line) -> bool {
        let (name, value) = (&line.setting.name, &line.setting.value);
        let vouches = |example: &Line| {
            example.file.is_example
                && example.setting.written == line.setting.written
                && !addresses::is_address(name, value)
                && example.file.is_committed()
        };
        line.file.is_committed() || self.files.all_lines(&Name::new(name)).any(vouches)
    }

    /// Without walls, nothing would keep such a login from the developer's other databases.
    fn is_allowed_login(&self, name: &str, beside: addresses::Beside) -> bool {
        let allows =
            |options: &Options| addresses::is_allowed_login(&options.connect, name, beside);
        let is_for_tests = |line: &Line| line.file.has_test_values();
        self.request.scope.has_walls
            && self.request.both_options().into_iter().any(allows)
            && !self.files.lines(&Name::new(name)).any(is_for_tests)
    }

    pub fn variable(&self, variable: &Variable) -> Ruling {
        let [call, config] = self.request.both_options();
        let name = &*variable.folded;
        let is_kept_by = |options: &Options| options.keeps(name, || variable.is_secret());
        if call.unsets(name) {
            UNSET
        } else if self.outer.lets_in(name, variable.raw_value) {
            Chosen("let in by an outer floor")
        } else if config.unsets(name) && !is_kept_by(call) {
            UNSET
        } else if is_kept_by(call) || is_kept_by(config) {
            Chosen("listed in keep")
        } else {
            self.by_origin(variable)
        }
    }

    /// What holds whoever set the variable, and then who did.
    fn by_origin(&self, variable: &Variable) -> Ruling {
        let facts = self.request.facts;
        let (name, value, reason) = (&*variable.folded, &*variable.value, variable.reason);
        let is_inherited = facts.inherited.has(variable.name, variable.raw_value);
        // The guard has swept the developer's shell, so what a process inside it inherits comes from the suite's
        // set-up. A path into the guard's home is npm's doing, and would keep a test from using its own.
        let is_from_set_up =
            facts.developer.is_guarded && is_inherited && !is_throwaway(value.as_ref());
        let is_literal = facts.script_literals.has(variable.name, value);
        match variable.class {
            _ if is_placeholder(value) => return Stays("a placeholder"),
            Some(Class::Agent) if is_inherited => return self.inherited(variable),
            Some(Class::Redirector) if is_from_set_up => {}
            Some(Class::Redirector) if is_literal && name.starts_with("NPM_CONFIG_") => {}
            Some(Class::Redirector) if variable.is_secret() => return SECRET,
            Some(Class::Redirector) => return Goes(Risk::Redirects, reason),
            Some(Class::Credential)
                if !(is_literal || is_from_set_up || self.files_give(variable)) =>
            {
                return Goes(Risk::Secret, reason);
            }
            Some(Class::Needed(_)) if rules::is_needed(name) || !variable.is_secret() => {
                return Stays(reason);
            }
            _ => {}
        }
        // To a shell `ENV` is a start-up file; to many applications it is a word such as "test".
        if name == "ENV" && value.contains(['/', '\\']) {
            return Goes(Risk::Redirects, "makes a shell run your own start-up file");
        }
        if dot_folders::are_named_by(value, facts, Some(self.temporary_directory)) {
            return DOT_FOLDER;
        }
        if self.request.allows_database(name, value) {
            return ALLOWED;
        }
        if is_literal || self.files_give(variable) {
            return Chosen("a script or an env file gives this value");
        }
        if let Some(ruling) = self.withheld_source(variable) {
            return ruling;
        }
        match is_inherited && !is_from_set_up {
            true => self.inherited(variable),
            false => Chosen("the suite's own setting"),
        }
    }

    /// Whether a file that tests load would give the variable this very value.
    fn files_give(&self, variable: &Variable) -> bool {
        self.files.lines(variable.name).any(|line| {
            line.setting.value == variable.value
                && !line.file.is_for_other_mode
                && !self.setting(line).goes()
        })
    }

    /// The ruling on the withheld setting that the variable's value came from. Inside a floor no loader could set the
    /// variable, so there a value that is only similar is the suite's own.
    fn withheld_source(&self, variable: &Variable) -> Option<Ruling> {
        let sources = self.files.lines(variable.name).filter(|line| {
            line.setting.value == variable.value
                || (!self.outer.is_inside_floor() && line.setting.may_become(&variable.value))
        });
        sources.map(|line| self.setting(line)).find(|it| it.goes())
    }

    /// For a variable of the developer's shell. The layers differ only here.
    fn inherited(&self, variable: &Variable) -> Ruling {
        let sweep = self.request.scope.sweep;
        match variable.class {
            None if sweep == Sweep::Table => self.by_table(variable),
            _ if variable.is_secret() => SECRET,
            // Tools take these as the sign to refuse a reset and to leave watch mode. Some hold a session's id.
            Some(Class::Agent) if sweep == Sweep::Table => match self.by_table(variable) {
                RANDOM => Stays(variable.reason),
                ruling => ruling,
            },
            Some(Class::Agent) => Goes(Risk::ChangesBehaviour, variable.reason),
            Some(Class::Allowed) => Stays(variable.reason),
            _ if !matches!(sweep, Sweep::Allowlist | Sweep::Table) => Stays(variable.reason),
            Some(_) => Goes(Risk::Unknown, variable.reason),
            None => self.by_allowlist(variable),
        }
    }

    fn by_allowlist(&self, variable: &Variable) -> Ruling {
        let (name, value) = (&*variable.folded, &*variable.value);
        // A placeholder is truthy and no number, so it cannot stand in for these.
        let needs_stand_in =
            || addresses::names_store(name) || self.files.lines(variable.name).next().is_some();
        if (table::is_number(value) || table::is_switch(value)) && needs_stand_in() {
            Stays("without it, another value would apply")
        } else if is_for_tests(value)
            && table::read(name, value) == Reading::Plain
            && !Path::new(value).has_root()
            && !value.contains("://")
        {
            Stays("a plain value for tests")
        } else {
            Goes(Risk::Unknown, "not on the allowlist")
        }
    }

    fn by_table(&self, variable: &Variable) -> Ruling {
        let (name, value) = (&*variable.folded, &*variable.value);
        let beside = |other: &str| Some(self.env.get(other)?.to_str()?.to_owned());
        if table::is_credential(name, value) {
            return SECRET;
        }
        if self.is_allowed_login(name, &beside) {
            return LOGIN;
        }
        let reading = table::read(name, value);
        match self.request.facts.path_kind(value) {
            PathKind::NoPath => {}
            _ if reading == Reading::Secret => return SECRET,
            PathKind::Program if !addresses::is_database_file(value) => return Stays("a program"),
            _ if reading == Reading::Address => {}
            PathKind::InProject => return Stays("a path in the project"),
            _ => return OUTSIDE,
        }
        match ruling_of(reading) {
            Goes(..) if is_for_tests(name) => Stays("named for tests"),
            ruling => ruling,
        }
    }
}
