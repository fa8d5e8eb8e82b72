//! What a floor says when it stays on after its test.

use std::fmt::{self, Display, Formatter};

use serde::Deserialize;

use super::TestName;

/// Why a test's code may still run.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Leftover {
    GivenUp,
    Interrupted,
    UnknownRunner,
    Timer,
    FileOperation,
    Computation,
    Child,
    Worker,
    Watcher,
    Socket,
}

/// Not an error: the test may well have passed.
pub struct LateWorkNotice<'a> {
    pub test: &'a TestName,
    pub leftover: Leftover,
    pub place: Option<&'a str>,
    pub in_empty_folder: bool,
}

impl Display for LateWorkNotice<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let test = self.test.or("A test");
        let place = self
            .place
            .map(|place| format!(" ({place})"))
            .unwrap_or_default();
        let left = |what| {
            (
                format!("{test} left {what} behind{place}"),
                "that is over. Await it or stop it before the test ends.",
            )
        };
        let stopped = |how| {
            (
                format!("{test}, or a test inside it, {how} and may still be running"),
                "it exits.",
            )
        };
        let (cause, until) = match self.leftover {
            Leftover::GivenUp => stopped("timed out or was cancelled"),
            Leftover::Interrupted => stopped("was ended by an uncaught error"),
            Leftover::UnknownRunner => (
                format!(
                    "{test} may still be running: this version of the runner does not say how it ended \
                    in a way that stricttest knows"
                ),
                "it exits. Update the runner if it is older than stricttest's docs/runners.md allows, \
                and otherwise stricttest.",
            ),
            Leftover::Timer => left("a timer"),
            Leftover::FileOperation => left("a file operation"),
            Leftover::Computation => left("a call of node:crypto or node:zlib"),
            Leftover::Child => left("a child process"),
            Leftover::Worker => left("a worker thread"),
            Leftover::Watcher => left("a file watcher"),
            Leftover::Socket => left("a socket"),
        };
        let folder = if self.in_empty_folder {
            "and in an empty folder "
        } else {
            ""
        };
        write!(
            out,
            "{cause}, so this process stays on a throwaway home {folder}until {until}"
        )
    }
}
