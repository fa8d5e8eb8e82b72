//! The machine's own folders.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// The entries of a folder that are links to folders, as a home on another disk is.
pub fn linked_folders(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()))
        .map(|entry| entry.path())
        .filter(|link| link.is_dir())
        .collect()
}

/// The topmost entries below a folder that only their owner or group may read.
pub fn closed_to_others(folder: &Path) -> Vec<PathBuf> {
    let mut closed = Vec::new();
    let is_open = |entry: &walkdir::DirEntry| {
        if entry.path_is_symlink() {
            return true;
        }
        let needed = if entry.file_type().is_dir() { 1 } else { 4 };
        let is_open = fs::metadata(entry.path()).is_ok_and(|it| mode(&it) & needed != 0);
        if !is_open {
            closed.push(entry.path().to_owned());
        }
        is_open
    };
    let walk = WalkDir::new(folder).into_iter().filter_entry(is_open);
    // What this user cannot list may still be opened by name.
    let unlisted: Vec<_> = walk
        .filter_map(|entry| Some(entry.err()?.path()?.to_owned()))
        .collect();
    closed.extend(unlisted);
    closed
}

#[cfg(unix)]
pub(super) fn mode(found: &Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::mode(found)
}

/// Windows has no modes.
#[cfg(windows)]
pub(super) fn mode(_found: &Metadata) -> u32 {
    0o777
}
