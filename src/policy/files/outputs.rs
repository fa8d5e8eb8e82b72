//! Which untracked entries can be made again: the manual's table of outputs, and snapshots.
//!
//! Each rule needs a tool that is known to write there, or the project's own word. Nothing counts inside an ignored
//! entry that is no output itself, since that may be anybody's data.

use std::path::{Path, PathBuf};

use super::facts::{ProjectFacts, Tracking};
use super::names;
use super::place::{Place, from_down_to};
use crate::base::path_glob::has_wildcard;
use crate::facts::tools;

impl<Facts: ProjectFacts> Place<'_, Facts> {
    /// The output of a known tool that is the path or holds it. One in which git tracks something may be source code.
    pub fn tool_output_around(&self, path: &Path, is_folder: bool) -> Option<PathBuf> {
        let output_at = |entry: &Path| {
            let folder = entry.parent()?;
            let output = if names::is_output_anywhere(entry, is_folder || entry != path) {
                entry.to_owned()
            } else {
                let rest = path.strip_prefix(folder).ok()?;
                let name = tools::outputs().find(|name| rest.starts_with(name))?;
                let is_where_tools_write = folder == self.policy.start || self.is_package(folder);
                is_where_tools_write.then(|| folder.join(name))?
            };
            let counts = self.outermost_ignored(folder, true).is_none()
                && self.tracking(&output) == Tracking::Untracked;
            counts.then_some(output)
        };
        self.entries_to(path).find_map(output_at)
    }

    /// The output of the project's own build that is the path or holds it. `ignored` is the outermost ignored entry.
    pub fn build_output_around(
        &self,
        ignored: &Path,
        path: &Path,
        is_folder: bool,
    ) -> Option<PathBuf> {
        let whole = self.ignored_whole(ignored);
        let is_built = if whole == path && !is_folder {
            names::is_built_file(path)
        } else {
            names::is_build_folder(whole) && self.is_package(whole.parent()?)
        };
        if is_built {
            return Some(whole.to_owned());
        }
        if !is_folder && names::is_log_in_folder_of_logs(path, whole) {
            return Some(path.to_owned());
        }
        let mut published = self.published_in(ignored, path).into_iter();
        published.find(|it| path.starts_with(it))
    }

    /// An ignored folder that only leads to what is published can go once it is empty.
    pub fn is_emptied_way_to_output(&self, ignored: &Path, folder: &Path) -> bool {
        let published = self.published_in(ignored, folder);
        published.iter().any(|it| it.starts_with(folder)) && self.facts.is_empty_folder(folder)
    }

    /// What npm publishes and git ignores is built. A line of `files` counts up to its first wildcard, and only if it
    /// names the ignored entry or lies in it: `config` says nothing about an ignored `config/local.json`.
    fn published_in(&self, ignored: &Path, path: &Path) -> Vec<PathBuf> {
        let mut above = from_down_to(self.top, ignored).into_iter().rev().skip(1);
        let Some(package) = above.find(|folder| self.is_package(folder)) else {
            return Vec::new();
        };
        let start_of = |line: &str| {
            let names = line.split('/').take_while(|name| !has_wildcard(name));
            names.fold(package.to_owned(), |path, name| path.join(name))
        };
        let mut published = Vec::new();
        for line in self.facts.published(package) {
            match line.strip_prefix('!') {
                Some(left_out) if has_wildcard(left_out) => {}
                Some(left_out) if path.starts_with(start_of(left_out)) => return Vec::new(),
                Some(_) => {}
                None => published.push(start_of(&line)),
            }
        }
        published.retain(|it| it.starts_with(ignored));
        published
    }

    /// Git can restore a tracked file, so there its ending is enough.
    pub fn is_snapshot(&self, path: &Path, is_folder: bool, tracking: Tracking) -> bool {
        let is_in_folder = |entry: &Path| names::is_in_snapshot_folder(self.relative(entry));
        let is_named_so = |file: &Path| match tracking {
            Tracking::Listed => names::has_snapshot_ending(file),
            _ => names::is_snapshot_of_source(file),
        };
        let describes_one = |snapshot: PathBuf| {
            is_named_so(&snapshot)
                && (self.facts.exists(&snapshot) || self.tracking(&snapshot) == Tracking::Listed)
        };
        let is_snapshot_file = !is_folder
            && (is_named_so(path) || names::snapshot_described_by(path).is_some_and(describes_one));
        if !is_snapshot_file && !is_in_folder(path) {
            return false;
        }
        match self.outermost_ignored(path, is_folder) {
            Some(ignored) if tracking != Tracking::Listed => {
                let whole = self.ignored_whole(ignored);
                whole == path || is_in_folder(whole)
            }
            _ => true,
        }
    }
}
