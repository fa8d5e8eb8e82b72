//! What the floors need from Node.

use std::path::Path;

use crate::base::env::{Change, Snapshot};
use crate::base::error::Result;
use crate::facts::Startup;

/// One thread can have several environments: the process's or the worker's own, and the copies that a runner or a
/// suite has put in `process.env`. A floor edits them all. The thread's own is number 0.
pub trait Host {
    fn environments(&self) -> Result<Vec<Snapshot>>;
    /// Which of them `process.env` is now.
    fn visible(&self) -> usize;
    fn write(&self, environment: usize, changes: &[Change]) -> Result<()>;
    /// Goes through Node, which caches the working directory.
    fn chdir(&self, folder: &Path) -> Result<()>;
    fn startup(&self) -> Result<Startup>;
    fn parse_env(&self, text: &str) -> Result<Snapshot>;
}
