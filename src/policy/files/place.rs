//! The checkouts, packages and ignored entries around a path of the project.

use std::path::Path;

use super::facts::{ProjectFacts, Tracking};
use crate::policy::run::RunPolicy;

/// No pattern matches this name, unless it matches every name.
const ANY_NAME: &str = "\u{1}";

pub struct Place<'a, Facts> {
    pub policy: &'a RunPolicy,
    pub facts: &'a Facts,
    /// The innermost checkout of the developer's, or the run's package. No name at or above it makes an output.
    pub top: &'a Path,
    /// The folder from which `.gitignore` files count: no pattern of an outer checkout reaches into an inner one.
    ignores_from: &'a Path,
    /// The developer's git checkouts, from the outermost.
    checkouts: Vec<&'a Path>,
}

impl<'a, Facts: ProjectFacts> Place<'a, Facts> {
    pub fn at_top(policy: &'a RunPolicy, facts: &'a Facts) -> Self {
        Self {
            policy,
            facts,
            top: &policy.project,
            ignores_from: &policy.project,
            checkouts: Vec::new(),
        }
    }

    pub fn enter_package(&mut self, package: &'a Path) {
        if self.outermost_ignored(package, true).is_some() {
            self.ignores_from = package;
        }
        self.top = package;
    }

    pub fn enter_checkout(&mut self, checkout: &'a Path, is_of_git: bool) {
        if is_of_git {
            self.checkouts.push(checkout);
        }
        (self.top, self.ignores_from) = (checkout, checkout);
    }

    pub fn tracking(&self, path: &Path) -> Tracking {
        let mut answers = self
            .checkouts
            .iter()
            .map(|checkout| self.facts.tracking(checkout, path));
        answers
            .find(|it| *it != Tracking::Untracked)
            .unwrap_or(Tracking::Untracked)
    }

    pub fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(self.top).unwrap_or(Path::new(""))
    }

    /// The entries on the way to the path, below the top and from the outermost.
    pub fn entries_to<'p>(
        &self,
        path: &'p Path,
    ) -> impl Iterator<Item = &'p Path> + use<'p, Facts> {
        from_down_to(self.top, path).into_iter().skip(1)
    }

    /// A `package.json` that a run made says nothing, and an ignored one may be an upload.
    pub fn is_package(&self, folder: &Path) -> bool {
        self.has_manifest(folder)
            && (folder == self.top || !self.is_ignored(&folder.join("package.json"), false))
    }

    fn has_manifest(&self, folder: &Path) -> bool {
        let manifest = folder.join("package.json");
        self.facts.exists(&manifest) && !self.facts.is_made_by_run(&manifest)
    }

    /// The ignored entry that is the path or holds it.
    pub fn outermost_ignored<'p>(&self, path: &'p Path, is_folder: bool) -> Option<&'p Path> {
        self.entries_to(path)
            .find(|entry| self.is_ignored(entry, is_folder || *entry != path))
    }

    /// What the developer meant to ignore. With `uploads/*` git ignores each entry, and the developer the folder.
    pub fn ignored_whole<'p>(&self, ignored: &'p Path) -> &'p Path {
        let ignores_all = |folder: &&Path| {
            *folder != self.top
                && self.is_ignored(&folder.join(ANY_NAME), false)
                && !self.is_package(folder)
        };
        ignored.parent().filter(ignores_all).unwrap_or(ignored)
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
            || self.has_manifest(folder)
            || self.tracking(&file) == Tracking::Listed;
        is_projects && !self.facts.is_made_by_run(&file)
    }
}

/// Both included. Empty unless the path lies in `top`.
pub fn from_down_to<'a>(top: &Path, path: &'a Path) -> Vec<&'a Path> {
    let mut entries: Vec<_> = path
        .ancestors()
        .take_while(|it| it.starts_with(top))
        .collect();
    entries.reverse();
    entries
}
