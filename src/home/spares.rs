//! Homes that are built ahead, while a test runs. No test has seen them or their paths.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

use super::background::BUILDER;
use super::run_folder::RunFolder;
use super::skeleton::build_home;
use crate::base::error::Result;
use crate::base::lock;

const MOST_READY: usize = 8;
/// The stock grows by one with this many tests, so that what is left over at the end is a small share.
const TESTS_PER_SPARE: usize = 8;

#[derive(Default)]
pub struct Spares(Mutex<Stock>);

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
        (1 + self.asked / TESTS_PER_SPARE).min(MOST_READY)
    }
}

impl Spares {
    /// Whether the process has asked for many homes.
    pub fn are_in_demand(&self) -> bool {
        lock(&self.0).asked > TESTS_PER_SPARE
    }

    pub fn stop_building(&self) {
        lock(&self.0).is_stopped = true;
    }
}

/// A home that no test has seen.
pub fn take_or_build(run: &Arc<RunFolder>) -> Result<PathBuf> {
    // A test may have emptied the temporary directory since it was built.
    take(run)
        .filter(|spare| spare.exists())
        .map_or_else(|| build(run), Ok)
}

fn build(run: &RunFolder) -> Result<PathBuf> {
    let path = run.fresh_path("home")?;
    build_home(&path).map(|()| path)
}

/// Takes a home if one is ready, and orders more.
fn take(run: &Arc<RunFolder>) -> Option<PathBuf> {
    let mut stock = lock(&run.spares.0);
    let spare = stock.ready.pop_front();
    stock.asked += 1;
    // Waking the builder costs the test time, so it builds several in one go.
    if !stock.is_building && stock.ready.len() * 2 < stock.wanted() {
        let run = Arc::downgrade(run);
        let chore = Box::new(move || while build_one(&run) {});
        stock.is_building = BUILDER.offer(chore).is_ok();
    }
    spare
}

/// Returns whether another is wanted.
fn build_one(run: &Weak<RunFolder>) -> bool {
    let Some(run) = run.upgrade() else {
        return false;
    };
    let built = build(&run);
    let mut stock = lock(&run.spares.0);
    stock.is_building = match built {
        Ok(spare) => {
            stock.ready.push_back(spare);
            stock.ready.len() < stock.wanted()
        }
        // The next test builds its own, and so hears of the cause.
        Err(_) => false,
    };
    stock.is_building
}
