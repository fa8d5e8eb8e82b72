//! What the run did to its copy of the project.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::copy::Copied;
use super::outputs::Outputs;
use super::scratch::{ScratchRoot, stays_in_place};
use crate::base::identity::FileVersion;
use crate::base::paths::take_apart;
use crate::base::throwaway::is_throwaway;
use crate::launch::likeness::is_like_copy;

pub enum FileChange {
    /// With the path of the copy.
    File(PathBuf),
    Link,
    NewFolder,
    Removed,
    Unreadable(io::Error),
}

#[derive(Default)]
pub struct Changes {
    /// By real path.
    pub all: BTreeMap<PathBuf, FileChange>,
    /// The real path of everything that the run left, changed or not.
    pub present: HashSet<PathBuf>,
}

impl Changes {
    pub fn find(scratch: &ScratchRoot, outputs: &Outputs) -> Self {
        let project = &outputs.project;
        let mut changes = Self::default();
        // The contents of these are unknown, which is not the same as removed.
        let mut unseen = changes.compare(&scratch.outside(project), project, scratch, outputs);
        for overlay in &scratch.overlays {
            if changes.present.contains(&overlay.real) {
                unseen.extend(changes.compare(&overlay.upper, &overlay.real, scratch, outputs));
            }
        }
        for path in scratch.copier.copied.keys() {
            let is_gone = path.starts_with(project)
                && !changes.present.contains(path)
                && !path.ancestors().any(|folder| unseen.contains(folder));
            if is_gone {
                changes.all.insert(path.clone(), FileChange::Removed);
            }
        }
        changes
    }

    /// Returns the entries that it did not look into.
    fn compare(
        &mut self,
        copy: &Path,
        real: &Path,
        scratch: &ScratchRoot,
        outputs: &Outputs,
    ) -> HashSet<PathBuf> {
        let real_path = |path: &Path| {
            let mut joined = real.to_owned();
            joined.extend(path.strip_prefix(copy).unwrap_or(path));
            joined
        };
        let mut unseen = HashSet::new();
        let mut walk = WalkDir::new(copy).follow_root_links(false).into_iter();
        while let Some(entry) = walk.next() {
            let (path, found) = match entry {
                Ok(entry) => (entry.path().to_owned(), entry.path().symlink_metadata()),
                Err(error) => {
                    let (path, cause) = take_apart(error);
                    (path, Err(cause))
                }
            };
            let target = real_path(&path);
            if !is_watched(&target, outputs) {
                if found.is_ok_and(|found| found.is_dir()) {
                    walk.skip_current_dir();
                }
                unseen.insert(target);
                continue;
            }
            if found.is_err() {
                unseen.insert(target.clone());
            }
            let before = scratch.copier.copied.get(&target);
            if let Some(change) = FileChange::of(path, found, before) {
                self.all.insert(target.clone(), change);
            }
            self.present.insert(target);
        }
        unseen
    }
}

impl FileChange {
    fn of(path: PathBuf, found: io::Result<fs::Metadata>, before: Option<&Copied>) -> Option<Self> {
        let found = match found {
            Ok(found) => found,
            Err(cause) => return Some(Self::Unreadable(cause)),
        };
        match before {
            Some(Copied::Folder) if found.is_dir() => None,
            Some(Copied::File { copy, .. }) if *copy == FileVersion::of(&found) => None,
            _ if found.is_dir() => Some(Self::NewFolder),
            _ if found.is_file() => Some(Self::File(path)),
            _ if found.is_symlink() => Some(Self::Link),
            // A socket or a pipe, which cannot come back.
            before => before.map(|_| Self::Removed),
        }
    }

    /// Whether it made the file differ from the real one.
    pub fn alters(&self, real: &Path) -> bool {
        match self {
            Self::File(copy) => !is_like_copy(real, copy),
            Self::Removed => !real.is_dir(),
            Self::NewFolder => false,
            Self::Link | Self::Unreadable(_) => true,
        }
    }
}

/// Git's files never come back, and dependencies only where an output lies in them.
fn is_watched(path: &Path, outputs: &Outputs) -> bool {
    let relative = path.strip_prefix(&outputs.project).unwrap_or(path);
    if relative.ends_with(".git") || is_throwaway(relative) {
        return false;
    }
    let holds_output = || outputs.bases().iter().any(|base| base.starts_with(path));
    !stays_in_place(path) || path == outputs.project || outputs.names(path) || holds_output()
}
