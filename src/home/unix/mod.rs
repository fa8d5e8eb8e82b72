//! Private folders on Linux and macOS.

mod lock;

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

use crate::base::error::DiskFault;

pub use lock::Lock;

pub fn create_private(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

/// The name is predictable, so another user could have got there first.
pub fn check_owner(path: &Path) -> io::Result<()> {
    let found = fs::symlink_metadata(path)?;
    if found.is_dir() && found.uid() == nix::unistd::geteuid().as_raw() {
        Ok(())
    } else {
        Err(DiskFault::NotOwnFolder.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_of_another_user_is_refused() {
        let own = tempfile::tempdir().unwrap();
        assert!(check_owner(own.path()).is_ok());
        // Only root can give a folder away, and for anyone else `/` is another user's.
        let foreign = match std::os::unix::fs::chown(own.path(), Some(12345), None) {
            Ok(()) => own.path(),
            Err(_) => Path::new("/"),
        };
        assert!(check_owner(foreign).is_err());
    }
}
