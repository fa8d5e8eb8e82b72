//! What the run did to its copy of the project.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use super::copy::Copied;
use super::outputs::Outputs;
use super::scratch::{ScratchRoot, stays_in_place};
use crate::base::identity::FileVersion;
use crate::base::paths::{moved, take_apart};
use crate::base::throwaway::is_throwaway;

pub enum FileChange {
    Nothing,
    File,
    Link,
    NewFolder,
    Removed,
    Unreadable(io::Error),
}

/// For each entry that the run found or left, by its real path.
pub fn find(scratch: &ScratchRoot, outputs: &Outputs) -> BTreeMap<PathBuf, FileChange> {
    let (project, copy) = (&outputs.project, scratch.outside(&outputs.project));
    let mut changes = BTreeMap::new();
    // The contents of these are unknown, which is not the same as removed.
    let mut unseen = HashSet::new();
    let mut walk = WalkDir::new(&copy).follow_root_links(false).into_iter();
    while let Some(entry) = walk.next() {
        let (path, found) = match entry.map_err(take_apart) {
            Ok(entry) => (entry.path().to_owned(), entry.path().symlink_metadata()),
            Err((path, cause)) => (path, Err(cause)),
        };
        let real = moved(&path, &copy, project).unwrap_or(project.clone());
        if !is_watched(&real, outputs) {
            if found.is_ok_and(|found| found.is_dir()) {
                walk.skip_current_dir();
            }
            unseen.insert(real);
            continue;
        }
        if found.is_err() {
            unseen.insert(real.clone());
        }
        let change = FileChange::of(found, scratch.copied.get(&real));
        changes.insert(real, change);
    }
    for path in scratch.copied.keys().filter(|it| it.starts_with(project)) {
        if !changes.contains_key(path) && !path.ancestors().any(|it| unseen.contains(it)) {
            changes.insert(path.clone(), FileChange::Removed);
        }
    }
    changes
}

impl FileChange {
    fn of(found: io::Result<fs::Metadata>, before: Option<&Copied>) -> Self {
        let found = match found {
            Ok(found) => found,
            Err(cause) => return Self::Unreadable(cause),
        };
        match before {
            Some(Copied::Folder) if found.is_dir() => Self::Nothing,
            Some(Copied::File { copy, .. }) if *copy == FileVersion::of(&found) => Self::Nothing,
            _ if found.is_dir() => Self::NewFolder,
            _ if found.is_file() => Self::File,
            _ if found.is_symlink() => Self::Link,
            // A socket or a pipe, which cannot come back.
            Some(_) => Self::Removed,
            None => Self::Nothing,
        }
    }
}

/// Git's files never come back, and dependencies only where an output lies in them.
fn is_watched(path: &Path, outputs: &Outputs) -> bool {
    let relative = path.strip_prefix(&outputs.project).unwrap_or(path);
    if relative.ends_with(".git") || is_throwaway(relative) {
        return false;
    }
    !stays_in_place(path) || path == outputs.project || outputs.reaches_into(path)
}
