//! What a name says about an entry. A path that is called `relative` starts at the top of its checkout or package.

use std::path::{Path, PathBuf};

use crate::base::paths::file_name;
use crate::base::tools;
use crate::base::words::{has_word, is_for_tests};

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

const BUILT_FOLDERS: [&str; 10] = [
    "dist",
    "build",
    "out",
    "target",
    "generated",
    "cache",
    "tmp",
    "temp",
    "test",
    "tests",
];
const BUILT_FILES: [&str; 5] = [".log", ".d.ts", ".d.cts", ".d.mts", ".map"];
const TEST_FOLDERS: [&str; 5] = ["test", "tests", "__tests__", "spec", "e2e"];
const DATABASES: [&str; 3] = [".db", ".sqlite", ".sqlite3"];
const BESIDE_DATABASE: [&str; 3] = ["-wal", "-shm", "-journal"];
const SOURCES: [&str; 10] = [
    ".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx", ".vue", ".svelte",
];

fn ends_with_any(path: &Path, endings: &[&str]) -> bool {
    let name = file_name(path);
    endings.iter().any(|ending| name.ends_with(ending))
}

pub fn is_store(path: &Path) -> bool {
    STORES.iter().any(|name| path.ends_with(name))
}

pub fn leads_into_store(path: &Path) -> bool {
    path.ancestors().any(is_store)
}

pub fn is_tool_output(relative: &Path) -> bool {
    tools::outputs().any(|name| relative.ends_with(name))
        || ends_with_any(relative, &[".tsbuildinfo"])
}

/// A name such as `coverage`, which a person may give a folder too.
pub fn is_plain_word(output: &Path) -> bool {
    tools::outputs().any(|name| output.ends_with(name) && name.starts_with(char::is_alphabetic))
}

/// For an entry that git ignores.
pub fn is_build_output(relative: &Path, is_folder: bool) -> bool {
    let name = file_name(relative);
    let is_junit =
        name.ends_with(".xml") && (has_word(&name, &["junit"]) || name.starts_with("TEST-"));
    let mut above = relative.parent().unwrap_or(Path::new("")).iter();
    let is_named_so = match is_folder {
        true => has_word(&name, &BUILT_FOLDERS),
        false => is_junit || ends_with_any(relative, &BUILT_FILES),
    };
    is_named_so || above.any(|folder| TEST_FOLDERS.iter().any(|it| folder == *it))
}

/// The files that say what is an output.
pub fn declares_outputs(path: &Path) -> bool {
    path.ends_with(".gitignore") || path.ends_with("package.json")
}

pub fn is_snapshot(relative: &Path) -> bool {
    // Playwright names its folder after the test file, so a package named `db-snapshots` is none.
    let holds_snapshots = |folder: &Path| match file_name(folder).strip_suffix("-snapshots") {
        Some(test_file) => test_file == "tap" || test_file.contains('.'),
        None => folder.ends_with("__snapshots__"),
    };
    ends_with_any(relative, &[".snap", ".snapshot"]) || relative.ancestors().any(holds_snapshots)
}

/// Ava describes each snapshot file in a Markdown file beside it.
pub fn snapshot_described_by(path: &Path) -> Option<PathBuf> {
    (path.extension()? == "md").then(|| path.with_extension("snap"))
}

pub fn is_lock(path: &Path) -> bool {
    ends_with_any(path, &[".lock"])
}

pub fn is_source(path: &Path) -> bool {
    ends_with_any(path, &SOURCES)
}

/// Jest's and vitest's matchers all end in this way, as `toThrowErrorMatchingInlineSnapshot` does.
pub fn has_inline_snapshots(source: &[u8]) -> bool {
    String::from_utf8_lossy(source).contains("InlineSnapshot(")
}

/// `.env*`, `*.env`, and Wrangler's `.dev.vars*`.
pub fn is_env_file(path: &Path) -> bool {
    let name = file_name(path);
    name.starts_with(".env") || name.ends_with(".env") || name.starts_with(".dev.vars")
}

/// A database, unless its path says that it is the tests'.
pub fn is_database(relative: &Path) -> bool {
    is_database_name(&main_file_of(relative)) && !is_for_tests(&relative.to_string_lossy())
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
    let rest = path.to_str()?.strip_prefix("/proc/")?;
    rest.split_once('/')?.0.parse().ok()
}
