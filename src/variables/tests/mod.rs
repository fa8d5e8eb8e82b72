//! The manual's tables, on made-up facts. `NAME=value` stands for a variable, and a file is its name and its text.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::plan::{Plan, Risk};
use super::request::{Request, Scope};
use super::settings::Places;
use super::table::{self, Reading};
use super::{PLACEHOLDER, addresses, placeholder};
use crate::base::env::Snapshot;
use crate::base::throwaway::LOOSE_HOME_PREFIX;
use crate::facts::{Developer, EnvFile, Facts};
use crate::options::target::Target;
use crate::options::{Options, Pattern};

mod planning;
mod precedence;
mod served;
mod values;

const TOKEN: &str = "ghp_0123456789abcdefghijklmnopqrstuvwxyz";

fn pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let words = text.split_whitespace();
    words.map(|word| word.split_once('=').unwrap())
}

fn places() -> Places {
    let home = Path::new("/tmp").join(LOOSE_HOME_PREFIX);
    Places::at(&home, Path::new("/tmp"))
}

fn targets(text: &str) -> Vec<Target> {
    let parse = |text| Target::parse_text(text, "connect").unwrap();
    text.split_whitespace().map(parse).collect()
}

/// Such as `keep=A unset=B_* connect=5432 env=C:value`.
fn options(text: &str) -> Options {
    let mut options = Options::default();
    for (option, value) in pairs(text) {
        let pattern = Pattern {
            label: option.into(),
            ..Pattern::new(value)
        };
        let path = Path::new("/app").join(value);
        let (name, given) = value
            .split_once(':')
            .map_or((value, None), |(name, given)| (name, Some(given)));
        match option {
            "keep" => options.keep.push(pattern),
            "unset" => options.unset.push(pattern),
            "connect" => options.connect.extend(targets(value)),
            "hide" => options.hide.push(path),
            "write" => options.write.push(path),
            "env" => options.env.push((name.into(), given.map(String::from))),
            _ => panic!("{option}"),
        }
    }
    options
}

/// A developer's project at `/app`, whose home is `/home/dev`.
struct Case {
    facts: Facts,
    options: Options,
    env: Snapshot,
}

impl Case {
    fn shell(variables: &str) -> Self {
        let home = [("HOME", "/home/dev")];
        let env: Snapshot = pairs(variables).chain(home).collect();
        let facts = Facts {
            developer: Developer::at(home.into_iter().collect()),
            inherited: env.clone(),
            project_folders: vec!["/app".into()],
            first_temporary_directory: "/tmp".into(),
            ..Facts::default()
        };
        Self {
            facts,
            options: Options::default(),
            env,
        }
    }

    /// An untracked file, with one setting for each word.
    fn file(self, name: &str, settings: &str) -> Self {
        self.text(
            name,
            &Vec::from_iter(settings.split_whitespace()).join("\n"),
        )
    }

    fn text(mut self, name: &str, text: &str) -> Self {
        let mut file = EnvFile::new(
            &Path::new("/app").join(name),
            text.into(),
            Path::new("/app"),
            None,
        );
        file.is_of_member = name.starts_with("packages/");
        file.committed = OnceCell::from(false);
        self.facts.env_files.push(file);
        self
    }

    fn committed(self, name: &str, settings: &str) -> Self {
        let mut case = self.file(name, settings);
        case.facts.env_files.last_mut().unwrap().committed = OnceCell::from(true);
        case
    }

    fn with(mut self, text: &str) -> Self {
        self.options = options(text);
        self
    }

    fn with_config(mut self, text: &str) -> Self {
        self.facts.project.config = options(text);
        self
    }

    /// The suite sets these after stricttest is loaded.
    fn set(mut self, variables: &str) -> Self {
        pairs(variables).for_each(|(name, value)| self.env.set(name, value));
        self
    }

    fn in_script(mut self, variables: &str) -> Self {
        pairs(variables).for_each(|(name, value)| self.facts.script_literals.add(name, value));
        self.set(variables)
    }

    /// A child process under that layer, with no options of its own.
    fn inside(mut self, scope: Scope) -> Self {
        self.env = self.under(scope);
        self.facts.inherited = self.env.clone();
        self.facts.developer.is_guarded |= scope == Scope::GUARD;
        self.with("")
    }

    fn request(&self, scope: Scope) -> Request<'_> {
        Request::new(scope, &self.facts, &self.options)
    }

    fn plan(&self, scope: Scope) -> Plan {
        self.request(scope).preview(&self.env).unwrap()
    }

    fn under(&self, scope: Scope) -> Snapshot {
        self.plan(scope).applied_to(&self.env, &places())
    }

    /// In `expected`, `-` is no value, `?` a placeholder of any kind, and `~` the throwaway home.
    #[track_caller]
    fn gives(self, scope: Scope, expected: &str) -> Self {
        let env = self.under(scope);
        for (name, expected) in pairs(expected) {
            let value = env.get(name).map_or("-", |it| it.to_str().unwrap());
            let is_placeholder =
                placeholder::is_placeholder(value) || value.to_lowercase().contains("stricttest");
            if expected != "?" || !is_placeholder {
                assert_eq!(
                    value,
                    expected.replace('~', places().home.to_str().unwrap()),
                    "{name}"
                );
            }
        }
        self
    }
}
