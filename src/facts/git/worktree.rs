//! Git's files in a project: its indexes and its `.gitignore` files. Nothing is read before it is asked for, and a
//! file is read again once it has changed.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use gix_ignore::glob::pattern::Case;
use walkdir::WalkDir;

use super::index::spelled;
use super::program::Git;
use super::{Index, Repository};
use crate::base::error::{At, Result};
use crate::base::identity::FileVersion;
use crate::base::lock;

pub struct Worktree {
    root: PathBuf,
    indexes: Parsed<Index>,
    staged_files: Parsed<Vec<PathBuf>>,
    ignore_files: Parsed<IgnoreFile>,
}

pub struct IgnoreFile(gix_ignore::Search);

impl Worktree {
    /// `root` need not be a checkout: `.gitignore` files count without one.
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            indexes: Parsed(Mutex::default()),
            staged_files: Parsed(Mutex::default()),
            ignore_files: Parsed(Mutex::default()),
        }
    }

    /// `None` unless this is the top of a git checkout to which something was added.
    pub fn index(&self, checkout: &Path) -> Result<Option<Arc<Index>>> {
        let Some(repository) = Repository::at(checkout) else {
            return Ok(None);
        };
        let file = repository.own.join("index");
        self.indexes
            .get(&file, fs::metadata(&file).ok(), || Index::read(&repository))
    }

    /// Like git, this does not follow a symlink.
    pub fn ignore_file(&self, folder: &Path) -> Option<Arc<IgnoreFile>> {
        let file = folder.join(".gitignore");
        let parse = || {
            let mut search = gix_ignore::Search::default();
            let bytes = fs::read(&file).at("read", &file)?;
            search
                .add_patterns_buffer(&bytes, &file, None, Default::default())
                .at("read", &file)?;
            Ok(IgnoreFile(search))
        };
        self.ignore_files
            .get(&file, fs::symlink_metadata(&file).ok(), parse)
            .ok()?
    }

    /// Whether git has the present content of this file, or of each file in this folder.
    pub fn can_restore(&self, path: &Path) -> bool {
        let is_in_index = |file: &Path| {
            self.checkouts_above(file).any(|checkout| {
                let index = self.index(checkout).ok().flatten();
                index.is_some_and(|index| index.has_content_of(checkout, file))
            })
        };
        let mut walk = WalkDir::new(path).follow_root_links(false).into_iter();
        walk.all(|entry| entry.is_ok_and(|it| it.file_type().is_dir() || is_in_index(it.path())))
    }

    /// Whether a commit has the present content of this file. A hook runs the tests just when changes are only staged.
    pub fn is_committed(&self, file: &Path) -> bool {
        let is_staged_in = |checkout: &Path| {
            let repository = &Repository::at(checkout)?;
            let index = repository.own.join("index");
            let ask = || {
                Ok(Git {
                    checkout,
                    repository,
                }
                .staged_files())
            };
            let staged = self
                .staged_files
                .get(&index, fs::metadata(&index).ok(), ask)
                .ok()??;
            Some(staged.iter().any(|it| it == file))
        };
        self.can_restore(file)
            && !self
                .checkouts_above(file)
                .any(|it| is_staged_in(it) == Some(true))
    }

    /// Any of these folders may be one.
    fn checkouts_above<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        let above = path.ancestors().skip(1);
        above.take_while(|folder| folder.starts_with(&self.root))
    }

    /// Whether an index has this absolute path, or anything below it.
    pub fn is_tracked(&self, path: &Path) -> Result<bool> {
        for checkout in self.checkouts_above(path) {
            let relative = path.strip_prefix(checkout).unwrap_or(path);
            let index = self.index(checkout)?;
            if index.is_some_and(|index| index.has(relative) || index.has_below(relative)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl IgnoreFile {
    /// Whether the last line that matches ignores the path, which starts in this file's folder.
    pub fn rule(&self, relative: &Path, is_folder: bool) -> Option<bool> {
        let name = spelled(relative);
        let found = self.0.pattern_matching_relative_path(
            name[..].into(),
            Some(is_folder),
            Case::Sensitive,
        )?;
        Some(!found.pattern.is_negative())
    }
}

/// What was made of each file, and of which version of it.
struct Parsed<T>(Mutex<HashMap<PathBuf, (FileVersion, Arc<T>)>>);

impl<T> Parsed<T> {
    /// `None` where there is no such file.
    fn get(
        &self,
        file: &Path,
        found: Option<Metadata>,
        parse: impl FnOnce() -> Result<T>,
    ) -> Result<Option<Arc<T>>> {
        let Some(found) = found.filter(Metadata::is_file) else {
            return Ok(None);
        };
        let version = FileVersion::of(&found);
        let mut known = lock(&self.0);
        if let Some((_, parsed)) = known.get(file).filter(|(seen, _)| *seen == version) {
            return Ok(Some(Arc::clone(parsed)));
        }
        let parsed = Arc::new(parse()?);
        known.insert(file.to_owned(), (version, Arc::clone(&parsed)));
        Ok(Some(parsed))
    }
}
