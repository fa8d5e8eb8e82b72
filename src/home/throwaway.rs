//! The home of one floor.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::folder::Folder;
use super::run::Run;
use super::skeleton::{self, Skeleton};
use super::{files, janitor};
use crate::base::error::Result;
use crate::policy::Places;

/// One for the next test, and one that is being built meanwhile.
const MOST_SPARES: usize = 2;

pub struct Home {
    folder: Folder,
    has_git_files: bool,
}

impl Home {
    /// With the XDG folders and, if asked, git's two files.
    pub fn furnished(temporary_directory: &Path, with_git_files: bool) -> Result<Self> {
        Run::within(temporary_directory, |run| {
            let skeleton = match take_spare(run, with_git_files) {
                Some(spare) => spare,
                None => Skeleton::build(run.fresh_path("home"), with_git_files)?,
            };
            Ok(Self {
                folder: Folder::own(run, skeleton.path),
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
        &self.folder.run.temporary_directory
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
        build_spare_later(Arc::clone(&self.folder.run), self.has_git_files);
        self.folder.close()
    }
}

fn take_spare(run: &Arc<Run>, with_git_files: bool) -> Option<Skeleton> {
    loop {
        let spare = run.spares().pop()?;
        if spare.has_git_files == with_git_files && spare.path.exists() {
            return Some(spare);
        }
        let _ = run.discard(&spare.path);
    }
}

fn build_spare_later(run: Arc<Run>, with_git_files: bool) {
    // A file with one test would pay for a home that it never uses.
    static HAS_DISCARDED: AtomicBool = AtomicBool::new(false);
    if cfg!(unix) && HAS_DISCARDED.swap(true, Ordering::Relaxed) {
        janitor::later(move || {
            let is_needed = run.spares().len() < MOST_SPARES;
            if is_needed && let Ok(spare) = Skeleton::build(run.fresh_path("home"), with_git_files)
            {
                run.spares().push(spare);
            }
        });
    }
}
