//! Homes that are built ahead, while a test runs. No test has seen them or their paths.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Mutex;

use crate::base::lock;

const MOST_READY: usize = 8;
/// The stock grows by one with this many tests, so that what is left over at the end is a small share.
const TESTS_PER_HOME: usize = 8;

#[derive(Default)]
pub struct Prebuilt(Mutex<Stock>);

#[derive(Default)]
struct Stock {
    ready: VecDeque<PathBuf>,
    /// How many homes the process has asked for.
    asked: usize,
    is_building: bool,
    is_stopped: bool,
}

impl Stock {
    fn wanted(&self) -> usize {
        // A file with one test would pay for a home that it never uses.
        if self.is_stopped || self.asked < 2 {
            return 0;
        }
        (1 + self.asked / TESTS_PER_HOME).min(MOST_READY)
    }
}

impl Prebuilt {
    /// Whether the process has asked for many homes.
    pub fn are_in_demand(&self) -> bool {
        lock(&self.0).asked > TESTS_PER_HOME
    }

    pub fn stop_building(&self) {
        lock(&self.0).is_stopped = true;
    }

    /// Takes a home if one is ready. Where more are wanted it calls `order`, which returns whether a builder has started.
    pub fn take(&self, order: impl FnOnce() -> bool) -> Option<PathBuf> {
        let mut stock = lock(&self.0);
        let home = stock.ready.pop_front();
        stock.asked += 1;
        // Waking the builder costs the test time, so it builds several in one go.
        if !stock.is_building && stock.ready.len() * 2 < stock.wanted() {
            stock.is_building = order();
        }
        home
    }

    /// Returns whether another is wanted. After a failure the next test builds its own, and so hears of the cause.
    pub fn add(&self, built: Option<PathBuf>) -> bool {
        let mut stock = lock(&self.0);
        let has_failed = built.is_none();
        stock.ready.extend(built);
        stock.is_building = !has_failed && stock.ready.len() < stock.wanted();
        stock.is_building
    }
}
