//! The env files that an application may load, and whose each one is.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use globset::Glob;

use super::Project;
use super::env_syntax::{self, Setting};
use super::git::Worktree;
use super::project::read_text;
use crate::base::databases;
use crate::base::env::{Name, is_settable};
use crate::base::error::Result;
use crate::base::paths::{self, file_name};
use crate::base::secrets::Secrecy;
use crate::base::words::{has_word, words};

/// A file with one of these words in its name is there to be copied, and no application loads it.
const EXAMPLES: [&str; 7] = [
    "example", "examples", "sample", "template", "tpl", "dist", "schema",
];
/// A test run loads no such file unless it names it. A value of it in the environment came from the shell.
const OTHER_MODES: [&str; 5] = ["dev", "development", "prod", "production", "staging"];
const TEST_FOLDERS: [&str; 5] = ["test", "tests", "__tests__", "spec", "e2e"];
/// The files whose values take the place of the developer's. The first wins.
const FILES_OF_FAKES: [&str; 2] = [".env.test.local", ".env.test"];

const SCRIPTS: [&str; 6] = ["js", "cjs", "mjs", "ts", "cts", "mts"];
/// After `prod.env`, these and numbers make the name of a copy.
const COPIES: &str = "bak backup old orig original save saved copy local";

/// `.env*`, `*.env` with copies such as `prod.env.bak`, and Wrangler's `.dev.vars*`. `.env.cjs` is a script.
pub fn is_env_file(path: &Path) -> bool {
    let name = file_name(path);
    if name.starts_with(".env") || name.starts_with(".dev.vars") {
        let extension = path.extension().unwrap_or_default();
        return !SCRIPTS.iter().any(|script| extension == *script);
    }
    let names_copy = |word: &str| {
        word.bytes().all(|byte| byte.is_ascii_digit()) || COPIES.split(' ').any(|it| it == word)
    };
    name.rsplit_once(".env")
        .is_some_and(|(_, rest)| words(rest).all(names_copy))
}

pub struct EnvFile {
    pub path: PathBuf,
    /// The same, with its symlinks resolved.
    pub target: PathBuf,
    /// The command that started the run names it.
    pub is_named: bool,
    /// It belongs to a package of the workspace, and the run started at the root.
    pub is_of_member: bool,
    /// Its name or its folder says so.
    pub is_for_tests: bool,
    /// Git's index is slow to read, so this is `false` for a file that holds nothing that a commit would let in.
    pub is_committed: bool,
    /// It is an env file of the project also by its real path, so the guard can serve it.
    pub is_servable: bool,
    /// In the order of the text.
    pub settings: Vec<Setting>,
    /// The places in `settings` of those that may set each variable.
    by_variable: BTreeMap<Name, Vec<usize>>,
}

/// Reads the env files of one project.
pub struct EnvFileReader<'a> {
    /// With its symlinks resolved.
    pub root: &'a Path,
    /// `None` outside a checkout.
    pub worktree: Option<&'a Worktree>,
}

impl EnvFileReader<'_> {
    /// `None` for what is no file that this user can read.
    pub fn read(&self, path: &Path) -> Result<Option<EnvFile>> {
        let Some(text) = read_text(path)? else {
            return Ok(None);
        };
        // PowerShell writes UTF-16, which is the same letters with NULs between them.
        Ok(Some(self.parse(path, &text.replace('\0', ""))))
    }

    pub fn parse(&self, path: &Path, text: &str) -> EnvFile {
        // The packages of a workspace often commit a symlink to one `.env` that is not committed.
        let target = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let inside = target.strip_prefix(self.root).ok();
        let mut folders = inside.and_then(Path::parent).into_iter().flatten();
        let name = file_name(&target);
        let mut file = EnvFile {
            path: path.to_owned(),
            is_named: false,
            is_of_member: false,
            is_for_tests: has_word(&name, &["test", "tests", "testing"])
                || folders.any(|folder| TEST_FOLDERS.iter().any(|it| folder == *it)),
            is_committed: false,
            is_servable: inside.is_some() && name.starts_with(".env"),
            settings: env_syntax::settings(text),
            by_variable: BTreeMap::new(),
            target: target.clone(),
        };
        let mut is_sensitive = false;
        for (place, setting) in file.settings.iter().enumerate() {
            let Setting { name, value, .. } = setting;
            is_sensitive = is_sensitive
                || match Secrecy::of(name, value) {
                    Secrecy::Token | Secrecy::Credential => true,
                    _ if file.is_for_tests => false,
                    Secrecy::Secret => true,
                    Secrecy::None => databases::is_address(name, value),
                };
            for variable in &setting.variables {
                if is_settable(variable.as_ref()) {
                    let places = file.by_variable.entry(Name::new(variable)).or_default();
                    places.push(place);
                }
            }
        }
        file.is_committed = is_sensitive && self.is_committed(&file);
        file
    }

    fn is_committed(&self, file: &EnvFile) -> bool {
        match self.worktree {
            // An index that cannot be read vouches for nothing.
            Some(worktree) => worktree.is_tracked(&file.target).unwrap_or(false),
            None => file.target.ends_with(".env.test") || is_example(&file.target),
        }
    }
}

impl EnvFile {
    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.by_variable.keys()
    }

    /// In the order of the text. Loaders take the last.
    pub fn settings_of(&self, name: &Name) -> impl Iterator<Item = &Setting> + use<'_> {
        let places = self.by_variable.get(name).into_iter().flatten();
        places.map(|place| &self.settings[*place])
    }

    pub fn is_example(&self) -> bool {
        !self.is_named && is_example(&self.path)
    }

    pub fn is_for_other_mode(&self) -> bool {
        !self.is_named && has_word(&file_name(&self.path), &OTHER_MODES)
    }

    pub fn has_fakes(&self) -> bool {
        self.is_for_tests && FILES_OF_FAKES.iter().any(|it| self.path.ends_with(it))
    }
}

/// The files that the command names, those in `folders`, and those of `members`, each list with the nearest first.
pub fn read_all(
    project: &Project,
    named: &[PathBuf],
    folders: &[&Path],
    members: &[PathBuf],
    hidden: &[PathBuf],
) -> Result<Vec<EnvFile>> {
    let named: Vec<_> = named.iter().map(|path| paths::clean(path)).collect();
    let mut own: Vec<_> = folders.iter().copied().flat_map(env_files_in).collect();
    for path in &named {
        if !own.contains(path) {
            own.push(path.clone());
        }
    }
    // The guard would report a read of one of these as a test's.
    own.retain(|path| !hidden.iter().any(|pattern| matches(pattern, path)));
    let of_members: Vec<_> = members.iter().flat_map(|it| env_files_in(it)).collect();
    // An example only ever vouches for a value in another file.
    let mut all = own.iter().chain(&of_members);
    if named.is_empty() && all.all(|path| is_example(path) || path.ends_with(".env.test")) {
        own.retain(|path| !is_example(path));
    }
    if own.is_empty() && of_members.is_empty() {
        return Ok(Vec::new());
    }

    let resolved =
        |folder: &Path| dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
    let worktree = project
        .checkout
        .as_deref()
        .map(|it| Worktree::new(&resolved(it)));
    let reader = EnvFileReader {
        root: &resolved(
            project
                .root()
                .or(folders.last().copied())
                .unwrap_or(Path::new("")),
        ),
        worktree: worktree.as_ref(),
    };
    let mut files = Vec::new();
    for (index, path) in own.iter().chain(&of_members).enumerate() {
        if let Some(mut file) = reader.read(path)? {
            file.is_named = named.contains(path);
            file.is_of_member = index >= own.len();
            files.push(file);
        }
    }
    Ok(files)
}

/// Each `.env*` of a folder, the files of fakes first. `.envrc` is direnv's, which a shell loads and no application.
pub fn env_files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<_> = names
        .filter(|name| name.starts_with(".env") && !name.starts_with(".envrc"))
        .collect();
    names.sort_unstable_by_key(|name| {
        let rank = FILES_OF_FAKES.iter().position(|it| it == name);
        // Of the rest, `.env.local` wins over `.env`.
        (rank.unwrap_or(usize::MAX), std::cmp::Reverse(name.clone()))
    });
    names.iter().map(|name| folder.join(name)).collect()
}

/// Whether a path or glob of the option `hide` covers the file.
pub fn matches(pattern: &Path, file: &Path) -> bool {
    let glob = Glob::new(&pattern.to_string_lossy()).map(|it| it.compile_matcher());
    let is_match = |path: &Path| path == pattern || glob.as_ref().is_ok_and(|it| it.is_match(path));
    file.ancestors().any(is_match)
}

fn is_example(path: &Path) -> bool {
    has_word(&file_name(path), &EXAMPLES)
}
