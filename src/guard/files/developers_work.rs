//! Which entries of the project are the developer's work.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{CreatedFiles, entry_at};
use crate::facts::git::Worktree;
use crate::policy::files::Cause;
use crate::policy::files::{
    is_disposable, is_precious, is_snapshot, output_around, snapshot_beside,
};

pub struct ProjectFiles {
    root: PathBuf,
    worktree: Worktree,
    made: Arc<CreatedFiles>,
}

impl ProjectFiles {
    pub fn new(root: &Path, made: &Arc<CreatedFiles>) -> Self {
        let counts = {
            let (root, made) = (root.to_owned(), Arc::clone(made));
            move |entry: &Path| is_developers(entry, &root, &made)
        };
        Self {
            root: root.to_owned(),
            worktree: Worktree::trusting(root, counts),
            made: Arc::clone(made),
        }
    }

    /// Why an entry may not be changed or, without `found`, made. The order of the questions is their precedence.
    pub fn objection(&self, path: &Path, found: Option<&Metadata>) -> Option<Cause> {
        let relative = path.strip_prefix(&self.root).unwrap_or(path);
        if is_snapshot(relative) || self.describes_snapshot(path) {
            return None;
        }
        // Also where it is missing: the developer has deleted it.
        if path == self.root || self.is_tracked(path) {
            return Some(Cause::Tracked);
        }
        let found = found?;
        // A folder named `coverage` in which git tracks something is source code.
        let is_output =
            output_around(relative).is_some_and(|it| !self.is_tracked(&self.root.join(it)));
        if is_output || self.made.has(path, found) {
            return None;
        }
        if !found.is_dir() && is_precious(relative) {
            return Some(Cause::EnvFile);
        }
        (!self.worktree.is_ignored(path, found.is_dir())).then_some(Cause::Untracked)
    }

    /// Whether the path is, or lies in, a `.git` of the developer's, in the project or elsewhere.
    pub fn is_in_repository(&self, path: &Path) -> bool {
        let is_submodule = |dot_git: &Path| {
            dot_git
                .parent()
                .is_some_and(|it| self.worktree.is_submodule(it))
        };
        let mut dot_gits = path.ancestors().filter(|entry| entry.ends_with(".git"));
        dot_gits.any(|entry| is_developers(entry, &self.root, &self.made) || is_submodule(entry))
    }

    fn describes_snapshot(&self, path: &Path) -> bool {
        snapshot_beside(path)
            .is_some_and(|it| it.is_file() || self.worktree.is_tracked(&it).unwrap_or(false))
    }

    /// An index that cannot be read may list anything.
    fn is_tracked(&self, path: &Path) -> bool {
        self.worktree.is_tracked(path).unwrap_or(true)
    }
}

/// Whether a `.git` or a `.gitignore` exists, and comes neither from this run nor from an earlier one's tests.
fn is_developers(entry: &Path, root: &Path, made: &CreatedFiles) -> bool {
    let checkout = entry
        .parent()
        .and_then(|folder| folder.strip_prefix(root).ok());
    let is_leftover = entry.ends_with(".git") && checkout.is_some_and(is_disposable);
    !is_leftover && entry_at(entry).is_ok_and(|found| !made.has(entry, &found))
}
