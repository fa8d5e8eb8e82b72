//! What an untracked env file reads as under the guard.

use std::path::Path;

use crate::launch::Job;
use crate::policy::run::RunPolicy;

pub struct EnvFiles;

impl EnvFiles {
    pub fn new(_job: &Job, _policy: &RunPolicy) -> Self {
        Self
    }

    /// `None` where the file reads as it is.
    #[allow(dead_code)]
    pub fn served(&self, _path: &Path) -> Option<Vec<u8>> {
        None
    }
}
