//! The guard's rule for files, asked in advance: would it let the run take this entry away?

use std::path::Path;

use crate::base::path_glob::PathGlob;
use crate::facts::env_files::is_env_file;
use crate::facts::git::Worktree;
use crate::launch::ProjectFiles;
use crate::policy::files::{Permission, ProjectFacts, Standing, is_database};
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

/// What is protected in a folder in which git tracks nothing, apart from other checkouts.
#[derive(Clone, Copy, PartialEq)]
pub enum Contents {
    /// It is a tool's output, such as `node_modules`.
    Nothing,
    /// At most env files, databases, and what `read` or `hide` names, as in `dist`.
    Exceptions,
    Anything,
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

    /// Asking about each file of an output would take longer than most suites, so this asks about two made-up ones.
    pub fn contents(&self, folder: &Path) -> Contents {
        let status_of = |name| self.status(&folder.join(name), false);
        if self.status(folder, true).needs_copy() || status_of("any file").needs_copy() {
            Contents::Anything
        } else if status_of(".env") == Status::Output {
            let may_be_named = self
                .protecting_globs()
                .any(|glob| reaches_into(glob, folder));
            if may_be_named {
                Contents::Exceptions
            } else {
                Contents::Nothing
            }
        } else if self.has_unpublished_files(folder) {
            Contents::Anything
        } else {
            Contents::Exceptions
        }
    }

    /// Whether a file in a folder with `Contents::Exceptions` may be one.
    pub fn may_be_exception(&self, file: &Path) -> bool {
        let name = Path::new(file.file_name().unwrap_or_default());
        is_env_file(name)
            || is_database(name)
            || self.protecting_globs().any(|glob| glob.covers(file))
    }

    fn protecting_globs(&self) -> impl Iterator<Item = &PathGlob> {
        self.policy.hidden.iter().chain(&self.policy.read_only)
    }

    /// Where `files` in a `package.json` makes a folder an output, a `!` can take any file out of it.
    fn has_unpublished_files(&self, folder: &Path) -> bool {
        let above = folder.ancestors().skip(1);
        above
            .take_while(|it| it.starts_with(&self.policy.project))
            .flat_map(|package| self.project.published(package))
            .any(|line| line.starts_with('!'))
    }
}

/// Whether it can name something below the folder.
fn reaches_into(glob: &PathGlob, folder: &Path) -> bool {
    let is_deeper = glob.path.iter().count() > folder.iter().count()
        || glob.path.to_string_lossy().contains("**");
    glob.base.starts_with(folder) || (is_deeper && folder.starts_with(&glob.base))
}
