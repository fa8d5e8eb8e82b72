//! What the floors need from Node.

use std::io;
use std::path::Path;

use serde::Deserialize;

use super::{Environments, Id};
use crate::base::env::Snapshot;
use crate::base::error::{Leftover, Result};
use crate::facts::Startup;

#[derive(Deserialize)]
pub struct Work {
    pub kind: Leftover,
    /// The file and line that started it.
    pub place: Option<String>,
}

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

impl Environments {
    /// Writes every one, and returns the first failure.
    pub fn change_to(&self, target: &Self, host: &dyn Host) -> Result<()> {
        let mut result = Ok(());
        for (index, (current, wanted)) in self.all.iter().zip(&target.all).enumerate() {
            result = result.and(host.write(index, current, wanted));
        }
        result
    }
}
