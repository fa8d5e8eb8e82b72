//! Homes that are built ahead, while a test runs. No test has seen them or their paths.

use std::collections::VecDeque;
use std::path::PathBuf;

const MOST_READY: usize = 8;
/// The stock grows by one with this many tests, so that what is left over at the end is a small share.
const TESTS_PER_HOME: usize = 8;

#[derive(Default)]
pub struct Prebuilt {
    ready: VecDeque<PathBuf>,
    /// How many homes the process has asked for.
    asked: usize,
    is_building: bool,
    pub is_stopped: bool,
}

impl Prebuilt {
    fn wanted(&self) -> usize {
        // A file with one test would pay for a home that it never uses.
        if self.is_stopped || self.asked < 2 {
            return 0;
        }
        (1 + self.asked / TESTS_PER_HOME).min(MOST_READY)
    }

    /// Whether the process has asked for many homes.
    pub fn are_in_demand(&self) -> bool {
        self.asked > TESTS_PER_HOME
    }

    /// Takes a home if one is ready. Where more are wanted it calls `order`, which returns whether a builder has started.
    pub fn take(&mut self, order: impl FnOnce() -> bool) -> Option<PathBuf> {
        let home = self.ready.pop_front();
        self.asked += 1;
        // Waking the builder costs the test time, so it builds several in one go.
        if !self.is_building && self.ready.len() * 2 < self.wanted() {
            self.is_building = order();
        }
        home
    }

    /// Returns whether another is wanted. After a failure the next test builds its own, and so hears of the cause.
    pub fn add(&mut self, built: Option<PathBuf>) -> bool {
        let has_failed = built.is_none();
        self.ready.extend(built);
        self.is_building = !has_failed && self.ready.len() < self.wanted();
        self.is_building
    }
}
