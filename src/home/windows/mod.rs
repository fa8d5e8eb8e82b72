//! Private folders on Windows, where each user has a temporary directory of their own.

mod lock;

use std::path::Path;
use std::{fs, io};

use crate::base::error::DiskFault;

pub use lock::Lock;

pub fn create_private(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

pub fn check_owner(path: &Path) -> io::Result<()> {
    if fs::symlink_metadata(path)?.is_dir() {
        Ok(())
    } else {
        Err(DiskFault::NotOwnFolder.into())
    }
}
