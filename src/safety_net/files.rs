//! A file of the project before the run, and what has become of it.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::changes::{Change, Old};
use super::rule::{FileRule, Status};
use super::stores::NotedStore;
use crate::base::identity::FileVersion;
use crate::facts::git::{ObjectId, holds_blob};
use crate::launch::KeptCopies;
use crate::policy::files::{Kind, has_inline_snapshots};

/// In the folder of a run's copies, this one mirrors the project.
pub const FOLDER: &str = "files";
const CHUNK: u64 = 64 << 10;
/// Nobody writes a longer source file.
const LONGEST_SOURCE: u64 = 8 << 20;

pub struct NotedFile {
    path: PathBuf,
    version: FileVersion,
    permissions: Permissions,
    source: Source,
}

/// Where the old content is.
pub enum Source {
    Copy(PathBuf),
    /// `store` is a place in the list of the noted ones.
    Commit {
        store: usize,
        blob: ObjectId,
    },
    Nowhere,
}

impl NotedFile {
    pub fn new(path: PathBuf, found: &Metadata, source: Source) -> Self {
        Self {
            path,
            version: FileVersion::of(found),
            permissions: found.permissions(),
            source,
        }
    }

    /// Discards the copy of a file that is as it was.
    pub fn change(
        &self,
        rule: &FileRule,
        stores: &[NotedStore],
        copies: &KeptCopies,
    ) -> Option<Change> {
        let (path, now) = (&self.path, self.path.symlink_metadata());
        let is_same = |test: &dyn Fn(&Metadata) -> bool| {
            let now = now.as_ref();
            now.is_ok_and(|now| now.permissions() == self.permissions && test(now))
        };
        let old = match &self.source {
            // By content, since times can miss a write, and discarding the copy is final.
            Source::Copy(copy) if copy.symlink_metadata().is_ok() => {
                if is_like_copy(path, copy) {
                    copies.discard(copy);
                    return None;
                }
                Old::Copied
            }
            Source::Commit { store, blob } => {
                let has_blob = |now: &Metadata| {
                    FileVersion::of(now) == self.version || holds_blob(path, now, *blob)
                };
                if is_same(&has_blob) || rule.status(path, Kind::File) == Status::Lent {
                    return None;
                }
                stores[*store].commit()
            }
            _ if is_same(&|now| FileVersion::of(now).has_content_of(&self.version)) => return None,
            _ => Old::Lost,
        };
        let relative = path.strip_prefix(&rule.policy.project).unwrap_or(path);
        Some(Change {
            is_snapshot_update: now.as_ref().is_ok_and(|now| self.is_snapshot_update(now)),
            ..Change::of_file(relative, verb_for(&now), old)
        })
    }

    /// The guard allows this: the file was written in place, and has inline snapshots.
    fn is_snapshot_update(&self, now: &Metadata) -> bool {
        FileVersion::of(now).id == self.version.id
            && now.is_file()
            && now.len() <= LONGEST_SOURCE
            && fs::read(&self.path).is_ok_and(|source| has_inline_snapshots(&source))
    }
}

/// For a file that is not as it was.
pub fn verb_for(now: &io::Result<Metadata>) -> &'static str {
    match now.as_ref().map_err(io::Error::kind) {
        Err(ErrorKind::NotFound | ErrorKind::NotADirectory) => "gone",
        _ => "changed",
    }
}

/// What cannot be read counts as different.
pub fn is_like_copy(file: &Path, copy: &Path) -> bool {
    let compare = || {
        let (now, kept) = (file.symlink_metadata()?, copy.symlink_metadata()?);
        if now.is_symlink() {
            let target = fs::read_link(file)?;
            return Ok(match kept.is_symlink() {
                true => fs::read_link(copy)? == target,
                false => cfg!(windows) && fs::read(copy)? == target.as_os_str().as_encoded_bytes(),
            });
        }
        let is_alike = now.is_file()
            && kept.is_file()
            && now.len() == kept.len()
            && now.permissions() == kept.permissions();
        Ok::<_, io::Error>(is_alike && have_same_bytes(File::open(file)?, File::open(copy)?)?)
    };
    compare().unwrap_or(false)
}

fn have_same_bytes(one: File, other: File) -> io::Result<bool> {
    let next_of = |file: &File| {
        let mut chunk = Vec::with_capacity(CHUNK as usize);
        file.take(CHUNK).read_to_end(&mut chunk).map(|_| chunk)
    };
    loop {
        let chunk = next_of(&one)?;
        if chunk != next_of(&other)? {
            return Ok(false);
        }
        if chunk.len() < CHUNK as usize {
            return Ok(true);
        }
    }
}
