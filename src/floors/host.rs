//! What the floors need from Node.

use std::path::Path;

use serde::Deserialize;

use super::{Environments, Id};
use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::facts::Startup;

/// Why a test's code may still run.
#[derive(Debug, Deserialize, thiserror::Error)]
#[serde(rename_all = "camelCase")]
pub enum Leftover {
    #[error("timed out or was cancelled")]
    GivenUp,
    #[error("was ended by an uncaught error")]
    Interrupted,
    #[error("ended in a way that stricttest does not know (update it, or the runner)")]
    UnknownRunner,
    #[error("left a timer behind")]
    Timer,
    #[error("left a file operation behind")]
    FileOperation,
    #[error("left a call of node:crypto or node:zlib behind")]
    Computation,
    #[error("left a child process behind")]
    Child,
    #[error("left a worker thread behind")]
    Worker,
    #[error("left a file watcher behind")]
    Watcher,
    #[error("left a socket behind")]
    Socket,
}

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
    /// Goes through Node, which caches the working directory. Returns the cause of a failure.
    fn chdir(&self, folder: &Path) -> Result<Option<String>>;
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
