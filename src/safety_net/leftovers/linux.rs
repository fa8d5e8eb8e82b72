//! As under the guard: this process adopts the run's orphans, so all that is left of the run descends from it.

use nix::sys::prctl;

use crate::base::env::Snapshot;
use crate::base::error::{Result, notice};
use crate::launch::processes::{ProcessTree, end_leftovers, wait_for};
use crate::launch::{Job, run_and_wait};

/// `variable` is in the command's environment.
pub fn run_and_end(job: &Job, env: &Snapshot, variable: &'static str) -> Result<i32> {
    let _ = prctl::set_child_subreaper(true);
    let tree = ProcessTree::without_filter(variable);
    let ending = run_and_wait(job, env, wait_for);
    if let Some(ended) = tree.and_then(end_leftovers) {
        notice(ended);
    }
    ending
}
