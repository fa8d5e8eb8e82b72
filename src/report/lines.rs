//! Groups the blocks of each test by folder, so that one line and one setting cover many files.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::Cause;
use super::folders::{Folders, Walk};
use super::log::LogEntry;
use crate::policy::files::{self, FileCause, store_around};
use crate::policy::run::SHARED_FOLDERS;

/// Blocks with the same test, program, action and cause.
pub struct Line<'a> {
    /// The first of them.
    pub entry: &'a LogEntry,
    /// Its target, or the folder that holds all their targets.
    pub place: PathBuf,
    pub targets: usize,
    pub attempts: u64,
}

/// In the order of their first blocks.
pub fn group<'a>(blocks: &[&'a (LogEntry, u64)], folders: &Folders) -> Vec<Line<'a>> {
    let mut groups: HashMap<_, Vec<usize>> = HashMap::new();
    for (position, (entry, _)) in blocks.iter().enumerate() {
        let who = (&entry.label, &entry.program);
        let what = (entry.blocked.action, entry.blocked.cause);
        let key = (who, what, area_of(entry, folders));
        groups.entry(key).or_default().push(position);
    }
    let mut lines = BTreeMap::new();
    for ((_, (_, cause), area), positions) in groups {
        let targets: Vec<_> = positions
            .into_iter()
            .map(|position| (position, blocks[position].0.blocked.path()))
            .collect();
        let parts = match cause {
            Cause::File(FileCause::Tracked) if area == folders.policy.project => {
                split_into_restorable(targets, folders)
            }
            Cause::File(FileCause::Ignored) => vec![(area, targets)],
            _ => vec![(common_start(&targets), targets)],
        };
        for (place, targets) in parts {
            let first = targets[0].0;
            let line = Line {
                entry: &blocks[first].0,
                place: place.to_owned(),
                targets: targets.len(),
                attempts: targets
                    .iter()
                    .map(|(position, _)| blocks[*position].1)
                    .sum(),
            };
            lines.insert(first, line);
        }
    }
    lines.into_values().collect()
}

/// Only blocks in the same area can share a line.
fn area_of<'a>(entry: &'a LogEntry, folders: &'a Folders) -> &'a Path {
    let path = entry.blocked.path();
    let Folders {
        worktree, policy, ..
    } = folders;
    let relative = path.strip_prefix(&policy.project).unwrap_or(path);
    let area = match entry.blocked.cause {
        Cause::File(FileCause::Tracked) if by_name(relative).is_none() => Some(&*policy.project),
        Cause::File(FileCause::Ignored) => folders.files().outermost_ignored(path, path.is_dir()),
        Cause::File(FileCause::Untracked) => {
            let is_untracked = |entry: &&Path| {
                !folders.policy.package.starts_with(entry)
                    && !worktree.is_tracked(entry).unwrap_or(true)
            };
            path.ancestors().take_while(is_untracked).last()
        }
        Cause::File(FileCause::Repository) => store_around(path),
        Cause::File(FileCause::Outside) => {
            let is_shared = |folder: &Path| SHARED_FOLDERS.iter().any(|it| folder == Path::new(it));
            let leftover = path
                .ancestors()
                .find(|it| it.parent().is_some_and(is_shared));
            leftover.filter(|it| !policy.project.starts_with(it) && !policy.has_home_in(it))
        }
        Cause::File(FileCause::Reinstall) => path.parent(),
        _ => None,
    };
    area.unwrap_or(path)
}

/// An env file or a database gets the same advice wherever it lies, since `write` of a folder leaves it closed.
pub fn by_name(relative: &Path) -> Option<FileCause> {
    if files::is_env_file(relative) {
        return Some(FileCause::EnvFile);
    }
    files::is_database(relative).then_some(FileCause::Database)
}

/// Each target comes with its position among the blocks. There is at least one.
type Targets<'a> = Vec<(usize, &'a Path)>;

/// The deepest folder that holds all the targets, if `write` may name it. If not, the same for each of its entries.
fn split_into_restorable<'a>(
    targets: Targets<'a>,
    folders: &Folders,
) -> Vec<(&'a Path, Targets<'a>)> {
    let common = common_start(&targets);
    let folder = match common.parent() {
        Some(parent) if !common.is_dir() => parent,
        _ => common,
    };
    if may_be_opened(folder, folders) {
        return vec![(folder, targets)];
    }
    if targets.len() == 1 {
        return vec![(common, targets)];
    }
    let depth = common.iter().count();
    let mut by_name: HashMap<Option<&OsStr>, Targets> = HashMap::new();
    for target in targets {
        let name = target.1.iter().nth(depth);
        by_name.entry(name).or_default().push(target);
    }
    let parts = by_name.into_values();
    parts
        .flat_map(|part| split_into_restorable(part, folders))
        .collect()
}

/// Whether the report may offer `write` for a place in the project.
pub fn may_be_opened(place: &Path, folders: &Folders) -> bool {
    !folders.policy.package.starts_with(place)
        && folders.walk_once(Walk::CanRestore, place, || {
            folders.worktree.can_restore(place)
        })
}

fn common_start<'a>(targets: &Targets<'a>) -> &'a Path {
    let first = targets[0].1;
    let holds_all = |start: &&Path| targets.iter().all(|(_, path)| path.starts_with(start));
    first.ancestors().find(holds_all).unwrap_or(first)
}
