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
    has_git_files: bool,
}

impl Skeleton {
    pub fn build(path: PathBuf, with_git_files: bool) -> Result<Self> {
        create_private(&path).at("create", &path)?;
        for name in XDG_FOLDERS.iter().chain(&TOOL_FOLDERS) {
            let folder = path.join(name);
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

    /// Fits one that was built ahead to the test that gets it.
    pub(super) fn fit(self, with_git_files: bool) -> Result<PathBuf> {
        // A test may have emptied the temporary directory since.
        fs::symlink_metadata(&self.path).at("find", &self.path)?;
        if with_git_files && !self.has_git_files {
            add_git_files(&self.path)?;
        }
        if !with_git_files && self.has_git_files {
            for file in GIT_FILES.map(|name| self.path.join(name)) {
                fs::remove_file(&file).at("remove", &file)?;
            }
        }
        Ok(self.path)
    }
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
