//! The open test floors, innermost last, and the rules for nesting them.

use std::path::PathBuf;

use crate::base::env::Snapshot;
use crate::base::error::{Error, Result};
use crate::base::options::Pattern;
use crate::home::{Folder, Home};

/// What the runner tells about a test.
#[derive(Clone, Default)]
pub struct Test {
    pub id: u32,
    pub name: Option<String>,
    /// How the names of the tests inside it start. `None` when the runner does not tell.
    pub prefix_of_inner: Option<String>,
    pub is_concurrent: bool,
    /// An earlier call has opened its floor.
    pub has_floor: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Open,
    /// The runner has given up on the test, which is still running. Its cleanups may or may not run.
    Abandoned,
    /// Released out of order. It waits for the floors above it.
    Released,
}

pub struct Frame {
    pub test: Test,
    pub state: State,
    /// Each environment before the floor, and which of them was `process.env`.
    pub saved: Vec<Snapshot>,
    pub visible: usize,
    pub working_directory: Option<PathBuf>,
    pub home: Option<Home>,
    pub cache_links: Vec<Folder>,
    /// What this test's options kept away, and a floor that outlives it must keep away too.
    pub withheld: Vec<Pattern>,
}

#[derive(Default)]
pub struct Stack(pub Vec<Frame>);

impl Stack {
    pub fn position(&self, id: u32) -> Option<usize> {
        self.0.iter().rposition(|frame| frame.test.id == id)
    }

    /// The innermost floor that is still in use above this place.
    pub fn open_above(&self, position: usize) -> Option<&Frame> {
        self.0[position + 1..]
            .iter()
            .rfind(|frame| frame.state == State::Open)
    }

    /// Refuses a test that is not inside every open one. Names can disprove nesting but not prove it, so a release
    /// out of order is an error too.
    pub fn admit(&self, test: &Test) -> Result<()> {
        if test.is_concurrent {
            return Err(overlap(format!(
                "{} is a concurrent test, and asked for a floor of its own.",
                test.describe()
            )));
        }
        let mut open = self.0.iter().filter(|frame| frame.state == State::Open);
        let is_beside = |frame: &&Frame| match (&frame.test.prefix_of_inner, &test.name) {
            (Some(prefix), Some(name)) => !name.starts_with(prefix),
            _ => false,
        };
        let other = match self.position(test.id) {
            Some(position) => self.open_above(position),
            None if test.has_floor => return Err(Error::Released),
            None => open.rfind(is_beside),
        };
        other.map_or(Ok(()), |other| {
            Err(overlap(format!(
                "{} asked for a floor while {} was still isolated.",
                test.describe(),
                other.test.describe()
            )))
        })
    }

    /// Takes off the floors at the top that are over, outermost first.
    pub fn pop_finished(&mut self) -> Vec<Frame> {
        let open = self.0.iter().rposition(|frame| frame.state == State::Open);
        self.0.split_off(open.map_or(0, |position| position + 1))
    }
}

impl Test {
    pub fn describe(&self) -> String {
        self.name
            .as_ref()
            .map_or_else(|| "A test".to_owned(), |name| format!("\"{name}\""))
    }
}

pub fn overlap(what_happened: String) -> Error {
    Error::Overlap(format!(
        "{what_happened}\n\
         HOME belongs to the whole process, so tests with their own floors cannot run at the same time.\n\
         Run them one after another (no `concurrency` in node:test, no `.concurrent` in vitest or jest, `test.serial` \
         in ava), and release inner floors first. Or isolate the whole file with stricttest/register."
    ))
}
