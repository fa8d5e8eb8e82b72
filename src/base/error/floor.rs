//! Why a floor did not open, or did not end well.

use serde::Deserialize;

use crate::base::env::HOME;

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
        "process.chdir was already mocked when stricttest was loaded, and did not move.\n\
         Import stricttest before you mock it."
    )]
    ChdirMocked,
    #[error(
        "{HOME} is not set, and a worker thread cannot add it, so os.homedir() would stay real.\n\
         Set {HOME} before starting the runner, or run the tests in processes instead of threads."
    )]
    WorkerWithoutHome,
    #[error(
        "Could not read or write a value: {0}.\nIf the suite mocks process.env, use a plain object."
    )]
    NodeRefused(String),
    /// With what the tripwire found.
    #[error("{0}")]
    HomeTouched(String),
}

impl FloorError {
    pub(super) fn code(&self) -> &'static str {
        match self {
            Self::Concurrent { .. }
            | Self::OpenedBeside { .. }
            | Self::OpenInAnotherThread
            | Self::ProcessUnderTest { .. } => "ERR_STRICTTEST_OVERLAP",
            Self::Released => "ERR_STRICTTEST_RELEASED",
            Self::HomeTouched(_) => "ERR_STRICTTEST_HOME_TOUCHED",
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
    pub fn or(&self, unknown: &str) -> String {
        match &self.0 {
            Some(name) => format!("\"{name}\""),
            None => unknown.to_owned(),
        }
    }
}
