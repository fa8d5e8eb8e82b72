//! Seccomp exists on Linux only.

use crate::base::error::{GuardError, Result};
use crate::launch::Job;

pub fn run(_job: &Job) -> Result<i32> {
    Err(GuardError::NotLinux.into())
}

pub fn try_walls(_job: &Job) -> Result<Option<&'static str>> {
    Err(GuardError::NotLinux.into())
}
