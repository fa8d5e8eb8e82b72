//! The home of one floor.

use std::path::{Path, PathBuf};

use super::folder::Folder;
use super::skeleton::{self, Skeleton};
use super::{files, registry, spares};
use crate::base::error::Result;
use crate::policy::Places;

pub struct Home {
    folder: Folder,
    has_git_files: bool,
}

impl Home {
    /// With the XDG folders and, if asked, git's two files.
    pub fn furnished(temporary_directory: &Path, with_git_files: bool) -> Result<Self> {
        registry::within(temporary_directory, |run| {
            let spare = spares::take(run, with_git_files);
            let path = match spare.map(|spare| spare.fit(with_git_files)) {
                Some(Ok(path)) => path,
                _ => Skeleton::build(run.fresh_path("home")?, with_git_files)?.path,
            };
            Ok(Self {
                folder: Folder::own(run, path),
                has_git_files: with_git_files,
            })
        })
    }

    /// Leaves it on the disk for good. This changes its path.
    pub fn keep(&mut self) -> Result<()> {
        self.folder.keep()
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn temporary_directory(&self) -> &Path {
        &self.folder.run().temporary_directory
    }

    /// What a plan needs to know of this home.
    pub fn places(&self) -> Places {
        Places::at(self.path(), self.temporary_directory())
    }

    pub fn add_git_files(&mut self) -> Result<()> {
        if !self.has_git_files {
            skeleton::add_git_files(self.path())?;
            self.has_git_files = true;
        }
        Ok(())
    }

    pub fn write(&self, files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
        files::write_into(self.path(), files)
    }

    /// Takes the home away from its path.
    pub fn close(self) -> Result<()> {
        self.folder.close()
    }
}
