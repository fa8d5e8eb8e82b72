//! What a test's home holds before the test starts.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use super::private;
use crate::base::error::{At, Result};
use crate::variables::{GIT_FILES, TOOL_FOLDERS, XDG_FOLDERS};

pub fn build_home(path: &Path) -> Result<()> {
    private::create(path).at("create", path)?;
    for name in XDG_FOLDERS.iter().chain(&TOOL_FOLDERS) {
        let folder = path.join(name);
        fs::create_dir(&folder).at("create", &folder)?;
    }
    add_git_files(path)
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
