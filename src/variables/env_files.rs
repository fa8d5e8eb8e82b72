//! Which settings of an env file may load, and what takes the place of a variable that goes. An application that
//! misses a variable may turn to an env file or to a default, and so to the development database or a real key.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::rules::{self, Class};
use super::sweep::{Candidate, Risk, Verdict};
use super::{Request, dot_folders, is_set_by_floor};
use crate::base::env::{Name, fold};
use crate::base::paths::file_name;
use crate::base::secrets::{Secrecy, is_secret};
use crate::base::words::has_word;
use crate::base::{databases, urls};
use crate::facts::EnvFile;
use crate::facts::env_files::matches;
use crate::facts::env_syntax::Setting;

/// The `.invalid` domain never resolves.
pub const PLACEHOLDER: &str = "removed-by-stricttest.invalid";

/// The placeholder is truthy, so in the place of one of these it could turn something on.
const SWITCHES: [&str; 10] = [
    "true", "false", "yes", "no", "on", "off", "none", "null", "0", "1",
];

/// What a variable gets in the place of the developer's value.
pub enum Replacement<'a> {
    Empty,
    Fake(&'a Setting),
    Placeholder(String),
}

impl Replacement<'_> {
    pub fn value(&self) -> &str {
        match self {
            Self::Empty => "",
            Self::Fake(setting) => &setting.value,
            Self::Placeholder(text) => text,
        }
    }
}

/// It keeps the scheme of a URL, so that a client fails at the look-up and does not take its default host.
fn placeholder_for(value: &str) -> String {
    match urls::scheme_of(value) {
        Some(scheme) => format!("{scheme}://{PLACEHOLDER}/"),
        None => PLACEHOLDER.to_owned(),
    }
}

pub fn is_placeholder(value: &str) -> bool {
    value.contains(PLACEHOLDER) && value == placeholder_for(value)
}

impl<'a> Request<'a> {
    /// The order of the questions is the order of precedence.
    pub fn judge_setting(&self, file: &EnvFile, setting: &Setting) -> Verdict {
        let name = &*fold(&setting.name);
        let value = &*setting.value;
        if is_set_by_floor(name) {
            return Verdict::Stays("a floor sets it");
        }
        if self.unsets(name) {
            return Verdict::Goes(Risk::Redirects, "listed in unset");
        }
        let written = setting.written.trim_matches(['"', '\'', '`']);
        let is_judged_already = self.facts.developer.is_guarded && self.is_served(file);
        if written.is_empty() || is_placeholder(value) || is_judged_already {
            return Verdict::Stays("nothing to withhold");
        }

        let secrecy = Secrecy::of(name, value).max(Secrecy::of(name, written));
        if self.keeps(name, secrecy > Secrecy::None) || self.allows_database(name, value) {
            return Verdict::Chosen("the options let it in");
        }
        if secrecy == Secrecy::Token {
            return Verdict::Goes(Risk::Secret, "a service's token from an env file");
        }
        let is_needed = rules::by_name(name).is_some_and(|it| matches!(it.class, Class::Needed(_)));
        if !is_needed && dot_folders::are_named_by(value, self.facts, None) {
            return Verdict::Goes(Risk::Redirects, "leads into a dot-folder of your home");
        }
        if file.is_committed && !setting.is_encrypted() {
            return Verdict::Stays("committed");
        }
        if secrecy < Secrecy::Credential
            && (file.is_for_tests || has_word(name, &["test", "tests"]))
        {
            return Verdict::Stays("named for tests");
        }
        self.judge_developers_setting(setting, secrecy)
    }

    fn judge_developers_setting(&self, setting: &Setting, secrecy: Secrecy) -> Verdict {
        const ADDRESS: Verdict =
            Verdict::Goes(Risk::Redirects, "your own database, from an env file");
        let name = Name::new(&setting.name);
        let value = &*setting.value;
        let is_switch = SWITCHES.iter().any(|it| value.eq_ignore_ascii_case(it));
        if databases::is_address(&setting.name, value) {
            // Code that cannot parse a number takes the default, so only another number can take the place of one.
            let has_no_other = || self.fake_for(&name, true).is_none();
            let stays = if databases::is_number(value) {
                has_no_other()
            } else {
                is_switch
            };
            return if stays {
                Verdict::Stays("a number or a switch")
            } else {
                ADDRESS
            };
        }
        let is_example = |file: &EnvFile| {
            let example = file.settings_of(&name).last();
            file.is_example() && file.is_committed && example.is_some_and(|it| it.value == value)
        };
        if secrecy == Secrecy::None || (secrecy == Secrecy::Secret && is_switch) {
            Verdict::Stays("a plain setting")
        } else if !setting.is_encrypted() && self.facts.env_files.iter().any(is_example) {
            Verdict::Stays("the same as in a committed example")
        } else {
            Verdict::Goes(Risk::Secret, "a secret from an env file")
        }
    }

    /// Whether the guard shows this file with its values replaced.
    pub(super) fn is_served(&self, file: &EnvFile) -> bool {
        let mut writable = self
            .options
            .write
            .iter()
            .chain(&self.facts.project.config.write);
        // `write` opens an env file only by its name. Which files a glob means is not worth working out here.
        let is_writable = writable.any(|it| file_name(it).contains("env"));
        file.is_servable && !file.is_committed && !is_writable
    }

    /// The run must not see the values of a hidden file, or of one outside the project, by way of a variable.
    fn hides(&self, file: &EnvFile) -> bool {
        if self.scope.has_walls && !file.is_servable {
            return true;
        }
        let mut patterns = self.hidden();
        patterns.any(|it| matches(it, &file.path) || matches(it, &file.target))
    }

    pub(super) fn hidden(&self) -> impl Iterator<Item = &'a PathBuf> + use<'a> {
        self.options
            .hide
            .iter()
            .chain(&self.facts.project.config.hide)
    }

    fn loadable_files(&self) -> impl Iterator<Item = &'a EnvFile> + use<'a> {
        self.facts
            .env_files
            .iter()
            .filter(|file| !file.is_example())
    }

    pub fn names_in_files(&self) -> BTreeSet<&'a Name> {
        self.loadable_files().flat_map(EnvFile::names).collect()
    }

    pub(super) fn settings_in_files(&self, name: &Name) -> Vec<(&'a EnvFile, &'a Setting)> {
        let in_file = |file: &'a EnvFile| file.settings_of(name).map(move |it| (file, it));
        self.loadable_files().flat_map(in_file).collect()
    }

    /// Whether a file that tests load would give the variable this very value.
    pub(super) fn files_give(&self, variable: &Candidate) -> bool {
        let mut settings = self.settings_in_files(variable.name).into_iter();
        settings.any(|(file, setting)| {
            setting.value == variable.value
                && !file.is_for_other_mode()
                && !self.judge_setting(file, setting).goes()
        })
    }

    /// The verdict on the withheld setting that the variable's value came from. Inside a floor no loader could set the
    /// variable, so there a value that is only similar is the suite's own.
    pub(super) fn judge_source(
        &self,
        variable: &Candidate,
        is_inside_floor: bool,
    ) -> Option<Verdict> {
        let settings = self.settings_in_files(variable.name).into_iter();
        let sources = settings.filter(|(_, setting)| {
            setting.value == variable.value
                || (!is_inside_floor && setting.may_become(&variable.value))
        });
        let mut verdicts = sources.map(|(file, setting)| self.judge_setting(file, setting));
        verdicts.find(Verdict::goes)
    }

    /// For a withheld value of this variable.
    pub fn replacement(&self, name: &Name, value: &str) -> Replacement<'a> {
        let folded = name.folded();
        let is_address = databases::is_address(&folded, value);
        // An empty value is how a suite skips tests that need a key. For an address it would mean the default.
        if self.unsets(&folded) && !is_address {
            return Replacement::Empty;
        }
        let is_proxy = rules::by_name(&folded).is_some_and(|rule| rule.class == Class::Proxy);
        match self.fake_for(name, is_address) {
            None if is_proxy => Replacement::Empty,
            Some(setting) => Replacement::Fake(setting),
            None => Replacement::Placeholder(placeholder_for(value)),
        }
    }

    /// The suite's own value for a variable. A placeholder would keep that from loading, as it does the real one.
    pub(super) fn fake_for(&self, name: &Name, is_address: bool) -> Option<&'a Setting> {
        let usable_in = |file: &'a EnvFile| {
            let setting = file.settings_of(name).last()?;
            let (name, value) = (&*setting.name, &*setting.value);
            let is_safe = if is_address || databases::is_address(name, value) {
                // Files for tests may describe a stage that the team shares.
                self.allows_database(name, value)
                    || (file.is_for_tests && databases::is_local(name, value))
            } else {
                // Dotenv-expand would run the command.
                !value.contains("$(")
            };
            // The verdict on a number depends on this function.
            let is_number = is_address && databases::is_number(value);
            let loads = || is_number || !self.judge_setting(file, setting).goes();
            let is_value = !setting.is_encrypted() && !is_placeholder(value);
            (is_safe && is_value && loads() && !self.hides(file)).then_some(setting)
        };
        let own = || {
            self.loadable_files()
                .filter(|file| !file.is_of_member && !file.is_for_other_mode())
        };
        let of_members = || {
            // One variable serves every package of the workspace, so they have to agree.
            let files = self
                .loadable_files()
                .filter(|file| file.is_of_member && file.has_fakes());
            let mut fakes: Vec<_> = files
                .filter_map(|file| Some((file.path.parent(), usable_in(file)?)))
                .collect();
            fakes.dedup_by_key(|(folder, _)| *folder);
            let (_, first) = *fakes.first()?;
            fakes
                .iter()
                .all(|(_, it)| it.value == first.value)
                .then_some(first)
        };
        let in_files_of_fakes = own().filter(|file| file.has_fakes()).find_map(usable_in);
        // Other files give only a committed secret or an allowed database. A plain value there may be the one for
        // development, and dotenv-expand would fill in an empty one.
        let is_harmless =
            |it: &&Setting| is_address || (is_secret(&it.name, "") && !it.value.is_empty());
        let in_other_files = || own().filter_map(usable_in).find(is_harmless);
        in_files_of_fakes
            .or_else(of_members)
            .or_else(in_other_files)
    }

    /// For a variable that goes from the environment. `None` where it can simply be removed.
    pub(super) fn instead_of(&self, variable: &Candidate) -> Option<String> {
        let value = &*variable.value;
        let settings = self.settings_in_files(variable.name);
        let is_address =
            urls::scheme_of(value).is_some() || databases::is_address(&variable.folded, value);
        let is_withheld =
            |(file, setting): &(&EnvFile, &Setting)| self.judge_setting(file, setting).goes();
        // A loader may expand `$`, so the same text can give another value.
        let is_other = |(_, setting): &(&EnvFile, &Setting)| {
            setting.value != value || setting.value.contains('$')
        };
        let withheld = settings.iter().find(|it| is_withheld(it));
        let value = match (withheld, variable.class) {
            (Some((_, setting)), _) if !is_address => &setting.value,
            (Some(_), _) => value,
            (None, Some(Class::Credential | Class::Proxy)) => return None,
            (None, Some(Class::Redirector)) => {
                return settings
                    .iter()
                    .any(is_other)
                    .then(|| placeholder_for(value));
            }
            (None, _) if is_address && self.unsets(&variable.folded) => {
                return Some(placeholder_for(value));
            }
            (None, _) if is_address || settings.iter().any(is_other) => value,
            (None, _) => return None,
        };
        Some(self.replacement(variable.name, value).value().to_owned())
    }
}
