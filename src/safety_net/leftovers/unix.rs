//! On macOS an orphan goes to launchd, and nothing tells whose it was. So none is ended.

use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::launch::{Job, run_and_wait, signals};

pub fn run_and_end(job: &Job, env: &Snapshot, _variable: &str) -> Result<i32> {
    run_and_wait(job, env, signals::wait)
}
