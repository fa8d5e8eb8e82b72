//! Whose an entry of the project is. That git ignores a file often means that no other copy exists, so an entry is
//! the developer's unless a rule here says otherwise.

use std::path::Path;

use globset::GlobBuilder;

use super::names::{self, STORES};
use super::{Cause, Kind, ProjectFacts, Tracking};
use crate::base::path_glob::has_wildcard;
use crate::policy::run::RunPolicy;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// New, or made by a guarded run.
    Runs,
    Snapshot,
    /// A tool or the build can write it again.
    Output,
    Protected(Cause),
}

/// The table of the manual, without the options. `kind` is `None` where nothing is at the path.
pub fn standing(
    policy: &RunPolicy,
    path: &Path,
    kind: Option<Kind>,
    facts: &impl ProjectFacts,
) -> Standing {
    let place = Place::of(policy, path, facts);
    // Before all else, because what a run once added to the developer's store belongs to that store.
    if place.is_in_store {
        return Standing::Protected(Cause::Repository);
    }
    let tracking = place.tracking(path);
    if kind.is_some() && tracking == Tracking::Untracked && facts.is_runs(path) {
        return Standing::Runs;
    }
    if place.is_snapshot(path) && (kind.is_some() || tracking != Tracking::Untracked) {
        return Standing::Snapshot;
    }
    let kind = match (tracking, kind) {
        (Tracking::UnreadableIndex, _) => return Standing::Protected(Cause::UnreadableIndex),
        // Also where it is missing: the developer has deleted it.
        (Tracking::Listed | Tracking::HoldsListed, _) => {
            return Standing::Protected(Cause::Tracked);
        }
        (Tracking::Untracked, None) => return Standing::Runs,
        (Tracking::Untracked, Some(kind)) => kind,
    };
    let is_folder = kind == Kind::Folder;
    if place.tool_output_around(path, is_folder).is_some() {
        return Standing::Output;
    }
    if !is_folder && names::is_env_file(path) {
        return Standing::Protected(Cause::EnvFile);
    }
    if !is_folder && names::is_database(place.relative(path)) {
        return Standing::Protected(Cause::Database);
    }
    match place.outermost_ignored(path, is_folder) {
        Some(ignored) if place.is_build_output(ignored, path, is_folder) => Standing::Output,
        Some(_) => Standing::Protected(Cause::Ignored),
        None => Standing::Protected(Cause::Untracked),
    }
}

/// The ignored entry that is the path or holds it. The path may be tracked all the same.
pub fn outermost_ignored<'a>(
    policy: &RunPolicy,
    path: &'a Path,
    is_folder: bool,
    facts: &impl ProjectFacts,
) -> Option<&'a Path> {
    Place::of(policy, path, facts).outermost_ignored(path, is_folder)
}

pub(super) fn is_in_index(policy: &RunPolicy, path: &Path, facts: &impl ProjectFacts) -> bool {
    Place::of(policy, path, facts).tracking(path) == Tracking::Listed
}

/// The checkouts around a path.
struct Place<'a, Facts> {
    facts: &'a Facts,
    /// The innermost checkout of the developer's, or the run's package. No name at or above it makes an output.
    top: &'a Path,
    /// The folder from which `.gitignore` files count: no pattern of an outer checkout reaches into an inner one.
    ignores_from: &'a Path,
    /// The developer's git checkouts, from the outermost.
    checkouts: Vec<&'a Path>,
    is_in_store: bool,
}

impl<'a, Facts: ProjectFacts> Place<'a, Facts> {
    fn of(policy: &'a RunPolicy, path: &'a Path, facts: &'a Facts) -> Self {
        let mut place = Self {
            facts,
            top: &policy.project,
            ignores_from: &policy.project,
            checkouts: Vec::new(),
            is_in_store: false,
        };
        for folder in from_down_to(&policy.project, path) {
            if folder == policy.package {
                if place.outermost_ignored(folder, true).is_some() {
                    place.ignores_from = folder;
                }
                place.top = folder;
            }
            if folder == path {
                break;
            }
            for name in STORES {
                let store = folder.join(name);
                let holds_path = path.starts_with(&store);
                if !(holds_path || facts.exists(&store))
                    || !place.is_developers(&store, folder, &policy.package)
                {
                    continue;
                }
                place.is_in_store = holds_path;
                if holds_path {
                    return place;
                }
                if name == ".git" {
                    place.checkouts.push(folder);
                }
                (place.top, place.ignores_from) = (folder, folder);
            }
        }
        place
    }

    /// Any other checkout was made by a run, or is a leftover of the tests. Its own name says nothing.
    fn is_developers(&self, store: &Path, checkout: &Path, package: &Path) -> bool {
        let is_submodule = checkout != self.top
            && matches!(
                self.tracking(checkout),
                Tracking::Listed | Tracking::UnreadableIndex
            );
        if is_submodule {
            return true;
        }
        if !self.facts.exists(store) || self.facts.is_runs(store) {
            return false;
        }
        let above = checkout.parent().filter(|_| !package.starts_with(checkout));
        match above.and_then(|above| self.output_around(above)) {
            // A worktree of a repository that is itself a leftover is one too.
            Some(output) => self
                .facts
                .main_store(checkout)
                .is_some_and(|main| !main.starts_with(output)),
            None => true,
        }
    }

    fn tracking(&self, path: &Path) -> Tracking {
        let mut answers = self
            .checkouts
            .iter()
            .map(|checkout| self.facts.tracking(checkout, path));
        answers
            .find(|it| *it != Tracking::Untracked)
            .unwrap_or(Tracking::Untracked)
    }

    fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(self.top).unwrap_or(Path::new(""))
    }

    /// The entries on the way to the path, below the top and from the outermost.
    fn entries_to<'p>(&self, path: &'p Path) -> impl Iterator<Item = &'p Path> + use<'p, Facts> {
        from_down_to(self.top, path).into_iter().skip(1)
    }

    fn is_snapshot(&self, path: &Path) -> bool {
        let is_there = |snapshot: &Path| {
            self.facts.exists(snapshot) || self.tracking(snapshot) == Tracking::Listed
        };
        names::is_snapshot(self.relative(path))
            || names::snapshot_described_by(path).is_some_and(|it| is_there(&it))
    }

    fn output_around<'p>(&self, folder: &'p Path) -> Option<&'p Path> {
        self.tool_output_around(folder, true).or_else(|| {
            let ignored = self.outermost_ignored(folder, true)?;
            self.is_build_output(ignored, folder, true)
                .then_some(ignored)
        })
    }

    /// A folder named `coverage` can be source code. It is where git tracks something in it, and it may be where it
    /// is neither ignored nor beside a `package.json`.
    fn tool_output_around<'p>(&self, path: &'p Path, is_folder: bool) -> Option<&'p Path> {
        // `coverage/*` ignores what it holds, and not the folder itself.
        let is_where_tools_write = |entry: &Path| {
            let is_ignored = |ignored: &Path| ignored == entry || ignored.parent() == Some(entry);
            entry.parent().is_some_and(|folder| self.is_package(folder))
                || self
                    .outermost_ignored(path, is_folder)
                    .is_some_and(is_ignored)
        };
        self.entries_to(path).find(|entry| {
            names::is_tool_output(self.relative(entry))
                && (!names::is_plain_word(entry) || is_where_tools_write(entry))
                && self.tracking(entry) == Tracking::Untracked
        })
    }

    /// Only the outermost ignored entry is judged, so `uploads/tmp/a` is safe.
    fn is_build_output(&self, ignored: &Path, path: &Path, is_folder: bool) -> bool {
        names::is_build_output(self.relative(ignored), is_folder || ignored != path)
            || self.is_published(ignored, path, is_folder)
    }

    /// What npm publishes and git ignores is built.
    fn is_published(&self, ignored: &Path, path: &Path, is_folder: bool) -> bool {
        let mut above = ignored
            .ancestors()
            .skip(1)
            .take_while(|it| it.starts_with(self.top));
        let Some(package) = above.find(|folder| self.is_package(folder)) else {
            return false;
        };
        let relative = |path| Path::strip_prefix(path, package).unwrap_or(path);
        let mut is_published = false;
        for line in self.facts.published(package) {
            match line.strip_prefix('!') {
                Some(pattern) => {
                    is_published &= !covers(pattern, relative(path))
                        && !covers(&format!("**/{pattern}"), relative(path))
                }
                None => {
                    is_published |= publishes(&line, relative(ignored), relative(path), is_folder)
                }
            }
        }
        is_published
    }

    fn is_package(&self, folder: &Path) -> bool {
        let manifest = folder.join("package.json");
        self.facts.exists(&manifest) && !self.facts.is_runs(&manifest)
    }

    fn outermost_ignored<'p>(&self, path: &'p Path, is_folder: bool) -> Option<&'p Path> {
        self.entries_to(path)
            .find(|entry| self.is_ignored(entry, is_folder || *entry != path))
    }

    /// The innermost `.gitignore` with a matching line decides. One that does not count can still bring a file back.
    fn is_ignored(&self, entry: &Path, is_folder: bool) -> bool {
        let mut above = entry
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(self.ignores_from));
        let rule_in = |folder| {
            let ignores = self.facts.ignore_rule(folder, entry, is_folder)?;
            (!ignores || self.ignore_file_counts(folder)).then_some(ignores)
        };
        above.find_map(rule_in).unwrap_or(false)
    }

    /// One that a run made or changed never does. The record of earlier runs can be lost, so in a git checkout an
    /// untracked one counts only at the top of a checkout or of a package.
    fn ignore_file_counts(&self, folder: &Path) -> bool {
        let file = folder.join(".gitignore");
        let is_projects = self.checkouts.is_empty()
            || folder == self.ignores_from
            || self.is_package(folder)
            || self.tracking(&file) == Tracking::Listed;
        is_projects && !self.facts.is_runs(&file)
    }
}

/// Both included. Empty unless the path lies in `top`.
fn from_down_to<'a>(top: &Path, path: &'a Path) -> Vec<&'a Path> {
    let mut entries: Vec<_> = path
        .ancestors()
        .take_while(|it| it.starts_with(top))
        .collect();
    entries.reverse();
    entries
}

/// Whether one line of `files` covers the ignored entry, or reaches into it and covers the path there.
fn publishes(pattern: &str, ignored: &Path, path: &Path, is_folder: bool) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_matches('/');
    let is_bare = pattern.chars().all(|letter| "*/.".contains(letter));
    let reaches_in = Path::new(pattern).starts_with(ignored);
    !is_bare && (covers(pattern, ignored) || (reaches_in && (is_folder || covers(pattern, path))))
}

fn covers(pattern: &str, path: &Path) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_matches('/');
    // Most lines are plain names, and compiling a glob takes longer than the rest of a decision.
    if !has_wildcard(pattern) && !pattern.contains('\\') {
        return !pattern.is_empty() && path.starts_with(pattern);
    }
    let Ok(glob) = GlobBuilder::new(pattern).literal_separator(true).build() else {
        return false;
    };
    let matcher = glob.compile_matcher();
    path.ancestors().any(|start| matcher.is_match(start))
}
