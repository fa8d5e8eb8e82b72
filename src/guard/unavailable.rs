//! Landlock and seccomp exist on Linux only.

use crate::base::error::{GuardError, Result};
use crate::launch::Job;

pub fn run(_job: &Job) -> Result<i32> {
    Err(GuardError::NotLinux.into())
}

pub fn probe(_job: &Job) -> Result<()> {
    Err(GuardError::NotLinux.into())
}
