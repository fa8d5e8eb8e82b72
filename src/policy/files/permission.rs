//! Whether an entry may be changed at all: the options, then the table of the checkout, then the rest of the disk.

use std::path::Path;

use super::checkout::{self, Standing};
use super::facts::{EntryKind, ProjectFacts};
use super::names::{self, is_database, is_env_file};
use super::verdict::FileCause;
use crate::base::path_glob::PathGlob;
use crate::policy::run::{Access, RunPolicy};

/// Why an entry may be changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Permission {
    /// It lies in the run's own folders or in a preserved cache, where nothing is recorded.
    Free,
    /// Or new.
    MadeByRun,
    Output,
    /// It is the developer's: a snapshot, or named with `write`.
    Lent,
}

/// Why an entry may or may not be changed or, without `kind`, made. The first rule that fits decides.
pub fn permission(
    policy: &RunPolicy,
    path: &Path,
    kind: Option<EntryKind>,
    facts: &impl ProjectFacts,
) -> Result<Permission, FileCause> {
    let rule = policy.explain(path);
    if policy.hides(path) {
        return Err(FileCause::Hidden);
    }
    if rule.access == Access::Write {
        return Ok(Permission::Free);
    }
    let write = deepest_write(policy, path);
    let reads = policy.read_only.iter();
    let read = reads.filter_map(|glob| glob.depth_covering(path)).max();
    if read.is_some() && read >= write {
        return Err(FileCause::ReadOnly);
    }

    let is_made_by_run = || kind.is_none() || facts.is_made_by_run(path);
    let standing = match rule.access {
        _ if path.starts_with(&policy.project) => checkout::standing(policy, path, kind, facts),
        Access::Repository => Standing::Protected(FileCause::Repository),
        // The project's `node_modules` is a symlink to here.
        Access::Project if path != rule.path => Standing::Output,
        _ if is_in_store_outside(path, facts) => Standing::Protected(FileCause::Repository),
        _ if may_make_entries_at(policy, path) && is_made_by_run() => Standing::MadeByRun,
        _ => Standing::Protected(FileCause::Outside),
    };
    match standing {
        Standing::MadeByRun => Ok(Permission::MadeByRun),
        Standing::Output => Ok(Permission::Output),
        Standing::Snapshot => Ok(Permission::Lent),
        Standing::Protected(cause)
            if write.is_none() || !write_opens(policy, path, kind, cause) =>
        {
            Err(cause)
        }
        Standing::Protected(FileCause::Outside) if is_made_by_run() => Ok(Permission::MadeByRun),
        Standing::Protected(_) => Ok(Permission::Lent),
    }
}

/// A folder above something private does not open it. A database opens the files that SQLite keeps beside it.
fn writes_covering<'a>(
    policy: &'a RunPolicy,
    path: &'a Path,
) -> impl Iterator<Item = &'a PathGlob> {
    let is_private = policy.explain(path).access.is_private();
    let covers =
        move |glob: &&PathGlob| glob.covers(path) || glob.names(&names::main_file_of(path));
    policy
        .writable
        .iter()
        .filter(move |_| !is_private)
        .filter(covers)
}

pub fn deepest_write(policy: &RunPolicy, path: &Path) -> Option<usize> {
    let depth = |glob: &PathGlob| glob.depth_covering(path).unwrap_or(path.iter().count());
    writes_covering(policy, path).map(depth).max()
}

/// `write` opens a store, an env file or a protected database only by its name.
fn write_opens(policy: &RunPolicy, path: &Path, kind: Option<EntryKind>, cause: FileCause) -> bool {
    let mut globs = writes_covering(policy, path);
    let is_file = kind.is_some_and(|it| it != EntryKind::Folder);
    match path.strip_prefix(&policy.project) {
        _ if cause == FileCause::Repository => {
            globs.any(|glob| names::store_around(&glob.path).is_some())
        }
        Ok(_) if is_file && is_env_file(path) => {
            globs.any(|glob| is_env_file(&glob.path) && glob.names(path))
        }
        Ok(relative) if is_file && is_database(relative) => globs.any(|glob| {
            names::is_database_name(&glob.path) && glob.names(&names::main_file_of(path))
        }),
        _ => true,
    }
}

/// In `/tmp` and its like, and on the way to what `write` names.
pub fn may_make_entries_at(policy: &RunPolicy, path: &Path) -> bool {
    let mut writable = policy.writable.iter();
    is_in_shared_folder(policy, path) || writable.any(|glob| glob.path.starts_with(path))
}

pub fn is_in_shared_folder(policy: &RunPolicy, path: &Path) -> bool {
    let mut folders = policy.shared_folders.iter();
    policy.explain(path).access == Access::Unlisted
        && folders.any(|folder| path != folder && path.starts_with(folder))
}

fn is_in_store_outside(path: &Path, facts: &impl ProjectFacts) -> bool {
    let mut stores = path.ancestors().filter(|entry| names::is_store(entry));
    stores.any(|store| facts.exists(store) && !facts.is_made_by_run(store))
}
