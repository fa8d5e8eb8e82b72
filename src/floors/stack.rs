//! The open test floors, innermost last, and the rules for nesting them.

use std::path::PathBuf;

use super::env_diff::EnvDiff;
use super::fallback_floor::KeptAway;
use super::{Environments, Id, Outcome, Test};
use crate::base::error::{Error, FloorError, Result};
use crate::home::Folder;

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Open,
    /// The runner has given up on the test. Its cleanups may or may not run.
    Abandoned,
    /// It waits for the floors above it, if it was released out of order.
    Released,
}

/// What `chdir(t)` did.
pub struct Move {
    /// `None` if that folder had been deleted.
    pub from: Option<PathBuf>,
    pub to: PathBuf,
}

#[derive(Default)]
pub struct Floor {
    pub test: Test,
    phase: Phase,
    /// The worst of its own and of the tests that ended under it.
    pub outcome: Outcome,
    pub saved: Environments,
    /// What its helpers did to `process.env`.
    pub diff: EnvDiff,
    /// It is all of `isolate`, and not only a part.
    pub is_whole: bool,
    pub home: Option<Folder>,
    pub cache_links: Vec<Folder>,
    pub kept_away: KeptAway,
    pub moved: Option<Move>,
}

impl Floor {
    /// Removes its folders. Every one goes, and the first failure is returned.
    pub fn close(self) -> Result<()> {
        let folders = self.home.into_iter().chain(self.cache_links);
        folders.map(|mut it| it.close()).fold(Ok(()), Result::and)
    }

    fn is_open(&self) -> bool {
        self.phase == Phase::Open
    }
}

#[derive(Default)]
pub struct Stack {
    pub floors: Vec<Floor>,
}

impl Stack {
    pub fn get(&self, id: Id) -> Option<&Floor> {
        self.floors.iter().rfind(|floor| floor.test.id == id)
    }

    pub fn home_of(&self, id: Id) -> Option<&Folder> {
        self.get(id)?.home.as_ref()
    }

    /// The test's floor, to which a helper has just added.
    pub fn note(&mut self, test: &Test, before: Environments, after: &Environments) -> &mut Floor {
        let position = self.position(test.id).unwrap_or(self.floors.len());
        if position == self.floors.len() {
            let mut floor = Floor::default();
            floor.diff.before = before.visible().clone();
            (floor.test, floor.saved) = (test.clone(), before);
            self.floors.push(floor);
        }
        self.floors[position].diff.after = after.visible().clone();
        &mut self.floors[position]
    }

    pub fn innermost_home(&self) -> Option<&Folder> {
        self.floors
            .iter()
            .rev()
            .find_map(|floor| floor.home.as_ref())
    }

    /// The innermost floor that is still in use above this one.
    fn open_above(&self, id: Id) -> Option<&Floor> {
        let above = &self.floors[self.position(id)? + 1..];
        above.iter().rfind(|floor| floor.is_open())
    }

    /// Refuses a test that is not inside every open one. Names can disprove nesting but not prove it, so a release
    /// out of order is an error too.
    pub fn admit(&self, test: &Test) -> Result<()> {
        if test.is_concurrent {
            let test = test.name.clone();
            return Err(FloorError::Concurrent { test }.into());
        }
        let is_beside =
            |floor: &&Floor| floor.is_open() && floor.test.encloses(test) == Some(false);
        let other = match self.get(test.id) {
            Some(floor) if floor.phase != Phase::Released => self.open_above(test.id),
            None if !test.has_floor => self.floors.iter().rfind(is_beside),
            _ => return Err(FloorError::Released.into()),
        };
        other.map_or(Ok(()), |other| Err(overlap(test, &other.test)))
    }

    /// A test has ended under all of these floors.
    pub fn record(&mut self, outcome: Outcome) {
        for floor in &mut self.floors {
            floor.outcome = floor.outcome.max(outcome);
        }
    }

    /// The floor stays for the test's cleanups, or until the next floor opens.
    pub fn abandon(&mut self, id: Id, outcome: Outcome) {
        self.record(outcome);
        let mut open = self.floors.iter_mut().filter(|floor| floor.is_open());
        if let Some(floor) = open.find(|floor| floor.test.id == id) {
            floor.phase = Phase::Abandoned;
        }
    }

    /// Fails if a floor above it is still open. It is then undone together with that one.
    pub fn release(&mut self, id: Id, outcome: Outcome) -> Result<()> {
        let Some(position) = self.position(id) else {
            return Ok(());
        };
        let floor = &self.floors[position];
        let inner = self.open_above(id).filter(|_| floor.is_open());
        let result = inner.map_or(Ok(()), |inner| Err(overlap(&inner.test, &floor.test)));
        for floor in &mut self.floors[..=position] {
            floor.outcome = floor.outcome.max(outcome);
        }
        self.floors[position].phase = Phase::Released;
        result
    }

    /// Takes off the floors at the top that are over, outermost first.
    pub fn pop_finished(&mut self) -> Vec<Floor> {
        let open = self.floors.iter().rposition(Floor::is_open);
        self.floors
            .split_off(open.map_or(0, |position| position + 1))
    }

    fn position(&self, id: Id) -> Option<usize> {
        self.floors.iter().rposition(|floor| floor.test.id == id)
    }
}

fn overlap(later: &Test, earlier: &Test) -> Error {
    let (test, other) = (later.name.clone(), earlier.name.clone());
    FloorError::OpenedBeside { test, other }.into()
}
