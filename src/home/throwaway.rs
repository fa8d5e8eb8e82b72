//! The home of one floor.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::folder::Folder;
use super::reuse::{ChildActivity, Stamps};
use super::run::Run;
use super::skeleton::{self, Skeleton};
use super::{files, janitor};
use crate::error::Result;

/// One for the next test, and one that is being built meanwhile.
const MOST_SPARES: usize = 2;

pub struct Home {
    folder: Folder,
    has_git_files: bool,
    /// What reuse needs to know. A home without it is never reused.
    record: Option<(Stamps, ChildActivity)>,
}

impl Home {
    /// With the XDG folders and, if asked, git's two files.
    pub fn furnished(temporary_directory: &Path, with_git_files: bool) -> Result<Self> {
        Run::within(temporary_directory, |run| {
            let skeleton = match take_spare(run, with_git_files) {
                Some(spare) => spare,
                None => Skeleton::build(run.fresh_path("home"), with_git_files)?,
            };
            let record = Some((skeleton.stamps, ChildActivity::now()));
            Ok(Self { folder: Folder::own(run, skeleton.path), has_git_files: with_git_files, record })
        })
    }

    /// Leaves it on the disk for good. This changes its path.
    pub fn keep(&mut self) -> Result<()> {
        self.record = None;
        self.folder.keep()
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn temporary_directory(&self) -> &Path {
        &self.folder.run.temporary_directory
    }

    pub fn add_git_files(&mut self) -> Result<()> {
        if !self.has_git_files {
            skeleton::add_git_files(self.path())?;
            // Stamping now would vouch for whatever the test has done so far.
            (self.has_git_files, self.record) = (true, None);
        }
        Ok(())
    }

    pub fn write(&self, files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
        files::write_into(self.path(), files)
    }

    /// Takes the home away from its path. `is_idle` says that Node has no file operation or worker under way.
    pub fn close(mut self, is_idle: bool) -> Result<()> {
        let (run, has_git_files) = (Arc::clone(&self.folder.run), self.has_git_files);
        let Some((stamps, children)) = self.record.take() else { return self.folder.close() };
        if is_idle && children.is_still_none() && run.spares().len() < MOST_SPARES {
            let path = run.fresh_path("home");
            if fs::rename(self.path(), &path).is_ok() {
                self.folder.disown();
                run.spares().push(Skeleton { path, stamps, has_git_files, is_used: true });
                return Ok(());
            }
        }
        build_spare_later(run, has_git_files);
        self.folder.close()
    }
}

fn take_spare(run: &Arc<Run>, with_git_files: bool) -> Option<Skeleton> {
    loop {
        let mut spare = run.spares().pop()?;
        // The check comes now, not at release, so that it also sees a write that was under way then.
        let is_fit = spare.has_git_files == with_git_files
            && if spare.is_used {
                spare.stamps.scrub(&spare.path, |litter| run.discard(litter).is_ok())
            } else {
                spare.path.exists()
            };
        if is_fit {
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
            if is_needed && let Ok(spare) = Skeleton::build(run.fresh_path("home"), with_git_files) {
                run.spares().push(spare);
            }
        });
    }
}
