//! The entries that git ignores, sorted by whether tests may change them. Nobody can tell that from their names.

use std::collections::BTreeSet;
use std::path::PathBuf;

use walkdir::{DirEntry, WalkDir};

use crate::facts::git::Worktree;
use crate::launch::ProjectFiles;
use crate::policy::files::FileCause;
use crate::policy::run::RunPolicy;

/// Each holds only outermost entries. A protected folder may hold a changeable entry.
#[derive(Default)]
pub struct Ignored {
    pub protected: BTreeSet<PathBuf>,
    pub changeable: BTreeSet<PathBuf>,
}

impl Ignored {
    pub fn of(policy: &RunPolicy) -> Self {
        let worktree = Worktree::new(&policy.project);
        let files = ProjectFiles::new(policy, &worktree);
        let mut found = Self::default();
        let may_hold_more = |entry: &DirEntry| {
            let (path, is_folder) = (entry.path(), entry.file_type().is_dir());
            let cause = files.permission(path, is_folder).err();
            if entry.file_name() == "node_modules" || cause == Some(FileCause::Repository) {
                return false;
            }
            match files.outermost_ignored(path, is_folder) {
                Some(_) if cause == Some(FileCause::Tracked) => {}
                Some(outermost) if cause.is_some() => _ = found.protected.insert(outermost.into()),
                Some(_) => _ = found.changeable.insert(path.into()),
                None => {}
            }
            !found.changeable.contains(path)
        };
        let walk = WalkDir::new(&policy.project).min_depth(1).into_iter();
        walk.filter_entry(may_hold_more).for_each(drop);
        found
    }
}
