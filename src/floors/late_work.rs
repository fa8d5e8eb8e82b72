//! Work that outlives its test, such as a timer. Until it is over, what the test's floor hid must stay hidden.

use serde::Deserialize;

use super::{Host, Id, Outcome, Test};
use crate::base::error::{LateWorkNotice, Leftover, Result, TestName, notice};

#[derive(Deserialize)]
pub struct Work {
    pub kind: Leftover,
    /// The file and line that started it.
    pub place: Option<String>,
}

/// What it takes to keep late work harmless. Each includes the one before it.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Protection {
    /// The test had no floor, or its release brings nothing real back.
    #[default]
    Nothing,
    FallbackFloor,
    /// The test called `chdir(t)`, so a relative path must not reach the checkout.
    EmptyFolder,
}

/// The work of all the tests that need the same protection.
struct Unfinished {
    protection: Protection,
    /// The first of those tests. All that has started since it began counts, because it may be the work's next step.
    test: TestName,
    since: Id,
    worst_outcome: Outcome,
}

#[derive(Default)]
pub struct LateWork {
    /// Oldest first.
    unfinished: Vec<Unfinished>,
    /// The most that the user has been told about.
    reported: Protection,
}

impl LateWork {
    /// Records that a test has left something behind. The user is told once for each protection.
    pub fn add(&mut self, test: &Test, outcome: Outcome, left: &Work, protection: Protection) {
        if protection > self.reported {
            self.reported = protection;
            notice(LateWorkNotice {
                test: &test.name,
                leftover: left.kind,
                place: left.place.as_deref(),
                in_empty_folder: protection == Protection::EmptyFolder,
            });
        }
        match self
            .unfinished
            .iter_mut()
            .find(|work| work.protection == protection)
        {
            Some(work) => {
                work.since = work.since.min(test.id);
                work.worst_outcome = work.worst_outcome.max(outcome);
            }
            None => self.unfinished.push(Unfinished {
                protection,
                test: test.name.clone(),
                since: test.id,
                worst_outcome: outcome,
            }),
        }
    }

    pub fn forget_finished(&mut self, host: &dyn Host) {
        // Work about which Node gives no answer is not known to be over.
        self.unfinished
            .retain(|work| !matches!(leftover(work.since, work.worst_outcome, host), Ok(None)));
    }

    pub fn needs(&self, protection: Protection) -> bool {
        self.unfinished
            .iter()
            .any(|work| work.protection >= protection)
    }

    /// The first test whose work may still run.
    pub fn first_test(&self) -> Option<&TestName> {
        self.unfinished.first().map(|work| &work.test)
    }
}

/// Why the code of a test that has ended may still run, if it may.
pub fn leftover(since: Id, outcome: Outcome, host: &dyn Host) -> Result<Option<Work>> {
    let kind = match outcome {
        // A test that passed has had its answers, and pools keep their connections open.
        Outcome::Passed => return host.pending_work(since, false),
        Outcome::Ended => return host.pending_work(since, true),
        Outcome::UnknownRunner => Leftover::UnknownRunner,
        Outcome::Interrupted => Leftover::Interrupted,
        Outcome::GivenUp => Leftover::GivenUp,
    };
    Ok(Some(Work { kind, place: None }))
}
