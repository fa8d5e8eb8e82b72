//! The lock on a run folder: `flock` on the folder itself.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use crate::base::error::Result;
use crate::home::removal::remove_tree;

pub struct Lock(File);

impl Lock {
    /// For a folder that this process has just made. Nothing if another one took it for abandoned meanwhile.
    pub fn on_new(folder: &Path) -> io::Result<Option<Self>> {
        let lock = match Self::open(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        match lock.0.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            // Where the file system has no locks, nobody can take this one either, so nothing is removed.
            _ => Ok(lock.is_on(folder).then_some(lock)),
        }
    }

    /// Nothing while the folder's process is alive.
    pub fn on_abandoned(folder: &Path) -> Option<Self> {
        let lock = Self::open(folder).ok()?;
        lock.0.try_lock().ok()?;
        lock.is_on(folder).then_some(lock)
    }

    pub fn is_held(folder: &Path) -> bool {
        let Ok(probe) = Self::open(folder) else {
            return false;
        };
        matches!(probe.0.try_lock_shared(), Err(TryLockError::WouldBlock))
    }

    /// Whether the path still names the folder that is locked.
    pub fn is_on(&self, folder: &Path) -> bool {
        match (self.0.metadata(), fs::symlink_metadata(folder)) {
            (Ok(locked), Ok(found)) => locked.dev() == found.dev() && locked.ino() == found.ino(),
            _ => false,
        }
    }

    pub fn remove_with(self, folder: &Path) -> Result<()> {
        remove_tree(folder)
    }

    fn open(folder: &Path) -> io::Result<Self> {
        File::options()
            .read(true)
            .custom_flags(libc::O_DIRECTORY | libc::O_NOFOLLOW)
            .open(folder)
            .map(Self)
    }
}
