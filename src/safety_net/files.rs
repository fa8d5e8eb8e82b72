//! A file of the project before the run, and what has become of it.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use super::changes::{Change, Old, verb_for};
use super::rule::{FileRule, Status};
use crate::base::identity::FileVersion;
use crate::facts::git::{ObjectId, holds_blob};
use crate::facts::text_files::has_inline_snapshots;
use crate::launch::likeness::is_like_copy;

pub struct NotedFile {
    path: PathBuf,
    version: FileVersion,
    permissions: Permissions,
    pub source: OldContent,
}

/// Where the old content is.
#[derive(Clone)]
pub enum OldContent {
    Copy(PathBuf),
    /// A copy that the next run may use too, unless the file changes.
    Spare(PathBuf),
    /// `store` is a place in the list of the noted ones.
    Commit {
        store: usize,
        blob: ObjectId,
    },
    Nowhere,
}

impl NotedFile {
    pub fn new(path: PathBuf, found: &Metadata, source: OldContent) -> Self {
        Self {
            path,
            version: FileVersion::of(found),
            permissions: found.permissions(),
            source,
        }
    }

    /// Returns whether the file has changed, and removes its copy if not. A spare stays.
    pub fn compare_and_discard(&self) -> bool {
        let has_changed = !self.is_as_it_was() && !is_own_output(&self.path);
        if let (OldContent::Copy(copy), false) = (&self.source, has_changed) {
            let _ = fs::remove_file(copy);
        }
        has_changed
    }

    fn is_as_it_was(&self) -> bool {
        if let Some(copy) = self.copy() {
            return is_like_copy(&self.path, copy);
        }
        let Ok(now) = self.path.symlink_metadata() else {
            return false;
        };
        let version = FileVersion::of(&now);
        let has_content = match self.source {
            OldContent::Commit { blob, .. } => {
                version == self.version || holds_blob(&self.path, &now, blob)
            }
            _ => version.has_content_of(&self.version),
        };
        has_content && now.permissions() == self.permissions
    }

    /// `None` also where somebody has removed it meanwhile.
    fn copy(&self) -> Option<&Path> {
        match &self.source {
            OldContent::Copy(copy) | OldContent::Spare(copy) if copy.symlink_metadata().is_ok() => {
                Some(copy)
            }
            _ => None,
        }
    }

    /// For a file that is not as it was. `None` where tests may change it, and nothing is lost. `commits` has
    /// each store's surviving commit.
    pub fn change(&self, rule: &FileRule, commits: &[Option<String>]) -> Option<Change> {
        let (path, now) = (&self.path, self.path.symlink_metadata());
        let status = rule.status(path, false);
        let old = match self.source {
            OldContent::Commit { .. } if matches!(status, Status::Lent | Status::Snapshot) => {
                return None;
            }
            OldContent::Commit { store, .. } => {
                commits[store].clone().map_or(Old::Lost, Old::InCommit)
            }
            _ if self.copy().is_some() => Old::Copied,
            _ => Old::Lost,
        };
        let relative = path.strip_prefix(&rule.policy.project).unwrap_or(path);
        // JetBrains' editors write their settings all the time, beside the work that they have shelved.
        if now.is_ok() && relative.iter().any(|name| name == ".idea") {
            return None;
        }
        Some(Change {
            is_snapshot_update: status == Status::Snapshot
                || now
                    .as_ref()
                    .is_ok_and(|now| self.is_update_of_inline_snapshots(now)),
            ..Change::new(relative, verb_for(&now), old)
        })
    }

    /// The guard allows this: the file was written in place, and has inline snapshots.
    fn is_update_of_inline_snapshots(&self, now: &Metadata) -> bool {
        FileVersion::of(now).id == self.version.id && has_inline_snapshots(&self.path)
    }
}

/// As after `npm test > run.txt`. On Windows a file's id is only its time of birth, so the size and time count too.
fn is_own_output(path: &Path) -> bool {
    let Ok(found) = path.symlink_metadata() else {
        return false;
    };
    let streams = [file_behind(io::stdout()), file_behind(io::stderr())];
    let mut streams = streams.into_iter().flatten();
    streams.any(|stream| FileVersion::of(&stream).has_content_of(&FileVersion::of(&found)))
}

#[cfg(unix)]
fn file_behind(stream: impl std::os::fd::AsFd) -> io::Result<Metadata> {
    File::from(stream.as_fd().try_clone_to_owned()?).metadata()
}

#[cfg(windows)]
fn file_behind(stream: impl std::os::windows::io::AsHandle) -> io::Result<Metadata> {
    File::from(stream.as_handle().try_clone_to_owned()?).metadata()
}
