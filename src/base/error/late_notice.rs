//! What a floor says when it stays on after its test.

use std::fmt::{self, Display, Formatter};

use super::TestName;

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
        let (cause, until) = match self.leftover {
            Leftover::GivenUp => (
                format!(
                    "{test}, or a test inside it, timed out or was cancelled and may still be running"
                ),
                "it exits.",
            ),
            Leftover::UnknownRunner => (
                format!(
                    "{test} may still be running: this version of the runner does not say how it ended \
                    in a way that stricttest knows"
                ),
                "it exits. Update stricttest.",
            ),
            Leftover::Work { what, place } => {
                let place = place
                    .as_ref()
                    .map(|place| format!(" ({place})"))
                    .unwrap_or_default();
                (
                    format!("{test} left {what} behind{place}"),
                    "that is over. Await it or stop it before the test ends.",
                )
            }
        };
        let folder = if self.had_moved {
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
