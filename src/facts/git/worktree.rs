//! Whether git tracks or ignores a path of the project, submodules included. Nothing is read before it is asked
//! for, and a file is read again once it has changed.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Repository;
use super::index::Index;
use crate::base::error::Result;
use crate::base::lock;

/// Says whether a `.git` or a `.gitignore` has a say.
type Counts = Box<dyn Fn(&Path) -> bool + Send + Sync>;

pub struct Worktree {
    root: PathBuf,
    counts: Counts,
    indexes: Parsed<Index>,
    patterns: Parsed<Gitignore>,
    /// Those of the developer's `core.excludesFile`.
    global_patterns: std::sync::OnceLock<Arc<Gitignore>>,
}

impl Worktree {
    /// `root` need not be a checkout: `.gitignore` files count without one.
    pub fn new(root: &Path) -> Self {
        Self::trusting(root, |_| true)
    }

    pub fn trusting(root: &Path, counts: impl Fn(&Path) -> bool + Send + Sync + 'static) -> Self {
        Self {
            root: root.to_owned(),
            counts: Box::new(counts),
            indexes: Parsed(Mutex::default()),
            patterns: Parsed(Mutex::default()),
            global_patterns: Default::default(),
        }
    }

    /// Whether an index has this absolute path, or anything below it.
    pub fn is_tracked(&self, path: &Path) -> Result<bool> {
        self.any_index(path, Index::covers)
    }

    /// An index that cannot be read may list anything.
    pub fn is_submodule(&self, folder: &Path) -> bool {
        self.any_index(folder, Index::has).unwrap_or(true)
    }

    fn any_index(&self, path: &Path, lists: fn(&Index, &Path) -> bool) -> Result<bool> {
        for folder in self.folders_above(path) {
            let Some(repository) = self.repository_at(folder) else {
                continue;
            };
            let file = repository.own.join("index");
            let index = self.indexes.get(&file, || Index::read(&repository))?;
            let relative = path.strip_prefix(folder).unwrap_or(path);
            if index.is_some_and(|index| lists(&index, relative)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a pattern ignores this absolute path or a folder above it. It may be tracked all the same.
    pub fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        let mut patterns: Vec<Arc<Gitignore>> = Vec::new();
        let mut is_ignored = false;
        let folders = self.folders_above(path);
        for (depth, folder) in folders.iter().enumerate() {
            // No pattern of an outer checkout reaches into an inner one.
            if let Some(repository) = self.repository_at(folder) {
                patterns = vec![self.global_patterns()];
                patterns.extend(self.patterns_in(&repository.common.join("info/exclude"), folder));
                is_ignored = false;
            }
            // Nothing brings back what lies in an ignored folder.
            if is_ignored {
                continue;
            }
            let file = folder.join(".gitignore");
            patterns.extend(
                self.patterns_in(&file, folder)
                    .filter(|_| (self.counts)(&file)),
            );
            let (entry, is_folder) = match folders.get(depth + 1) {
                Some(inner) => (*inner, true),
                None => (path, is_folder),
            };
            let mut verdicts = patterns
                .iter()
                .rev()
                .map(|list| list.matched(entry, is_folder));
            is_ignored = verdicts
                .find(|it| !it.is_none())
                .is_some_and(|it| it.is_ignore());
        }
        is_ignored
    }

    /// From the root down.
    fn folders_above<'a>(&self, path: &'a Path) -> Vec<&'a Path> {
        let above = path.ancestors().skip(1);
        let mut folders: Vec<_> = above
            .take_while(|folder| folder.starts_with(&self.root))
            .collect();
        folders.reverse();
        folders
    }

    fn repository_at(&self, folder: &Path) -> Option<Repository> {
        let counts = |_: &_| (self.counts)(&folder.join(".git")) || self.is_submodule(folder);
        Repository::at(folder).filter(counts)
    }

    fn global_patterns(&self) -> Arc<Gitignore> {
        let read = || Arc::new(GitignoreBuilder::new(&self.root).build_global().0);
        Arc::clone(self.global_patterns.get_or_init(read))
    }

    /// As in git, a line that cannot be understood ignores nothing.
    fn patterns_in(&self, file: &Path, folder: &Path) -> Option<Arc<Gitignore>> {
        let parse = || {
            let mut builder = GitignoreBuilder::new(folder);
            builder.add(file);
            Ok(builder.build().unwrap_or_else(|_| Gitignore::empty()))
        };
        self.patterns.get(file, parse).ok()?
    }
}

/// What was made of each file, and of which version of it.
struct Parsed<T>(Mutex<HashMap<PathBuf, (Version, Arc<T>)>>);

type Version = (u64, Option<SystemTime>, Option<SystemTime>);

impl<T> Parsed<T> {
    /// Nothing where there is no such file.
    fn get(&self, file: &Path, parse: impl FnOnce() -> Result<T>) -> Result<Option<Arc<T>>> {
        let Some(found) = fs::metadata(file).ok().filter(fs::Metadata::is_file) else {
            return Ok(None);
        };
        let version = (found.len(), found.modified().ok(), found.created().ok());
        let mut known = lock(&self.0);
        if let Some((_, parsed)) = known.get(file).filter(|(seen, _)| *seen == version) {
            return Ok(Some(Arc::clone(parsed)));
        }
        let parsed = Arc::new(parse()?);
        known.insert(file.to_owned(), (version, Arc::clone(&parsed)));
        Ok(Some(parsed))
    }
}
