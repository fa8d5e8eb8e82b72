//! The project as it is on the disk, for the rules in `policy/files/checkout.rs`. A value remembers what it has
//! looked up, so it serves one decision or one walk.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::paths;
use crate::facts::Manifest;
use crate::facts::git::{IgnoreFile, Index, Repository, Worktree};
use crate::policy::files::{self, EntryKind, FileCause, ProjectFacts, Standing, Tracking};
use crate::policy::run::RunPolicy;

pub struct ProjectFiles<'a> {
    policy: &'a RunPolicy,
    worktree: &'a Worktree,
    is_made_by_run: &'a dyn Fn(&Path) -> bool,
    existing: Remembered<bool>,
    /// `Err` for an index that cannot be read.
    indexes: Remembered<Result<Option<Arc<Index>>, ()>>,
    ignore_files: Remembered<Option<Arc<IgnoreFile>>>,
    published: Remembered<Vec<String>>,
}

impl<'a> ProjectFiles<'a> {
    /// For a layer that keeps no record of what runs have made.
    pub fn new(policy: &'a RunPolicy, worktree: &'a Worktree) -> Self {
        Self::with_record(policy, worktree, &|_| false)
    }

    pub fn with_record(
        policy: &'a RunPolicy,
        worktree: &'a Worktree,
        is_made_by_run: &'a dyn Fn(&Path) -> bool,
    ) -> Self {
        Self {
            policy,
            worktree,
            is_made_by_run,
            existing: Remembered::new(),
            indexes: Remembered::new(),
            ignore_files: Remembered::new(),
            published: Remembered::new(),
        }
    }

    pub fn standing(&self, path: &Path, is_folder: bool) -> Standing {
        files::standing(self.policy, path, Some(kind_of(is_folder)), self)
    }

    /// The standing together with the options: whether the guard would let a run take the entry away.
    pub fn permission(&self, path: &Path, is_folder: bool) -> Result<files::Permission, FileCause> {
        files::permission(self.policy, path, Some(kind_of(is_folder)), self)
    }

    pub fn outermost_ignored<'p>(&self, path: &'p Path, is_folder: bool) -> Option<&'p Path> {
        files::outermost_ignored(self.policy, path, is_folder, self)
    }

    fn index(&self, checkout: &Path) -> Result<Option<Arc<Index>>, ()> {
        self.indexes
            .get(checkout, || self.worktree.index(checkout).map_err(drop))
    }
}

impl ProjectFacts for ProjectFiles<'_> {
    fn exists(&self, path: &Path) -> bool {
        self.existing.get(path, || path.symlink_metadata().is_ok())
    }

    fn is_made_by_run(&self, path: &Path) -> bool {
        (self.is_made_by_run)(path)
    }

    fn tracking(&self, checkout: &Path, path: &Path) -> Tracking {
        let relative = path.strip_prefix(checkout).unwrap_or(path);
        match self.index(checkout) {
            Err(()) => Tracking::UnreadableIndex,
            Ok(Some(index)) if index.has(relative) => Tracking::Listed,
            Ok(Some(index)) if index.has_below(relative) => Tracking::HoldsListed,
            Ok(_) => Tracking::Untracked,
        }
    }

    fn ignore_rule(&self, folder: &Path, path: &Path, is_folder: bool) -> Option<bool> {
        let file = self
            .ignore_files
            .get(folder, || self.worktree.ignore_file(folder))?;
        file.rule(path.strip_prefix(folder).ok()?, is_folder)
    }

    fn published(&self, package: &Path) -> Vec<String> {
        let file = package.join("package.json");
        let read = || {
            let manifest = Manifest::parse(&fs::read_to_string(&file).ok()?, &file).ok()?;
            serde_json::from_value(manifest.json.get("files")?.clone()).ok()
        };
        self.published.get(package, || read().unwrap_or_default())
    }

    fn is_empty_folder(&self, path: &Path) -> bool {
        fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none())
    }

    fn may_have_remote(&self, store: &Path) -> bool {
        let checkout = store.parent().filter(|_| store.ends_with(".git"));
        checkout
            .and_then(Repository::at)
            .is_none_or(|it| it.may_have_remote())
    }

    fn main_store(&self, checkout: &Path) -> Option<PathBuf> {
        // A workspace of Jujutsu has a file there, which names the repository.
        let of_jujutsu = fs::read_to_string(checkout.join(".jj/repo")).ok();
        let of_git = || {
            Repository::at(checkout)
                .filter(|it| it.own != it.common)
                .map(|it| it.common)
        };
        paths::resolve(
            &of_jujutsu
                .map(|main| checkout.join(".jj").join(main))
                .or_else(of_git)?,
        )
        .ok()
    }
}

struct Remembered<T>(RefCell<HashMap<PathBuf, T>>);

impl<T: Clone> Remembered<T> {
    fn new() -> Self {
        Self(RefCell::default())
    }

    fn get(&self, path: &Path, look: impl FnOnce() -> T) -> T {
        if let Some(known) = self.0.borrow().get(path) {
            return known.clone();
        }
        let found = look();
        self.0.borrow_mut().insert(path.to_owned(), found.clone());
        found
    }
}

fn kind_of(is_folder: bool) -> EntryKind {
    match is_folder {
        true => EntryKind::Folder,
        false => EntryKind::File,
    }
}
