//! The test runners, and what is known of each.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runner {
    Vitest,
    Jest,
    Mocha,
    Ava,
    Playwright,
    NodeTest,
    /// One that is only known by its name, and so can be guarded only in a script.
    Other(&'static str),
}

const OTHERS: [&str; 9] = [
    "tap",
    "tape",
    "uvu",
    "jasmine",
    "borp",
    "lab",
    "qunit",
    "karma",
    "cucumber-js",
];

impl Runner {
    /// Those whose settings can hold the line.
    pub const WITH_CONFIG: [Self; 5] = [
        Self::Vitest,
        Self::Jest,
        Self::Mocha,
        Self::Ava,
        Self::Playwright,
    ];

    /// `program` has no folder and no extension.
    pub fn started_by(program: &str, arguments: &[String]) -> Option<Self> {
        let runs_tests = arguments.first().is_some_and(|first| first == "test");
        match program {
            "vitest" => Some(Self::Vitest),
            "jest" => Some(Self::Jest),
            "mocha" | "_mocha" => Some(Self::Mocha),
            "ava" => Some(Self::Ava),
            "playwright" if runs_tests => Some(Self::Playwright),
            "bun" if runs_tests => Some(Self::Other("bun test")),
            "deno" if runs_tests => Some(Self::Other("deno test")),
            "node" | "tsx" if arguments.iter().any(|it| it == "--test") => Some(Self::NodeTest),
            _ => OTHERS
                .into_iter()
                .find(|it| *it == program)
                .map(Self::Other),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Vitest => "vitest",
            Self::Jest => "jest",
            Self::Mocha => "mocha",
            Self::Ava => "ava",
            Self::Playwright => "Playwright Test",
            Self::NodeTest => "node --test",
            Self::Other(name) => name,
        }
    }

    pub fn package(self) -> &'static str {
        match self {
            Self::Playwright => "@playwright/test",
            _ => self.name(),
        }
    }

    /// The files in which it looks for its settings. It takes the first that exists.
    pub fn config_names(self) -> Vec<String> {
        let (stems, extensions) = match self {
            Self::Vitest => ("vitest.config vite.config", "ts mts cts js mjs cjs"),
            Self::Jest => ("jest.config", "js ts mjs mts cjs cts json"),
            Self::Mocha => (".mocharc", "cjs js mjs yaml yml jsonc json"),
            Self::Ava => ("ava.config", "js cjs mjs"),
            Self::Playwright => ("playwright.config", "ts js mts mjs cts cjs"),
            Self::NodeTest | Self::Other(_) => return Vec::new(),
        };
        let names_with = |stem| extensions.split(' ').map(move |it| format!("{stem}.{it}"));
        stems.split(' ').flat_map(names_with).collect()
    }

    /// The options that name another config.
    pub fn config_options(self) -> &'static [&'static str] {
        match self {
            // Their `-c` means something else.
            Self::Mocha | Self::Ava => &["--config"],
            _ => &["--config", "-c"],
        }
    }

    /// The module that gives tests their names in the report, and how to list it.
    pub fn entry_point(self) -> Option<(&'static str, &'static str)> {
        const REGISTER: &str = "stricttest/register";
        match self {
            Self::Vitest => Some(("stricttest/vitest", "add it to test.setupFiles")),
            Self::Jest => Some(("stricttest/jest", "add it to setupFilesAfterEnv")),
            Self::Mocha | Self::Ava => Some((REGISTER, "add it to require")),
            Self::NodeTest => Some((REGISTER, "pass it to --import")),
            Self::Playwright => Some((REGISTER, "import it after stricttest/guard")),
            Self::Other(_) => None,
        }
    }
}
