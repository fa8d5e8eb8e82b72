//! A git repository before the run, and what has become of it. Its objects are not copied: git keeps those for weeks
//! after the last ref has left them, so a commit's id is enough.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::thread;

use serde::{Deserialize, Serialize};

use super::changes::{Change, Gap, Old, verb_for};
use crate::base::paths::{below, file_name};
use crate::facts::git::{Git, Index, ObjectId, Refs, Repository};
use crate::launch::KeptCopies;
use crate::launch::likeness::is_like_copy;

const INDEX: &str = "index";
/// Git's own maintenance moves these in the background.
const PREFETCHED: &str = "refs/prefetch/";

#[derive(Serialize, Deserialize)]
pub struct NotedStore {
    /// An `OsString`, because JSON takes no path that is not UTF-8.
    top: OsString,
    /// False where `write` names the store.
    is_protected: bool,
    /// `None` where git gave no answer.
    refs: Option<Refs>,
    index: Option<u64>,
    /// The paths and blobs of which only the index knows, since the file has been edited again.
    only_staged: Vec<(PathBuf, String)>,
}

/// Which blobs of the index are in no commit.
pub enum Uncommitted {
    Blobs(HashSet<ObjectId>),
    /// There is no commit yet.
    All,
    Unknown,
}

impl NotedStore {
    pub fn of(
        checkout: &Path,
        repository: &Repository,
        index: Option<&Index>,
        is_protected: bool,
    ) -> (Self, Uncommitted) {
        let git = Git {
            checkout,
            repository,
        };
        let (refs, staged) = thread::scope(|scope| {
            let refs = thread::Builder::new().spawn_scoped(scope, || git.refs());
            let staged = git.staged();
            (refs.ok().and_then(|it| it.join().ok()?), staged)
        });
        let uncommitted = match (&staged, &refs) {
            (Some(staged), _) => Uncommitted::Blobs(staged.iter().map(|(_, blob)| *blob).collect()),
            (None, Some(refs)) if !refs.contains_key("HEAD") => Uncommitted::All,
            (None, _) => Uncommitted::Unknown,
        };
        let is_edited =
            |path| !index.is_some_and(|it| it.has_content_of(checkout, &checkout.join(path)));
        let only_staged = staged.iter().flatten().filter(|(path, _)| is_edited(path));
        let store = Self {
            top: checkout.into(),
            is_protected,
            refs,
            index: index.map(Index::fingerprint),
            only_staged: only_staged
                .map(|(path, blob)| (path.clone(), blob.to_string()))
                .collect(),
        };
        (store, uncommitted)
    }

    pub fn keep(&self, project: &Path, copies: &mut KeptCopies, gaps: &mut Vec<Gap>) {
        let Some(repository) = self.repository().filter(|_| self.is_protected) else {
            return;
        };
        for (name, file) in small_files(&repository) {
            if file.is_file()
                && let Err(error) = copies.keep(&file, &self.copy_of(name, project))
            {
                gaps.push((file, error.to_string()));
            }
        }
    }

    /// Where the old content of a committed file is. The run may have removed the store, or made another in its place.
    pub fn surviving_commit(&self) -> Option<String> {
        let commit = self.refs.as_ref()?.get("HEAD")?;
        let repository = self.repository()?;
        let git = self.git(&repository);
        git.has_object(commit).then(|| shortened(commit))
    }

    /// Discards the copies of what is as it was.
    pub fn changes(&self, project: &Path, copies: &mut KeptCopies) -> Vec<Change> {
        if !self.is_protected {
            return Vec::new();
        }
        let dot_git = self.relative(project).join(".git");
        let Some(repository) = self.repository() else {
            return vec![Change::new(&dot_git, "gone", Old::Lost)];
        };
        let git = self.git(&repository);
        let mut changes = self.moved_refs(&git, project);
        for (name, file) in small_files(&repository) {
            let copy = copies.path().map(|it| it.join(self.copy_of(name, project)));
            let Some(copy) = copy.filter(|copy| copy.exists()) else {
                continue;
            };
            let mut is_same =
                is_like_copy(&dunce::canonicalize(&file).unwrap_or(file.clone()), &copy);
            if name == INDEX && !is_same {
                let index = Index::read(&repository).ok();
                is_same = index.as_ref().map(Index::fingerprint) == self.index;
                changes.extend(self.save_unstaged(&git, index.as_ref(), project, copies));
            }
            if is_same {
                copies.discard(&copy);
            } else {
                let verb = verb_for(&file.metadata());
                changes.push(Change::new(&dot_git.join(name), verb, Old::Copied));
            }
        }
        changes
    }

    fn moved_refs(&self, git: &Git, project: &Path) -> Vec<Change> {
        let Some(before) = &self.refs else {
            return Vec::new();
        };
        let now = git.refs().unwrap_or_default();
        let names: BTreeSet<_> = before.keys().chain(now.keys()).collect();
        let ends = |name: &str| (before.get(name), now.get(name));
        let follows_branch = |name: &str| {
            name == "HEAD"
                && names
                    .iter()
                    .any(|it| it.starts_with("refs/heads/") && ends(it) == ends(name))
        };
        let change_of = |name: &&String| {
            let (verb, old) = match ends(name) {
                (old, new) if old == new => return None,
                _ if name.starts_with(PREFETCHED) || follows_branch(name) => return None,
                (Some(old), Some(_)) => ("moved", Old::At(shortened(old))),
                (Some(old), None) => ("gone", Old::At(shortened(old))),
                (None, _) => ("new", Old::Nothing),
            };
            let name = match self.relative(project) {
                checkout if checkout == Path::new("") => name.to_string(),
                checkout => format!("{name} of {}", checkout.display()),
            };
            Some(Change::new(name.as_ref(), verb, old))
        };
        names.iter().filter_map(change_of).collect()
    }

    /// Git still has a blob that has left the index, but no name leads to it.
    fn save_unstaged(
        &self,
        git: &Git,
        index: Option<&Index>,
        project: &Path,
        copies: &mut KeptCopies,
    ) -> Vec<Change> {
        let mut changes = Vec::new();
        for (path, blob) in &self.only_staged {
            if let (Some(index), Ok(blob)) = (index, blob.parse())
                && index.has_blob(path, blob)
            {
                continue;
            }
            let relative = self.relative(project).join(path);
            let in_copies = below(&relative).map(|it| Path::new("staged").join(it));
            let write = |copy: &Path| git.write_blob(blob, copy);
            let kept = in_copies.and_then(|it| copies.keep_with(&it, write).ok());
            let old = kept.map_or(Old::Lost, |_| Old::Copied);
            changes.push(Change::new(&relative, "unstaged", old));
        }
        changes
    }

    fn repository(&self) -> Option<Repository> {
        Repository::at(self.top.as_ref())
    }

    fn git<'a>(&'a self, repository: &'a Repository) -> Git<'a> {
        Git {
            checkout: self.top.as_ref(),
            repository,
        }
    }

    fn relative(&self, project: &Path) -> &Path {
        Path::new(&self.top)
            .strip_prefix(project)
            .unwrap_or(Path::new(""))
    }

    /// The ending keeps it apart from the folder of a submodule named `config`.
    fn copy_of(&self, name: &str, project: &Path) -> PathBuf {
        let file = format!("{}.old", file_name(name.as_ref()));
        Path::new("git").join(self.relative(project)).join(file)
    }
}

/// Only the log of `refs/stash` names the stashes before the last.
fn small_files(repository: &Repository) -> [(&'static str, PathBuf); 4] {
    let Repository { own, common } = repository;
    [
        ("HEAD", own),
        (INDEX, own),
        ("config", common),
        ("logs/refs/stash", common),
    ]
    .map(|(name, store)| (name, store.join(name)))
}

fn shortened(id: &str) -> String {
    id.chars().take(12).collect()
}
