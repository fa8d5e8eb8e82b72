//! Bubblewrap exists on Linux only.

use crate::base::error::{Result, SandboxError};
use crate::launch::Job;

pub fn run(job: &Job) -> Result<i32> {
    probe(job).map(|()| 0)
}

pub fn probe(_job: &Job) -> Result<()> {
    Err(SandboxError::NotLinux.into())
}
