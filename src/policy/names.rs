//! What a name says about an entry. A path that is called `relative` starts at the top of its checkout or package.

use std::path::{Path, PathBuf};

use crate::base::paths::{ends_with_any, file_name, is_script};
use crate::base::words::{has_word, is_for_tests};

pub use crate::facts::env_files::is_env_file;

/// Where git, Jujutsu and Mercurial keep a repository.
pub const STORES: [&str; 3] = [".git", ".jj", ".hg"];
pub const HARMLESS_DEVICES: [&str; 8] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts/ptmx",
];

const DECLARATIONS: [&str; 3] = [".d.ts", ".d.cts", ".d.mts"];
const KEYS: [&str; 7] = [".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".kdbx"];
const DATABASES: [&str; 3] = [".db", ".sqlite", ".sqlite3"];
const BESIDE_DATABASE: [&str; 3] = ["-wal", "-shm", "-journal"];

pub fn is_store(path: &Path) -> bool {
    STORES.iter().any(|name| path.ends_with(name))
}

pub fn store_around(path: &Path) -> Option<&Path> {
    path.ancestors().find(|it| is_store(it))
}

pub fn is_output_anywhere(path: &Path, is_folder: bool) -> bool {
    path.ends_with("node_modules") || (!is_folder && ends_with_any(path, &[".tsbuildinfo"]))
}

pub fn is_build_folder(path: &Path) -> bool {
    path.ends_with("dist") || path.ends_with("build")
}

/// A log, a JUnit file, declarations or a source map.
pub fn is_built_file(path: &Path) -> bool {
    let name = file_name(path);
    let is_junit =
        name.ends_with(".xml") && (has_word(&name, &["junit"]) || name.starts_with("TEST-"));
    let is_source_map = name
        .strip_suffix(".map")
        .is_some_and(|source| is_source(source.as_ref()) || source.ends_with(".css"));
    is_junit || is_source_map || name.ends_with(".log") || ends_with_any(path, &DECLARATIONS)
}

pub fn is_log_in_folder_of_logs(path: &Path, folder: &Path) -> bool {
    ends_with_any(path, &[".log"]) && (folder.ends_with("log") || folder.ends_with("logs"))
}

/// Watchman makes this empty file in a store, waits to be told of it, and removes it.
pub fn is_watchman_cookie(path: &Path) -> bool {
    file_name(path).starts_with(".watchman-cookie-") && path.parent().is_some_and(is_store)
}

/// The files that say what is an output.
pub fn declares_outputs(path: &Path) -> bool {
    path.ends_with(".gitignore") || path.ends_with("package.json")
}

/// The folder itself counts too.
pub fn is_in_snapshot_folder(relative: &Path) -> bool {
    // Playwright names its folder after the test file, so `db-snapshots` and `v1.2-snapshots` are none.
    let holds_snapshots = |folder: &Path| match file_name(folder).strip_suffix("-snapshots") {
        Some(test_file) => test_file == "tap" || is_source(test_file.as_ref()),
        None => folder.ends_with("__snapshots__"),
    };
    relative.ancestors().any(holds_snapshots)
}

pub fn has_snapshot_ending(path: &Path) -> bool {
    ends_with_any(path, &[".snap", ".snapshot"])
}

/// As `a.test.js.snap` is, and `etcd.snap` is not.
pub fn is_snapshot_of_source(path: &Path) -> bool {
    has_snapshot_ending(path) && is_source(&path.with_extension(""))
}

/// Ava describes each snapshot file in a Markdown file beside it.
pub fn snapshot_described_by(path: &Path) -> Option<PathBuf> {
    (path.extension()? == "md").then(|| path.with_extension("snap"))
}

pub fn is_lock(path: &Path) -> bool {
    ends_with_any(path, &[".lock"])
}

pub fn is_source(path: &Path) -> bool {
    is_script(path) || ends_with_any(path, &[".vue", ".svelte"])
}

/// A database, unless its path says that it is the tests'.
pub fn is_database(relative: &Path) -> bool {
    is_database_name(&main_file_of(relative)) && !is_for_tests(&relative.to_string_lossy())
}

/// A key or a file of secrets, unless its path says that it is the tests'.
pub fn is_key(relative: &Path) -> bool {
    let is_named_so =
        has_key_ending(relative) || has_word(&file_name(relative), &["secret", "secrets"]);
    is_named_so && !is_for_tests(&relative.to_string_lossy())
}

pub fn has_key_ending(path: &Path) -> bool {
    ends_with_any(path, &KEYS) || file_name(path).starts_with("id_")
}

pub fn is_database_name(path: &Path) -> bool {
    ends_with_any(path, &DATABASES)
}

/// For one of the files that SQLite keeps beside a database, that database. Any other path stays as it is.
pub fn main_file_of(path: &Path) -> PathBuf {
    let name = file_name(path);
    let main = BESIDE_DATABASE
        .iter()
        .find_map(|end| name.strip_suffix(end));
    let main = main.map(|name| path.with_file_name(name));
    main.filter(|main| is_database_name(main))
        .unwrap_or_else(|| path.to_owned())
}

pub fn is_gits_settings(path: &Path) -> bool {
    let name = file_name(path);
    name.starts_with(".git") || name == "gitconfig"
}

pub fn is_harmless_device(path: &Path) -> bool {
    HARMLESS_DEVICES
        .iter()
        .any(|device| path.as_os_str() == *device)
}

pub fn is_terminal(path: &Path) -> bool {
    path.parent() == Some(Path::new("/dev/pts"))
}

/// The process whose folder in `/proc` holds the path.
pub fn process_in(path: &Path) -> Option<i32> {
    let name = path.strip_prefix("/proc").ok()?.iter().next()?;
    name.to_str()?.parse().ok()
}
