//! The test runners, and what is known of each.

use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Runner {
    Vitest,
    Jest,
    Mocha,
    Ava,
    Playwright,
    /// It has no config, and so can be guarded only in a script.
    Other(&'static str),
}

use Runner::{Ava, Jest, Mocha, Other, Playwright, Vitest};

pub const NODE_TEST: Runner = Other("node --test");
pub const WITH_CONFIG: [Runner; 5] = [Vitest, Jest, Mocha, Ava, Playwright];
const OTHERS: &str = "tap tape uvu jasmine borp lab qunit karma cucumber-js";

impl Runner {
    /// `program` has no folder and no extension.
    pub fn started_by(program: &str, arguments: &[String]) -> Option<Self> {
        let runs_tests = arguments.first().is_some_and(|first| first == "test");
        match program {
            "vitest" => Some(Vitest),
            "jest" => Some(Jest),
            "mocha" | "_mocha" => Some(Mocha),
            "ava" => Some(Ava),
            "playwright" if runs_tests => Some(Playwright),
            "bun" if runs_tests => Some(Other("bun test")),
            "deno" if runs_tests => Some(Other("deno test")),
            "node" | "tsx" if arguments.iter().any(|it| it == "--test") => Some(NODE_TEST),
            _ => OTHERS.split(' ').find(|it| *it == program).map(Other),
        }
    }

    /// That of its package, and of its member in `package.json`.
    pub fn name(self) -> &'static str {
        match self {
            Vitest => "vitest",
            Jest => "jest",
            Mocha => "mocha",
            Ava => "ava",
            Playwright => "@playwright/test",
            Other(name) => name,
        }
    }

    /// The files in which it looks for its settings. It takes the first that exists.
    pub fn config_files(self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        let (stems, extensions) = match self {
            Vitest => ("vitest.config vite.config", "ts mts cts js mjs cjs"),
            Jest => ("jest.config", "js ts mjs mts cjs cts json"),
            Mocha => (".mocharc", "cjs js mjs yaml yml jsonc json"),
            Ava => ("ava.config", "js cjs mjs"),
            Playwright => ("playwright.config", "ts js mts mjs cts cjs"),
            Other(_) => ("", ""),
        };
        let names = move |stem| extensions.split(' ').map(move |it| format!("{stem}.{it}"));
        let names = stems.split_whitespace().flat_map(names);
        names.map(move |name| folder.join(name))
    }

    pub fn config_in(self, folder: &Path) -> Option<PathBuf> {
        self.config_files(folder).find(|file| file.is_file())
    }

    /// The function that goes around a script's export.
    pub fn wrapper(self) -> Option<&'static str> {
        match self {
            Vitest => Some("guardVitest"),
            Jest => Some("guardJest"),
            Playwright => Some("guardPlaywright"),
            _ => None,
        }
    }
}
