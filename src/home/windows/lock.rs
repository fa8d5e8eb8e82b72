//! The lock on a run folder: a file in it that is open, and that no other process can open meanwhile.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

use crate::base::error::Result;
use crate::base::paths;
use crate::home::removal::remove_tree;

const NAME: &str = "lock";
const FILE_SHARE_DELETE: u32 = 4;
const ERROR_SHARING_VIOLATION: i32 = 32;

pub struct Lock(File);

impl Lock {
    /// For a folder that this process has just made. No other takes it before the file is there.
    pub fn on_new(folder: &Path) -> io::Result<Option<Self>> {
        let file = exclusive().create_new(true).open(folder.join(NAME))?;
        Ok(Some(Self(file)))
    }

    /// Nothing while the folder's process is alive.
    pub fn on_abandoned(folder: &Path) -> Option<Self> {
        exclusive().open(folder.join(NAME)).ok().map(Self)
    }

    pub fn is_held(folder: &Path) -> bool {
        let probe = exclusive().open(folder.join(NAME));
        probe.is_err_and(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION))
    }

    /// Whether the path still names the folder that is locked.
    pub fn is_on(&self, folder: &Path) -> bool {
        let created = |found: io::Result<std::fs::Metadata>| found.ok()?.created().ok();
        let found = std::fs::symlink_metadata(folder.join(NAME));
        found.is_ok() && created(found) == created(self.0.metadata())
    }

    /// The file goes last, so that a later process tries again after a failure.
    pub fn remove_with(self, folder: &Path) -> Result<()> {
        let mut result = Ok(());
        for entry in paths::children(folder) {
            if !entry.ends_with(NAME) {
                result = result.and(remove_tree(&entry));
            }
        }
        result?;
        // A folder cannot be removed while a file in it is open.
        drop(self);
        remove_tree(folder)
    }
}

/// A test may still empty the temporary directory.
fn exclusive() -> OpenOptions {
    let mut options = File::options();
    options.write(true).share_mode(FILE_SHARE_DELETE);
    options
}
