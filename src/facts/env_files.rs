//! The env files that an application may load, and whose each one is.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::env_syntax::{self, Setting};
use super::git::Worktree;
use super::project::Project;
use super::text_files::read_text;
use crate::base::error::Result;
use crate::base::paths::{self, file_name};
use crate::base::words::{has_word, is_for_tests, words};

/// A file with one of these words in its name is there to be copied, and no application loads it.
#[rustfmt::skip]
const EXAMPLES: [&str; 7] = ["example", "examples", "sample", "template", "tpl", "dist", "schema"];
/// A test run loads no such file unless it names it. A value of it in the environment came from the shell.
const OTHER_MODES: [&str; 5] = ["dev", "development", "prod", "production", "staging"];
const TEST_FOLDERS: [&str; 5] = ["test", "tests", "__tests__", "spec", "e2e"];
/// The files whose values take the place of the developer's. The first wins.
const WITH_TEST_VALUES: [&str; 2] = [".env.test.local", ".env.test"];

/// After `prod.env`, these and numbers make the name of a copy.
const COPIES: &str = "bak backup old orig original save saved copy local";

/// `.env*`, `*.env` with copies such as `prod.env.bak`, and Wrangler's `.dev.vars*`. `.env.cjs` is a script.
pub fn is_env_file(path: &Path) -> bool {
    let name = file_name(path);
    if name.starts_with(".env") || name.starts_with(".dev.vars") {
        return !paths::is_script(path);
    }
    let names_copy = |word: &str| {
        word.bytes().all(|byte| byte.is_ascii_digit()) || COPIES.split(' ').any(|it| it == word)
    };
    name.rsplit_once(".env")
        .is_some_and(|(_, rest)| words(rest).all(names_copy))
}

#[derive(Default)]
pub struct EnvFile {
    pub path: PathBuf,
    /// The same, with its symlinks resolved.
    pub target: PathBuf,
    pub text: String,
    pub settings: Vec<Setting>,
    pub is_example: bool,
    pub is_for_other_mode: bool,
    /// It belongs to a package of the workspace, and the run started at the root.
    pub is_of_member: bool,
    /// Its name or its folder says so.
    pub is_for_tests: bool,
    /// It is an env file of the project, or links to one of another checkout, so the guard can serve it.
    pub is_servable: bool,
    /// Git's index is slow to read, so this is found out when it is asked for.
    pub committed: OnceCell<bool>,
    /// `None` outside a checkout.
    pub worktree: Option<Arc<Worktree>>,
}

impl EnvFile {
    /// `root` is the project's, with its symlinks resolved.
    pub fn new(path: &Path, text: String, root: &Path, worktree: Option<Arc<Worktree>>) -> Self {
        // The packages of a workspace often commit a symlink to one `.env` that is not committed.
        let target = resolved(path);
        let inside = target.strip_prefix(root).ok();
        let mut folders = inside.and_then(Path::parent).into_iter().flatten();
        let is_projects = resolved(path.parent().unwrap_or(path)).starts_with(root);
        let is_shared =
            || is_env_file(&target) && target.ancestors().any(|it| it.join(".git").exists());
        Self {
            path: path.to_owned(),
            settings: env_syntax::settings(&text),
            text,
            is_example: has_word(&file_name(path), &EXAMPLES),
            is_for_other_mode: has_word(&file_name(path), &OTHER_MODES),
            is_of_member: false,
            is_for_tests: is_for_tests(&file_name(&target))
                || folders.any(|folder| TEST_FOLDERS.iter().any(|it| folder == *it)),
            is_servable: is_projects && is_env_file(path) && (inside.is_some() || is_shared()),
            committed: OnceCell::new(),
            worktree,
            target,
        }
    }

    /// A tracked file with changes is the developer's, unless it is for tests. An index that cannot be read vouches
    /// for nothing.
    pub fn is_committed(&self) -> bool {
        *self.committed.get_or_init(|| {
            let Some(worktree) = &self.worktree else {
                return self.target.ends_with(".env.test")
                    || has_word(&file_name(&self.target), &EXAMPLES);
            };
            self.is_tracked() && (self.is_for_tests || worktree.is_committed(&self.target))
        })
    }

    pub fn is_tracked(&self) -> bool {
        let worktree = self.worktree.as_ref();
        worktree.is_some_and(|it| it.is_tracked(&self.target).unwrap_or(false))
    }

    pub fn has_test_values(&self) -> bool {
        self.is_for_tests && WITH_TEST_VALUES.iter().any(|it| self.path.ends_with(it))
    }
}

/// The files in `folders`, those that the command names, and those of `members`, each list with the nearest first.
pub fn read_all(
    project: &Project,
    named: &[PathBuf],
    folders: &[&Path],
    members: &[PathBuf],
) -> Result<Vec<EnvFile>> {
    let named: Vec<_> = named.iter().map(|path| paths::clean(path)).collect();
    let mut all: Vec<_> = folders.iter().copied().flat_map(env_files_in).collect();
    for path in &named {
        if !all.contains(path) {
            all.push(path.clone());
        }
    }
    let own_count = all.len();
    all.extend(members.iter().flat_map(|it| env_files_in(it)));
    // An example only ever vouches for a value in another file.
    if named.is_empty() && all.iter().all(|path| has_word(&file_name(path), &EXAMPLES)) {
        return Ok(Vec::new());
    }

    let checkout = project.checkout.as_deref();
    let worktree = checkout.map(|it| Arc::new(Worktree::new(&resolved(it))));
    let root = project.root().or(folders.last().copied());
    let root = resolved(root.unwrap_or(Path::new("")));
    let mut files = Vec::new();
    for (index, path) in all.iter().enumerate() {
        let Some(text) = read_text(path)? else {
            continue;
        };
        // PowerShell writes UTF-16, which is the same letters with NULs between them.
        let mut file = EnvFile::new(path, text.replace('\0', ""), &root, worktree.clone());
        file.is_of_member = index >= own_count;
        if named.contains(path) {
            file.is_example = false;
            file.is_for_other_mode = false;
        }
        files.push(file);
    }
    Ok(files)
}

/// The env files of a folder that a loader finds by itself, those with test values first. `.envrc` is a shell's.
pub fn env_files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| name.starts_with(".env") && !name.starts_with(".envrc"))
        .filter(|name| is_env_file(name.as_ref()))
        .collect();
    names.sort_unstable_by_key(|name| {
        let rank = WITH_TEST_VALUES.iter().position(|it| it == name);
        // Of the rest, `.env.local` wins over `.env`.
        (rank.unwrap_or(usize::MAX), std::cmp::Reverse(name.clone()))
    });
    names.iter().map(|name| folder.join(name)).collect()
}

fn resolved(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_env_files() {
        let env_files = ".env .env.local .envrc .env.json prod.env prod.env.bak prod.env~ a.env.2024-01-17 .dev.vars.ci";
        let others =
            ".env.cjs .env.d.ts env process.env.js cypress.env.json a.envelope src/.env/index.md";
        for (names, expected) in [(env_files, true), (others, false)] {
            for name in names.split(' ') {
                assert_eq!(is_env_file(name.as_ref()), expected, "{name}");
            }
        }
    }
}
