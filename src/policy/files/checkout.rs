//! Whose an entry of the project is. That git ignores a file often means that no other copy exists, so an entry is
//! the developer's unless a rule here says otherwise.

use std::path::{Path, PathBuf};

use super::facts::{EntryKind, ProjectFacts, Tracking};
use super::names::{self, STORES};
use super::place::{Place, from_down_to};
use super::verdict::FileCause;
use crate::policy::run::RunPolicy;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// Or new.
    MadeByRun,
    Snapshot,
    /// A tool or the build can write it again.
    Output,
    Protected(FileCause),
}

/// The table of the manual, without the options. `kind` is `None` where nothing is at the path.
pub fn standing(
    policy: &RunPolicy,
    path: &Path,
    kind: Option<EntryKind>,
    facts: &impl ProjectFacts,
) -> Standing {
    let (place, is_in_store) = place_of(policy, path, facts);
    // Before all else, because what a run once added to the developer's store belongs to that store.
    if is_in_store && !names::is_watchman_cookie(path) {
        return Standing::Protected(FileCause::Repository);
    }
    let tracking = place.tracking(path);
    if tracking == Tracking::Untracked && (kind.is_none() || facts.is_made_by_run(path)) {
        return Standing::MadeByRun;
    }
    let is_folder = kind == Some(EntryKind::Folder);
    if place.is_snapshot(path, is_folder, tracking) {
        return Standing::Snapshot;
    }
    match tracking {
        Tracking::UnreadableIndex => return Standing::Protected(FileCause::UnreadableIndex),
        // Also where it is missing: the developer has deleted it.
        Tracking::Listed | Tracking::HoldsListed => return Standing::Protected(FileCause::Tracked),
        Tracking::Untracked => {}
    }
    if place.tool_output_around(path, is_folder).is_some() {
        return Standing::Output;
    }
    if !is_folder && names::is_env_file(path) {
        return Standing::Protected(FileCause::EnvFile);
    }
    if !is_folder && names::is_database(place.relative(path)) {
        return Standing::Protected(FileCause::Database);
    }
    let Some(ignored) = place.outermost_ignored(path, is_folder) else {
        return Standing::Protected(FileCause::Untracked);
    };
    let output = place.build_output_around(ignored, path, is_folder);
    if output.is_some() || (is_folder && place.is_emptied_way_to_output(ignored, path)) {
        return Standing::Output;
    }
    Standing::Protected(FileCause::Ignored)
}

/// The ignored entry that is the path or holds it, or the folder of which git ignores every entry. The path may be
/// tracked all the same.
pub fn outermost_ignored<'a>(
    policy: &RunPolicy,
    path: &'a Path,
    is_folder: bool,
    facts: &impl ProjectFacts,
) -> Option<&'a Path> {
    let (place, _) = place_of(policy, path, facts);
    let ignored = place.outermost_ignored(path, is_folder)?;
    Some(place.ignored_whole(ignored))
}

/// Walks down to the path, and says too whether it lies in a store of the developer's.
fn place_of<'a, Facts: ProjectFacts>(
    policy: &'a RunPolicy,
    path: &'a Path,
    facts: &'a Facts,
) -> (Place<'a, Facts>, bool) {
    let mut place = Place::at_top(policy, facts);
    for folder in from_down_to(&policy.project, path) {
        if folder == policy.package {
            place.enter_package(folder);
        }
        if folder == path {
            break;
        }
        for name in STORES {
            let store = folder.join(name);
            let holds_path = path.starts_with(&store);
            if (holds_path || facts.exists(&store)) && is_developers(&place, &store, folder) {
                if holds_path {
                    return (place, true);
                }
                place.enter_checkout(folder, name == ".git");
            }
        }
    }
    (place, false)
}

/// Any other checkout was made by a run, or is a leftover of the tests. Its own name says nothing.
fn is_developers(place: &Place<impl ProjectFacts>, store: &Path, checkout: &Path) -> bool {
    let facts = place.facts;
    let is_submodule = checkout != place.top
        && matches!(
            place.tracking(checkout),
            Tracking::Listed | Tracking::UnreadableIndex
        );
    if is_submodule {
        return true;
    }
    if !facts.exists(store) || facts.is_made_by_run(store) {
        return false;
    }
    if place.policy.package.starts_with(checkout) {
        return true;
    }
    let Some(scratch) = scratch_folder_above(place, store, checkout) else {
        return true;
    };
    // A worktree of a repository that is itself a leftover is one too.
    let main = facts.main_store(checkout);
    main.is_some_and(|main| !main.starts_with(scratch))
}

/// An output, or an ignored folder that `write` names. A clone from another machine may be the developer's work,
/// which they did not have in mind when they named the folder.
fn scratch_folder_above(
    place: &Place<impl ProjectFacts>,
    store: &Path,
    checkout: &Path,
) -> Option<PathBuf> {
    let above = checkout.parent()?;
    if let Some(output) = place.tool_output_around(above, true) {
        return Some(output);
    }
    let ignored = place.outermost_ignored(checkout, true)?;
    if ignored != checkout
        && let Some(output) = place.build_output_around(ignored, above, true)
    {
        return Some(output);
    }
    let is_named = |folder: &&Path| place.policy.writable.iter().any(|it| it.names(folder));
    let mut folders = from_down_to(place.ignored_whole(ignored), above).into_iter();
    let named = folders.find(is_named)?;
    (!place.facts.may_have_remote(store)).then(|| named.to_owned())
}
