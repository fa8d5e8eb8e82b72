//! Private folders and their locks on Windows, where each user has a temporary directory of their own and only
//! files can be locked.

use std::fs::{self, File};
use std::{io, path::Path};

pub fn create_private(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

pub fn check_owner(path: &Path) -> io::Result<()> {
    if fs::symlink_metadata(path)?.is_dir() {
        Ok(())
    } else {
        Err(io::Error::other("it exists and is not a folder"))
    }
}

pub fn open_lock(run: &Path) -> io::Result<File> {
    File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(run.join("lock"))
}
