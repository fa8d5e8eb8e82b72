//! Work that outlives its test. A test is over only when none of it is left.

use serde::Deserialize;

use super::{Host, Id, Outcome, Test};
use crate::base::error::{Leftover, Result, TestName};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum WorkKind {
    /// A runner's time limit has run out, so some test's code goes on.
    MissedDeadline,
    Timer,
    FileOperation,
    Computation,
    Child,
    Worker,
    Watcher,
    Socket,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Work {
    pub kind: WorkKind,
    /// The line that started it.
    pub place: Option<String>,
}

#[derive(Clone, Debug)]
pub struct LateWork {
    pub test: TestName,
    pub leftover: Leftover,
    since: Id,
    outcome: Outcome,
}

impl LateWork {
    /// What a test that has ended leaves behind, if anything.
    pub fn of(test: &Test, outcome: Outcome, host: &dyn Host) -> Result<Option<Self>> {
        let late = |leftover| Self {
            test: test.name.clone(),
            leftover,
            since: test.id,
            outcome,
        };
        Ok(leftover(test.id, outcome, host)?.map(late))
    }

    /// Whatever has been started since counts too: it may be the next step of the same work.
    pub fn is_over(&self, host: &dyn Host) -> Result<bool> {
        Ok(leftover(self.since, self.outcome, host)?.is_none())
    }

    /// One that lasts as long as both, and names the earlier test.
    pub fn join(earlier: Option<Self>, later: Option<Self>) -> Option<Self> {
        match (earlier, later) {
            (Some(earlier), Some(later)) => Some(Self {
                since: earlier.since.min(later.since),
                outcome: earlier.outcome.max(later.outcome),
                ..earlier
            }),
            (earlier, later) => earlier.or(later),
        }
    }

    pub fn forget_if_over(late: &mut Option<Self>, host: &dyn Host) -> Result<()> {
        if let Some(work) = late
            && work.is_over(host)?
        {
            *late = None;
        }
        Ok(())
    }
}

fn leftover(since: Id, outcome: Outcome, host: &dyn Host) -> Result<Option<Leftover>> {
    match outcome {
        Outcome::GivenUp => return Ok(Some(Leftover::GivenUp)),
        Outcome::UnknownRunner => return Ok(Some(Leftover::UnknownRunner)),
        Outcome::Passed | Outcome::Ended => {}
    }
    for Work { kind, place } in host.pending_work(since)? {
        let what = match kind {
            WorkKind::MissedDeadline => return Ok(Some(Leftover::GivenUp)),
            WorkKind::Timer => "a timer",
            WorkKind::FileOperation => "a file operation",
            WorkKind::Computation => "a call of node:crypto or node:zlib",
            WorkKind::Child => "a child process",
            WorkKind::Worker => "a worker thread",
            WorkKind::Watcher => "a file watcher",
            // A test that passed has had its answers, and pools keep their connections open.
            WorkKind::Socket if outcome == Outcome::Passed => continue,
            WorkKind::Socket => "a socket",
        };
        return Ok(Some(Leftover::Work { what, place }));
    }
    Ok(None)
}
