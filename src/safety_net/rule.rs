//! The guard's rule for files, asked in advance: would it let the run take this entry away?

use std::path::Path;

use crate::base::path_glob::PathGlob;
use crate::facts::git::Worktree;
use crate::launch::ProjectFiles;
use crate::policy::files::{Permission, Standing};
use crate::policy::run::RunPolicy;

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Protected,
    /// Tests may update it, but only a copy holds what the developer has not committed.
    Snapshot,
    /// Named with `write`.
    Lent,
    Output,
}

impl Status {
    pub fn needs_copy(self) -> bool {
        matches!(self, Self::Protected | Self::Snapshot)
    }
}

pub struct FileRule<'a> {
    pub policy: &'a RunPolicy,
    pub worktree: &'a Worktree,
    pub project: ProjectFiles<'a>,
}

impl<'a> FileRule<'a> {
    pub fn new(policy: &'a RunPolicy, worktree: &'a Worktree) -> Self {
        let project = ProjectFiles::new(policy, worktree);
        Self {
            policy,
            worktree,
            project,
        }
    }

    pub fn status(&self, path: &Path, is_folder: bool) -> Status {
        match self.project.permission(path, is_folder) {
            Err(_) => Status::Protected,
            Ok(Permission::Lent) if self.is_snapshot(path, is_folder) => Status::Snapshot,
            Ok(Permission::Lent) => Status::Lent,
            Ok(_) => Status::Output,
        }
    }

    fn is_snapshot(&self, path: &Path, is_folder: bool) -> bool {
        !self.policy.writable.iter().any(|glob| glob.covers(path))
            && self.project.standing(path, is_folder) == Standing::Snapshot
    }

    /// Whether nothing in a folder such as `node_modules` needs a copy, apart from other checkouts. Asking about each
    /// of its files would take longer than most suites. An env file is an output only where everything is.
    pub fn holds_only_outputs(&self, folder: &Path) -> bool {
        let mut protecting = self.policy.hidden.iter().chain(&self.policy.read_only);
        self.status(&folder.join(".env"), false) == Status::Output
            && !protecting.any(|glob| reaches_into(glob, folder))
    }
}

/// Whether it can name something below the folder.
fn reaches_into(glob: &PathGlob, folder: &Path) -> bool {
    let is_deeper = glob.path.iter().count() > folder.iter().count()
        || glob.path.to_string_lossy().contains("**");
    glob.base.starts_with(folder) || (is_deeper && folder.starts_with(&glob.base))
}
