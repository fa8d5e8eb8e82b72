//! What a test's home holds before the test starts.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use super::platform::create_private;
use crate::base::error::{At, Result};
use crate::variables::{GIT_FILES, TOOL_FOLDERS, XDG_FOLDERS};

pub fn build_home(path: &Path) -> Result<()> {
    create_private(path).at("create", path)?;
    for name in XDG_FOLDERS.iter().chain(&TOOL_FOLDERS) {
        let folder = path.join(name);
        fs::create_dir(&folder).at("create", &folder)?;
    }
    add_git_files(path)
}

/// For a test that asks for nothing but a home.
pub(super) fn remove_git_files(home: &Path) -> Result<()> {
    let mut files = GIT_FILES.iter().map(|name| home.join(name));
    files.try_for_each(|file| fs::remove_file(&file).at("remove", &file))
}

/// Leaves alone a file that the test has written already.
pub fn add_git_files(home: &Path) -> Result<()> {
    for file in GIT_FILES.map(|name| home.join(name)) {
        match File::create_new(&file) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => drop(created.at("create", &file)?),
        }
    }
    Ok(())
}
