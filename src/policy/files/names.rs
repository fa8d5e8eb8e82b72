//! Kinds of entries in the project. Every path here is relative to it.

use std::path::{Path, PathBuf};

use crate::base::paths::file_name;
use crate::base::text::has_word;

/// What tools write and can write again, whether or not the project ignores it.
const OUTPUTS: &[&str] = &[
    "node_modules",
    "coverage",
    ".nyc_output",
    ".tap",
    "test-results",
    "playwright-report",
    "blob-report",
    ".vite",
    ".vitest",
    ".vitest-attachments",
    ".vitest-reports",
    ".turbo",
    ".nx",
    ".wireit",
    ".swc",
    ".parcel-cache",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".stryker-tmp",
    ".eslintcache",
    ".yarn/install-state.gz",
    ".yarn/unplugged",
    "__pycache__",
    ".pytest_cache",
];
const OUTPUT_ENDING: &str = ".tsbuildinfo";

const DATABASES: [&str; 3] = [".db", ".sqlite", ".sqlite3"];
const BESIDE_DATABASE: [&str; 3] = ["-wal", "-shm", "-journal"];
/// A database with one of these words in its path belongs to the tests.
const OF_TESTS: [&str; 4] = ["test", "tests", "tmp", "cache"];
/// Suites leave the repositories that they make under these too.
const OF_FIXTURES: [&str; 3] = ["temp", "fixture", "fixtures"];

/// The outermost of a tool's outputs in which the path lies, or which it is.
pub fn output_around(path: &Path) -> Option<&Path> {
    let is_output = |entry: &&Path| {
        OUTPUTS.iter().any(|name| entry.ends_with(name))
            || file_name(entry).ends_with(OUTPUT_ENDING)
    };
    path.ancestors().filter(is_output).last()
}

pub fn is_snapshot(path: &Path) -> bool {
    let name = file_name(path);
    // Playwright names its folder after the test file, so a package named `db-snapshots` is none.
    let holds_snapshots = |folder: &Path| match file_name(folder).strip_suffix("-snapshots") {
        Some(test_file) => test_file == "tap" || test_file.contains('.'),
        None => false,
    };
    name.ends_with(".snap") || name.ends_with(".snapshot") || path.ancestors().any(holds_snapshots)
}

/// Ava describes each snapshot file in a Markdown file beside it. This is the former, for the latter.
pub fn snapshot_beside(path: &Path) -> Option<PathBuf> {
    (path.extension()? == "md").then(|| path.with_extension("snap"))
}

/// `.env*`, `*.env`, and Wrangler's `.dev.vars*`.
pub fn is_env_file(path: &Path) -> bool {
    let name = file_name(path);
    name.starts_with(".env") || name.ends_with(".env") || name.starts_with(".dev.vars")
}

/// Ignored by git, and yet no tool can bring it back: secrets, and a development database.
pub fn is_precious(file: &Path) -> bool {
    let name = file_name(file);
    let stem = BESIDE_DATABASE
        .iter()
        .find_map(|end| name.strip_suffix(end));
    let is_database = DATABASES
        .iter()
        .any(|end| stem.unwrap_or(&name).ends_with(end));
    is_env_file(file) || (is_database && !has_word(&file.to_string_lossy(), &OF_TESTS))
}

/// Whether a checkout inside the project is a leftover of the tests, and not a clone that the developer works in.
pub fn is_disposable(checkout: &Path) -> bool {
    let text = checkout.to_string_lossy();
    has_word(&text, &OF_TESTS) || has_word(&text, &OF_FIXTURES) || output_around(checkout).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(question: fn(&Path) -> bool, yes: &str, no: &str) {
        for (paths, expected) in [(yes, true), (no, false)] {
            for path in paths.split_whitespace() {
                assert_eq!(question(path.as_ref()), expected, "{path}");
            }
        }
    }

    #[test]
    fn snapshots() {
        check(
            is_snapshot,
            "__snapshots__/a.js.snap a.test.js.snapshot tap-snapshots/a.cjs e2e/a.spec.ts-snapshots/a.png",
            "snap.js __snapshots__/helper.js packages/db-snapshots/index.js a.snap/b.js",
        );
    }

    #[test]
    fn precious_files() {
        check(
            is_precious,
            ".env .envrc test/.env.local dev.db data/app.sqlite3-wal latest.db contest/a.sqlite-journal",
            "env.js test.db data/app_test.sqlite tmp/a.db-shm .cache/a.db __tests__/a.db a.dbf a-wal",
        );
    }

    #[test]
    fn disposable_checkouts() {
        check(
            is_disposable,
            "tmp/repo test/repo .fixtures/a node_modules/a",
            "vendor/lib template",
        );
    }

    #[test]
    fn the_outermost_output_counts() {
        let around = |path: &'static str| output_around(path.as_ref()).and_then(Path::to_str);
        assert_eq!(
            around("a/node_modules/b/coverage/c"),
            Some("a/node_modules")
        );
        assert_eq!(
            around("a/tsconfig.tsbuildinfo"),
            Some("a/tsconfig.tsbuildinfo")
        );
        assert_eq!(around("src/coverage.js"), None);
    }
}
