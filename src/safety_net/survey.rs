//! One walk through the project, which sorts its protected files into those that a commit holds and the rest.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use super::budget::{Exposed, Rank};
use super::changes::Gap;
use super::files::{NotedFile, OldContent};
use super::rule::{FileRule, Status};
use super::stores::{NotedStore, Uncommitted};
use crate::base::paths::take_apart;
use crate::facts::env_files::is_env_file;
use crate::facts::git::{Index, Repository};
use crate::policy::files::{FileCause, STORES, Standing, is_database};

/// The walk leaves an ignored folder after this many protected files, so a data set cannot make each run slow.
const MOST_IN_IGNORED_FOLDER: usize = 20_000;

#[derive(Default)]
pub struct Survey {
    pub committed: Vec<NotedFile>,
    pub exposed: Vec<Exposed>,
    pub stores: Vec<NotedStore>,
    pub gaps: Vec<Gap>,
    /// These are the developer's even inside a tool's output: the run's package, and registered worktrees.
    to_reach: Vec<PathBuf>,
}

struct Checkout {
    top: PathBuf,
    /// `None` where nothing was added yet, or it cannot be read.
    index: Option<Arc<Index>>,
    uncommitted: Uncommitted,
    /// Its place in `Survey::stores`.
    store: usize,
}

/// What holds for the entries of one folder.
#[derive(Clone, Default)]
struct Surroundings {
    checkout: Option<Rc<Checkout>>,
    /// The outermost ignored folder around them, and how many files were exposed before it.
    ignored: Option<(Arc<Path>, usize)>,
}

pub fn survey(rule: &FileRule) -> Survey {
    let mut found = Survey::default();
    found.to_reach.push(rule.policy.package.clone());
    let mut folders = vec![Surroundings::default()];
    let mut walk = WalkDir::new(&rule.policy.project).into_iter();
    while let Some(entry) = walk.next() {
        let entry = match entry.map_err(take_apart) {
            Ok(entry) => entry,
            Err((path, error)) => {
                found.gaps.push((path, error.to_string()));
                continue;
            }
        };
        folders.truncate(entry.depth() + 1);
        let around = &folders[entry.depth()];
        let is_store = STORES.iter().any(|name| entry.file_name() == *name);
        if found.has_too_many_in(around) {
            if entry.file_type().is_dir() {
                walk.skip_current_dir();
            }
            walk.skip_current_dir();
        } else if !entry.file_type().is_dir() {
            if !is_store {
                found.add_file(rule, &entry, around);
            }
        } else if !is_store && let Some(folder) = found.enter(rule, entry.path(), around) {
            folders.push(folder);
        } else {
            walk.skip_current_dir();
        }
    }
    found
}

impl Surroundings {
    /// The checkout, if its index passes the test for this path.
    fn listing(&self, path: &Path, test: impl Fn(&Index, &Path) -> bool) -> Option<&Checkout> {
        let checkout = self.checkout.as_deref()?;
        let relative = path.strip_prefix(&checkout.top).unwrap_or(path);
        test(checkout.index.as_ref()?, relative).then_some(checkout)
    }
}

impl Survey {
    /// `None` where nothing in it is protected.
    fn enter(
        &mut self,
        rule: &FileRule,
        path: &Path,
        around: &Surroundings,
    ) -> Option<Surroundings> {
        let project = &rule.project;
        let mut folder = around.clone();
        if around.listing(path, Index::has_below).is_some() && Repository::at(path).is_none() {
            return Some(folder);
        }
        let is_developers = |store: PathBuf| {
            store.exists()
                && project.standing(&store, true) == Standing::Protected(FileCause::Repository)
        };
        let is_checkout = STORES.iter().any(|name| is_developers(path.join(name)));
        if is_checkout || path == rule.policy.project || path == rule.policy.package {
            return Some(Surroundings {
                checkout: self.open_checkout(rule, path).or(folder.checkout),
                ignored: None,
            });
        }
        if folder.ignored.is_none() {
            let ignored = project.outermost_ignored(path, true);
            folder.ignored = ignored.map(|it| (it.into(), self.exposed.len()));
        }
        let leads_on = || self.to_reach.iter().any(|it| it.starts_with(path));
        (!rule.holds_only_outputs(path) || leads_on()).then_some(folder)
    }

    fn open_checkout(&mut self, rule: &FileRule, top: &Path) -> Option<Rc<Checkout>> {
        let repository = Repository::at(top)?;
        self.to_reach.extend(repository.linked_worktrees());
        let index = rule.worktree.index(top).ok().flatten();
        let is_protected = rule.status(&top.join(".git"), true) == Status::Protected;
        let (store, uncommitted) = NotedStore::of(top, &repository, index.as_deref(), is_protected);
        self.stores.push(store);
        Some(Rc::new(Checkout {
            top: top.to_owned(),
            index,
            uncommitted,
            store: self.stores.len() - 1,
        }))
    }

    fn add_file(&mut self, rule: &FileRule, entry: &DirEntry, around: &Surroundings) {
        let (path, kind) = (entry.path(), entry.file_type());
        // The Finder writes `.DS_Store` whenever the developer looks at a folder.
        if !(kind.is_file() || kind.is_symlink()) || path.ends_with(".DS_Store") {
            return;
        }
        let needs_copy = || rule.status(path, false).needs_copy();
        if kind.is_symlink() && is_env_file(path) && needs_copy() {
            self.add_target_of(rule, path);
        }
        let tracked_in = around.listing(path, Index::has);
        if tracked_in.is_none() && !needs_copy() {
            return;
        }
        let found = match path.symlink_metadata() {
            Ok(found) => found,
            Err(error) => return self.gaps.push((path.into(), error.to_string())),
        };
        let mut rank = match (tracked_in, &around.ignored) {
            (Some(checkout), _) => match self.add_if_committed(path, &found, checkout) {
                Some(rank) if needs_copy() => rank,
                _ => return,
            },
            (None, Some((folder, _))) => Rank::Ignored(Arc::clone(folder)),
            (None, None) => match rule.project.outermost_ignored(path, false) {
                Some(ignored) => Rank::Ignored(ignored.into()),
                None => Rank::Untracked,
            },
        };
        if is_env_file(path) || is_database(entry.file_name().as_ref()) {
            rank = Rank::EnvFileOrDatabase;
        }
        self.exposed.push(Exposed {
            path: path.to_owned(),
            found,
            rank,
            link: None,
        });
    }

    /// A test that writes a linked env file destroys what lies behind the link. In the project, the walk finds that.
    fn add_target_of(&mut self, rule: &FileRule, link: &Path) {
        let (Ok(path), Ok(found)) = (dunce::canonicalize(link), link.metadata()) else {
            return;
        };
        let is_new = !self.exposed.iter().any(|known| known.path == path);
        if found.is_file() && is_new && !path.starts_with(&rule.policy.project) {
            self.exposed.push(Exposed {
                path,
                found,
                rank: Rank::EnvFileOrDatabase,
                link: Some(link.to_owned()),
            });
        }
    }

    /// Otherwise returns its rank. Most files are committed, so the rule is asked about one only if it changes.
    fn add_if_committed(
        &mut self,
        path: &Path,
        found: &Metadata,
        checkout: &Checkout,
    ) -> Option<Rank> {
        let index = checkout.index.as_ref();
        let blob = index.and_then(|index| index.blob_like(&checkout.top, path, found));
        match (blob, &checkout.uncommitted) {
            (Some(blob), Uncommitted::Blobs(staged)) if !staged.contains(&blob) => {
                let store = checkout.store;
                let file =
                    NotedFile::new(path.to_owned(), found, OldContent::Commit { store, blob });
                self.committed.push(file);
                None
            }
            (Some(_), Uncommitted::Unknown) => Some(Rank::Ignored(checkout.top.as_path().into())),
            _ => Some(Rank::Edited),
        }
    }

    fn has_too_many_in(&mut self, folder: &Surroundings) -> bool {
        let Some((ignored, before)) = &folder.ignored else {
            return false;
        };
        if self.exposed.len() - before < MOST_IN_IGNORED_FOLDER {
            return false;
        }
        let reason = format!("not even looked at beyond its first {MOST_IN_IGNORED_FOLDER} files");
        self.gaps.push((ignored.to_path_buf(), reason));
        true
    }
}
