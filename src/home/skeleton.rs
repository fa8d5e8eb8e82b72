//! What a test's home holds before the test starts.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::platform::create_private;
use crate::base::error::{At, Result};
use crate::policy::{GIT_FILES, TOOL_FOLDERS, XDG_FOLDERS};

/// A home that waits for a test, under a path that no test has seen.
pub struct Skeleton {
    pub path: PathBuf,
    pub has_git_files: bool,
}

impl Skeleton {
    pub fn build(path: PathBuf, with_git_files: bool) -> Result<Self> {
        create_private(&path).at("create", &path)?;
        for folder in XDG_FOLDERS
            .iter()
            .chain(&TOOL_FOLDERS)
            .map(|name| path.join(name))
        {
            fs::create_dir(&folder).at("create", &folder)?;
        }
        if with_git_files {
            add_git_files(&path)?;
        }
        Ok(Self {
            path,
            has_git_files: with_git_files,
        })
    }
}

/// Leaves alone a file that the test has written already.
pub fn add_git_files(home: &Path) -> Result<()> {
    for file in GIT_FILES.map(|name| home.join(name)) {
        match File::create_new(&file) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => _ = created.at("create", &file)?,
        }
    }
    Ok(())
}
