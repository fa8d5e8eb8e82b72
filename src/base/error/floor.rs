//! Why a floor did not open, or did not end well, and what it tells the user on the way.

use std::fmt::{self, Display, Formatter};
use std::path::PathBuf;

use serde::Deserialize;

use crate::base::env::HOME;

const MOST_LISTED: usize = 20;

const ONE_AT_A_TIME: &str = "\
HOME belongs to the whole process, so tests with their own floors cannot run at the same time.
Run them one after another (no `concurrency` in node:test, no `.concurrent` in vitest or jest, \
`test.serial` in ava), and release inner floors first. Or isolate the whole file with \
stricttest/register.";

#[derive(Debug, thiserror::Error)]
pub enum FloorError {
    #[error("{} is a concurrent test, and asked for a floor of its own.\n{ONE_AT_A_TIME}", test.or("A test"))]
    Concurrent { test: TestName },
    #[error(
        "{} asked for a floor while {} was still isolated.\n{ONE_AT_A_TIME}",
        test.or("A test"),
        other.or("another test")
    )]
    OpenedBeside { test: TestName, other: TestName },
    #[error(
        "{} ended while {}, which isolated later, was still running.\n{ONE_AT_A_TIME}",
        test.or("A test"),
        inner.or("another test")
    )]
    EndedFirst { test: TestName, inner: TestName },
    #[error(
        "Another test file has a floor open in the same environment.\n\
         Run the files one after another: under Deno, without --parallel."
    )]
    OpenInAnotherThread,
    #[error(
        "isolateProcess() was called while {} had a floor open, whose release would undo it.\n\
         Call it before any test, or load stricttest/register first.",
        test.or("a test")
    )]
    ProcessUnderTest { test: TestName },
    #[error(
        "This test has ended and its floor is released, so its `t` cannot be used any more.\n\
         Await the work inside the test, or pass the `t` of the test that is running."
    )]
    Released,
    #[error(transparent)]
    Obstacle(#[from] Obstacle),

    #[error(
        "The cache {cache} cannot be preserved, because this user has no home. Set HOME or {variable}."
    )]
    CacheWithoutHome {
        cache: &'static str,
        variable: &'static str,
    },
    #[error(
        "chdir() does not work in a worker thread, because all threads share one working directory.\n\
         Run these tests in processes: `pool: \"forks\"` in vitest, `workerThreads: false` in jest \
         and ava. Or pass `cwd` to the code under test."
    )]
    ChdirInWorker,
    #[error(
        "process.chdir did not move to {}: it was already mocked when stricttest was loaded.\n\
         Import stricttest before you mock it.",
        folder.display()
    )]
    ChdirMocked { folder: PathBuf },
    #[error(
        "{HOME} is not set, and a worker thread cannot add it, so os.homedir() would stay real.\n\
         Set {HOME} before starting the runner, or run the tests in processes instead of threads."
    )]
    WorkerWithoutHome,
    #[error(
        "Node refused to read or write a value: {reason}.\n\
         If the suite mocks process.env, use a plain object."
    )]
    NodeRefused { reason: String },
    #[error(
        "stricttest was called while it was reading or writing process.env, or after its thread ended.\n\
         If the suite mocks process.env, use a plain object."
    )]
    Reentered,
    #[error("{}", Paragraphs(findings))]
    HomeTouched { findings: Vec<Finding> },
}

impl FloorError {
    pub(super) fn code(&self) -> &'static str {
        match self {
            Self::Concurrent { .. }
            | Self::OpenedBeside { .. }
            | Self::EndedFirst { .. }
            | Self::OpenInAnotherThread
            | Self::ProcessUnderTest { .. } => "ERR_STRICTTEST_OVERLAP",
            Self::Released => "ERR_STRICTTEST_RELEASED",
            Self::HomeTouched { .. } => "ERR_STRICTTEST_HOME_TOUCHED",
            _ => "ERR_STRICTTEST_UNSUPPORTED",
        }
    }
}

/// What keeps a floor from holding completely in a thread.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, thiserror::Error)]
#[serde(rename_all = "camelCase")]
pub enum Obstacle {
    #[error(
        "Bun reads the home once, at start, so a floor cannot move it.\n\
         Run the suite with: npx stricttest run -- bun test"
    )]
    Bun,
    #[error(
        "This worker shares its environment with other threads.\nStart it without `env: SHARE_ENV`."
    )]
    SharedEnvironment,
    #[error(
        "process.env has been replaced by a frozen object, which a floor cannot change.\n\
         Use a plain copy."
    )]
    FrozenEnvironment,
}

/// Not every runner tells.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct TestName(pub Option<String>);

impl TestName {
    fn or(&self, unknown: &str) -> String {
        match &self.0 {
            Some(name) => format!("\"{name}\""),
            None => unknown.to_owned(),
        }
    }
}

/// Why a test's code may still run.
#[derive(Clone, Debug, PartialEq)]
pub enum Leftover {
    GivenUp,
    UnknownRunner,
    Work {
        /// Such as "a timer".
        what: &'static str,
        /// The line that started it.
        place: Option<String>,
    },
}

/// Not an error: the test may well have passed.
pub struct LateWorkNotice<'a> {
    pub test: &'a TestName,
    pub leftover: &'a Leftover,
    pub had_moved: bool,
}

impl Display for LateWorkNotice<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let test = self.test.or("A test");
        let until = match self.leftover {
            Leftover::GivenUp => {
                write!(
                    out,
                    "{test}, or a test inside it, timed out or was cancelled"
                )?;
                write!(out, " and may still be running")?;
                "until it exits."
            }
            Leftover::UnknownRunner => {
                write!(
                    out,
                    "{test} may still be running: this version of the runner"
                )?;
                write!(
                    out,
                    " does not say how it ended in a way that stricttest knows"
                )?;
                "until it exits. Update stricttest."
            }
            Leftover::Work { what, place } => {
                write!(out, "{test} left {what} behind")?;
                if let Some(place) = place {
                    write!(out, " ({place})")?;
                }
                "until that is over. Await it or stop it before the test ends."
            }
        };
        write!(out, ", so this process stays on a throwaway home ")?;
        if self.had_moved {
            write!(out, "and in an empty folder ")?;
        }
        write!(out, "{until}")
    }
}

/// Who can have written at some moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Suspects {
    pub file: Option<String>,
    /// The tests that were running.
    pub tests: Vec<String>,
    /// An earlier test whose work was still under way.
    pub late: Option<TestName>,
    /// A test's own home was in place.
    pub had_own_home: bool,
}

/// What the tripwire found, and who did it.
#[derive(Debug, PartialEq)]
pub struct Finding {
    pub suspects: Suspects,
    pub damage: Damage,
}

#[derive(Debug, PartialEq)]
pub enum Damage {
    Wrote { entries: Vec<String> },
    Deleted,
    MadeUnreadable { cause: String },
}

impl Display for Finding {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let suspects = &self.suspects;
        let file = suspects.file.as_deref().unwrap_or("A test file");
        match &self.damage {
            Damage::Wrote { entries } => {
                write!(out, "{file} wrote into the home{suspects}.")?;
                writeln!(out, " Without stricttest, these would be in your real one:")?;
                for entry in entries.iter().take(MOST_LISTED) {
                    writeln!(out, "  {entry}")?;
                }
                if entries.len() > MOST_LISTED {
                    writeln!(out, "  and {} more", entries.len() - MOST_LISTED)?;
                }
            }
            Damage::Deleted => {
                write!(out, "{file} deleted or replaced the home{suspects}.")?;
                writeln!(out, " Without stricttest, that would be your real one.")?;
            }
            Damage::MadeUnreadable { cause } => {
                write!(out, "{file} left a home that cannot be listed{suspects}")?;
                writeln!(out, " ({cause}).")?;
            }
        }
        out.write_str(if suspects.had_own_home {
            "The test had a home of its own, so the likely cause is a path that was read at import, \
             before isolate(t). Read it when it is used, or import that module inside the test."
        } else {
            "Call isolate(t) in the test that did it. If a tool keeps its own files there, list them \
             in `tripwire: { ignore: [...] }`. If this file's tests mean to share a home, set \
             `tripwire: false`."
        })
    }
}

/// Goes on from a sentence that has named the file.
impl Display for Suspects {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if !self.tests.is_empty() {
            write!(out, ", in \"{}\"", self.tests.join("\" or \""))?;
        }
        match &self.late {
            Some(test) => write!(
                out,
                ", perhaps by work that {} left running",
                test.or("an earlier test")
            ),
            None => Ok(()),
        }
    }
}

struct Paragraphs<'a>(&'a [Finding]);

impl Display for Paragraphs<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let paragraphs: Vec<_> = self.0.iter().map(Finding::to_string).collect();
        out.write_str(&paragraphs.join("\n\n"))
    }
}
