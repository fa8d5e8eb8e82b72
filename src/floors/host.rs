//! What the floors need from Node.

use std::io;
use std::path::Path;

use super::{Environments, Id, Work};
use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::facts::Startup;

pub trait Host {
    /// The first `in_use` of the last answer keep their indexes, since open floors restore them by index.
    fn environments(&self, in_use: usize) -> Result<Environments>;
    /// `environment` is an index into the last answer of `environments`.
    fn write(&self, environment: usize, current: &Snapshot, target: &Snapshot) -> Result<()>;
    /// Goes through Node, which caches the working directory.
    fn chdir(&self, folder: &Path) -> io::Result<()>;
    /// Something that was started since that test or floor began, and is not over.
    fn pending_work(&self, since: Id, with_sockets: bool) -> Result<Option<Work>>;
    fn startup(&self) -> Result<Startup>;
}
