//! The project's `.env*` files: what an application may load from them, and which of that is real.

use std::cell::LazyCell;
use std::fs;
use std::path::{Path, PathBuf};

use super::env_syntax::possible_settings;
use super::git::Worktree;
use super::project::read_text;
use super::{ParseEnv, Project};
use crate::base::env::{Snapshot, Values, fold};
use crate::base::error::Result;
use crate::base::paths::{self, file_name};
use crate::base::secrets::{CREDENTIAL_VARS, looks_like_real_token, may_be_service_token};
use crate::base::text::has_word;

/// A file with one of these words in its name is there to be copied, and no application loads it.
const EXAMPLES: [&str; 7] = [
    "example", "examples", "sample", "template", "tpl", "dist", "schema",
];
/// A test run loads no such file unless it names it. A value of it in the environment came from the shell.
const OTHER_MODES: [&str; 5] = ["dev", "development", "prod", "production", "staging"];
const FOR_TESTS: &str = ".env.test";

#[derive(Default)]
pub struct EnvFiles {
    /// All that an application may load when it misses a variable.
    pub fallbacks: Values,
    /// The credentials and the tokens of services among that, other than committed fakes.
    pub secrets: Values,
    /// What a committed `.env.test` has for each credential.
    pub fakes: Snapshot,
}

/// One file, as any loader may read it.
pub struct EnvFile {
    path: PathBuf,
    /// The command that started the run names it.
    pub is_named: bool,
    pub settings: Vec<(String, String)>,
}

impl EnvFile {
    /// Those that the command names, and those that lie in `folders`.
    pub fn read_all(
        named: &[PathBuf],
        folders: &[&Path],
        parse_env: ParseEnv,
    ) -> Result<Vec<Self>> {
        let mut paths: Vec<_> = named.iter().map(|path| paths::clean(path)).collect();
        let named = paths.clone();
        for folder in folders {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let names = entries.map(|entry| entry.file_name());
            let loadable = names.filter(|name| may_be_loaded(&name.to_string_lossy()));
            paths.extend(loadable.map(|name| folder.join(name)));
        }
        paths.sort_unstable();
        paths.dedup();

        let mut files = Vec::new();
        for path in paths {
            if let Some(text) = read_text(&path)? {
                files.push(Self {
                    is_named: named.contains(&path),
                    settings: settings_in(&text, parse_env)?,
                    path,
                });
            }
        }
        Ok(files)
    }

    fn is_for_tests(&self) -> bool {
        self.path.ends_with(FOR_TESTS)
    }

    fn may_be_loaded_by_tests(&self) -> bool {
        self.is_named || !has_word(&file_name(&self.path), &OTHER_MODES)
    }

    /// Git's index is slow to read, so it is asked only about a file for which the answer changes something.
    fn needs_gits_word(&self, env: &Snapshot) -> bool {
        self.settings.iter().any(|(name, value)| {
            let is_in_force = || env.get(name).is_some_and(|actual| actual == value.as_str());
            is_sensitive(name, value) || (!self.is_named && is_in_force())
        })
    }

    /// An index that cannot be read vouches for nothing.
    fn is_committed(&self, worktree: Option<&Worktree>) -> bool {
        // The packages of a workspace often commit a link to one `.env` that is not committed.
        let Ok(target) = dunce::canonicalize(&self.path) else {
            return false;
        };
        match worktree {
            Some(worktree) => worktree.is_tracked(&target).unwrap_or(false),
            None => self.is_for_tests() && target.ends_with(FOR_TESTS),
        }
    }
}

impl EnvFiles {
    /// Adds to `committed` what the files in git's index hold.
    pub fn of(
        files: &[EnvFile],
        project: &Project,
        env: &Snapshot,
        committed: &mut Values,
    ) -> Self {
        let worktree = LazyCell::new(|| {
            let checkout = project.checkout.as_deref()?;
            let resolved = dunce::canonicalize(checkout).unwrap_or_else(|_| checkout.to_owned());
            Some(Worktree::new(&resolved))
        });
        let mut found = Self::default();
        for file in files {
            let is_committed = file.needs_gits_word(env) && file.is_committed(worktree.as_ref());
            for (name, value) in &file.settings {
                found.fallbacks.add(name, value);
                // Dotenvx keeps real secrets in a committed file, and decrypts them as it loads it.
                let is_real = !is_committed || value.starts_with("encrypted:");
                if looks_like_real_token(value) || (is_real && is_sensitive(name, value)) {
                    found.secrets.add(name, value);
                } else if is_committed && file.may_be_loaded_by_tests() {
                    committed.add(name, value);
                    if file.is_for_tests() && is_sensitive(name, value) && !value.contains('$') {
                        found.fakes.set(name, value);
                    }
                }
            }
        }
        found
    }
}

/// Node's reading comes last, since it is the exact one where a value spans lines or has escapes.
fn settings_in(text: &str, parse_env: ParseEnv) -> Result<Vec<(String, String)>> {
    let possible = possible_settings(text).into_iter();
    let mut settings: Vec<_> = possible
        .map(|(name, value)| (name.into(), value.into()))
        .collect();
    for (name, value) in parse_env(text)?.iter() {
        settings.push((name.text().into(), value.to_string_lossy().into()));
    }
    Ok(settings)
}

fn is_sensitive(name: &str, value: &str) -> bool {
    let is_credential = CREDENTIAL_VARS.contains(&&*fold(name));
    (is_credential && !value.is_empty()) || may_be_service_token(name, value)
}

/// `.envrc` is direnv's, which a shell loads and no application.
fn may_be_loaded(name: &str) -> bool {
    name.starts_with(".env") && !name.starts_with(".envrc") && !has_word(name, &EXAMPLES)
}
