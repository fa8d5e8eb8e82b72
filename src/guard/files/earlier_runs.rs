//! What earlier guarded runs of the project made. The record is a cache: losing it can cause a block, never a loss.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::entry_at;
use crate::base::identity::FileVersion;
use crate::guard::project_cache::ProjectCache;
use crate::policy::files::{STORES, is_database, is_env_file, is_key};

const FILE: &str = "created.json";
const MOST_ENTRIES: usize = 20_000;

type Record = HashMap<PathBuf, FileVersion>;

pub struct EarlierRuns {
    project: PathBuf,
    cache: ProjectCache,
    /// Read when it is first needed, so that its size does not slow the start.
    record: OnceLock<Record>,
}

impl EarlierRuns {
    pub fn of(project: &Path, temporary_directory: &Path) -> Self {
        Self {
            project: project.to_owned(),
            cache: ProjectCache::of(project, temporary_directory),
            record: OnceLock::new(),
        }
    }

    pub fn has(&self, path: &Path, found: &Metadata) -> bool {
        let recorded = self.record.get_or_init(|| self.read()).get(path);
        recorded.is_some_and(|recorded| is_unchanged(path, recorded, found))
    }

    /// Adds this run's entries to those that are still there, which another run may have added to meanwhile.
    pub fn save<'a>(&self, created: impl Iterator<Item = (&'a Path, Metadata)>) {
        let worth_it = created.filter(|(path, found)| self.may_record(path, found));
        let mut record: Record = worth_it
            .take(MOST_ENTRIES)
            .map(|(path, found)| (path.to_owned(), FileVersion::of(&found)))
            .collect();
        if record.is_empty() {
            return;
        }
        for (path, recorded) in self.read() {
            if record.len() < MOST_ENTRIES
                && entry_at(&path).is_ok_and(|found| is_unchanged(&path, &recorded, &found))
            {
                record.entry(path).or_insert(recorded);
            }
        }
        if let (Some(folder), Ok(json)) = (self.cache.create(), serde_json::to_vec(&record))
            && let Ok(incoming) = tempfile::NamedTempFile::new_in(&folder)
            && fs::write(&incoming, json).is_ok()
        {
            let _ = incoming.persist(folder.join(FILE));
        }
    }

    /// The developer goes on to use an env file, a database or a key that a run made, and reading leaves no trace.
    /// A socket may be another run's server.
    fn may_record(&self, path: &Path, found: &Metadata) -> bool {
        let relative = path.strip_prefix(&self.project).unwrap_or(path);
        let is_precious =
            !found.is_dir() && (is_env_file(relative) || is_database(relative) || is_key(relative));
        let is_changeable_anyway = relative != path && relative.starts_with("node_modules");
        path.to_str().is_some()
            && !is_precious
            && !is_changeable_anyway
            && !found.file_type().is_socket()
    }

    fn read(&self) -> Record {
        let json = self
            .cache
            .existing()
            .and_then(|folder| fs::read(folder.join(FILE)).ok());
        serde_json::from_slice(&json.unwrap_or_default()).unwrap_or_default()
    }
}

/// What a folder holds is judged entry by entry. But a repository in which anyone has worked since is theirs, whole.
fn is_unchanged(path: &Path, recorded: &FileVersion, found: &Metadata) -> bool {
    let now = FileVersion::of(found);
    match found.is_dir() && !STORES.iter().any(|store| path.ends_with(store)) {
        true => now.id == recorded.id,
        false => now.has_content_of(recorded),
    }
}
