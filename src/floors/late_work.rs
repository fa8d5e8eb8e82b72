//! Work that outlives its test, such as a timer. Until it is over, what the test's floor hid must stay hidden.

use super::fallback_floor::{KeptAway, is_harmless};
use super::host::Leftover;
use super::running_tests::RunningTests;
use super::stack::Floor;
use super::thread_start::ThreadStart;
use super::{Host, Id, Outcome, Test, Work};
use crate::base::error::{Result, TestName, notice};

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
    /// The worst of theirs.
    outcome: Outcome,
}

#[derive(Default)]
pub struct LateWork {
    /// Oldest first.
    unfinished: Vec<Unfinished>,
    /// By the options of the tests whose work needs a floor.
    pub kept_away: KeptAway,
    /// The most that the user has been told about.
    reported: Protection,
}

impl LateWork {
    /// Records what a test has left, whether or not it had a floor.
    pub fn add_test(&mut self, test: &Test, outcome: Outcome, host: &dyn Host) -> Result<()> {
        if leftover(test.id, outcome, host)?.is_some() {
            self.add(test.name.clone(), test.id, outcome, Protection::Nothing);
        }
        Ok(())
    }

    /// Records what was left under floors that end together, outermost first, and returns whether that needs the
    /// fallback floor. The user is told once for each protection.
    pub fn add_floors(
        &mut self,
        floors: &[Floor],
        running: &RunningTests,
        start: &ThreadStart,
        host: &dyn Host,
    ) -> Result<bool> {
        let Some(outermost) = floors.first() else {
            return Ok(false);
        };
        let (test, outcome) = (&outermost.test, outermost.outcome);
        let Some(work) = leftover(test.id, outcome, host)? else {
            return Ok(false);
        };
        for floor in floors {
            self.kept_away.add(&floor.kept_away);
        }
        let protection = if floors.iter().any(|floor| floor.moved.is_some()) {
            Protection::EmptyFolder
        } else if self.kept_away.is_empty() && is_harmless(&outermost.saved, &*start.facts(host)?) {
            Protection::Nothing
        } else {
            Protection::FallbackFloor
        };
        let name = match running.innermost()[..] {
            [running] if test.name.0.is_none() => &running.name,
            _ => &test.name,
        };
        if protection > self.reported {
            self.reported = protection;
            tell_user(name, work, protection);
        }
        self.add(name.clone(), test.id, outcome, protection);
        Ok(protection != Protection::Nothing)
    }

    fn add(&mut self, test: TestName, since: Id, outcome: Outcome, protection: Protection) {
        let mut all = self.unfinished.iter_mut();
        match all.find(|work| work.protection == protection) {
            Some(work) => {
                (work.since, work.outcome) = (work.since.min(since), work.outcome.max(outcome))
            }
            None => self.unfinished.push(Unfinished {
                protection,
                test,
                since,
                outcome,
            }),
        }
    }

    pub fn forget_finished(&mut self, host: &dyn Host) {
        // Work about which Node gives no answer is not known to be over.
        let is_over =
            |work: &Unfinished| matches!(leftover(work.since, work.outcome, host), Ok(None));
        self.unfinished.retain(|work| !is_over(work));
        if !self.needs(Protection::FallbackFloor) {
            self.kept_away = KeptAway::default();
        }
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

fn tell_user(test: &TestName, Work { kind, place }: Work, protection: Protection) {
    let test = test.or("A test");
    let place = place.map(|place| format!(" ({place})")).unwrap_or_default();
    let stays = match protection {
        Protection::EmptyFolder => "stays on a throwaway home and in an empty folder",
        _ => "stays on a throwaway home",
    };
    notice(match kind {
        Leftover::GivenUp | Leftover::Interrupted | Leftover::UnknownRunner => format!(
            "{test}, or a test inside it, {kind} and may still be running, so this process {stays} until it exits."
        ),
        _ => format!(
            "{test} {kind}{place}, so this process {stays} until that is over. \
             Await it or stop it before the test ends."
        ),
    });
}

/// Why the code of a test that has ended may still run, if it may.
fn leftover(since: Id, outcome: Outcome, host: &dyn Host) -> Result<Option<Work>> {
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
