//! Homes that are built ahead, while a test runs. No test has seen them or their paths.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};

use super::background::BUILDER;
use super::run_folder::RunFolder;
use super::skeleton::Skeleton;
use crate::base::lock;

const MOST_READY: usize = 8;
/// The stock grows by one with this many tests, so that what is left over at the end is a small share.
const TESTS_PER_SPARE: usize = 8;

#[derive(Default)]
pub struct Spares(Mutex<Stock>);

#[derive(Default)]
struct Stock {
    ready: VecDeque<Skeleton>,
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
    pub fn stop_building(&self) {
        lock(&self.0).is_stopped = true;
    }
}

/// Takes a home if one is ready, and orders more of the kind that is in demand.
pub fn take(run: &Arc<RunFolder>, with_git_files: bool) -> Option<Skeleton> {
    let mut stock = lock(&run.spares.0);
    let spare = stock.ready.pop_front();
    stock.asked += 1;
    // Waking the builder costs the test time, so it builds several in one go.
    if !stock.is_building && stock.ready.len() * 2 < stock.wanted() {
        let run = Arc::downgrade(run);
        let job = Box::new(move || while build_one(&run, with_git_files) {});
        stock.is_building = BUILDER.offer(job).is_ok();
    }
    spare
}

/// Returns whether another is wanted.
fn build_one(run: &Weak<RunFolder>, with_git_files: bool) -> bool {
    let Some(run) = run.upgrade() else {
        return false;
    };
    let path = run.fresh_path("home");
    let built = path.and_then(|path| Skeleton::build(path, with_git_files));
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
