//! The files that git tracks.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

use gix_index::Entry;
use gix_index::entry::stat::Time;
use gix_index::hash::{Kind, ObjectId};

use super::Repository;
use crate::base::error::{At, Result};
use crate::base::identity::FileVersion;

/// A longer file counts as changed once its times differ.
const LONGEST_HASHED: u64 = 64 << 20;

pub struct Index(gix_index::File);

impl Index {
    /// A repository to which nothing was ever added has an empty one.
    pub fn read(repository: &Repository) -> Result<Self> {
        let file = repository.own.join("index");
        let hash = if repository.uses_sha256() {
            Kind::Sha256
        } else {
            Kind::Sha1
        };
        let skip_checksum = true;
        gix_index::File::at_or_default(&file, hash, skip_checksum, Default::default())
            .map(Self)
            .map_err(|error| io::Error::other(error.to_string()))
            .at("read", &file)
    }

    /// Whether it has this very path of its checkout: a file, or a submodule.
    pub fn has(&self, relative: &Path) -> bool {
        self.entry(relative).is_some()
    }

    pub fn has_below(&self, relative: &Path) -> bool {
        let folder = [spelled(relative), vec![b'/']].concat();
        self.first_from(&folder)
            .is_some_and(|(next, _)| next.starts_with(&folder))
    }

    /// Whether the file is as it was when it was added.
    pub fn has_content_of(&self, checkout: &Path, file: &Path) -> bool {
        let found = file.symlink_metadata();
        found.is_ok_and(|found| self.blob_like(checkout, file, &found).is_some())
    }

    /// The blob that was added for the file, if the file is still like it. One that a filter of git's changes on the
    /// way is so only until its times change.
    pub fn blob_like(&self, checkout: &Path, file: &Path, found: &Metadata) -> Option<ObjectId> {
        let entry = self.entry(file.strip_prefix(checkout).ok()?)?;
        if found.len() != u64::from(entry.stat.size) || entry.stage_raw() != 0 {
            return None;
        }
        let is_like = self.is_untouched(entry, found) || holds_blob(file, found, entry.id);
        is_like.then_some(entry.id)
    }

    pub fn has_blob(&self, relative: &Path, blob: ObjectId) -> bool {
        self.entry(relative).is_some_and(|entry| entry.id == blob)
    }

    /// Changes with what is staged, but not when `git status` only writes down new times.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for entry in self.0.entries() {
            (entry.path(&self.0), entry.id.as_bytes(), entry.mode.bits()).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// Git trusts the times too, unless the file may have been written in the very moment of the index.
    fn is_untouched(&self, entry: &Entry, found: &Metadata) -> bool {
        let (added, index) = (entry.stat.mtime, self.0.timestamp());
        let modified = found.modified().ok();
        let changed = FileVersion::of(found).changed;
        modified.and_then(|time| Time::try_from(time).ok()) == Some(added)
            && changed.is_none_or(|time| time / 1_000_000_000 == i64::from(entry.stat.ctime.secs))
            && (i64::from(added.secs), added.nsecs) < (index.unix_seconds(), index.nanoseconds())
    }

    fn entry(&self, relative: &Path) -> Option<&Entry> {
        let name = spelled(relative);
        let (next, entry) = self.first_from(&name)?;
        (next == name).then_some(entry)
    }

    /// Git keeps the entries sorted by their bytes.
    fn first_from(&self, name: &[u8]) -> Option<(&[u8], &Entry)> {
        let entries = self.0.entries();
        let position = entries.partition_point(|entry| &**entry.path(&self.0) < name);
        let entry = entries.get(position)?;
        Some((entry.path(&self.0), entry))
    }
}

/// Whether git would make this blob of the file, or of the symlink's target.
pub fn holds_blob(file: &Path, found: &Metadata, blob: ObjectId) -> bool {
    let content = match found.file_type() {
        kind if kind.is_symlink() => {
            fs::read_link(file).map(|it| it.into_os_string().into_encoded_bytes())
        }
        kind if kind.is_file() && found.len() <= LONGEST_HASHED => fs::read(file),
        _ => return false,
    };
    let hash = |content: Vec<u8>| {
        gix_object::compute_hash(blob.kind(), gix_object::Kind::Blob, &content).ok()
    };
    content.ok().and_then(hash) == Some(blob)
}

/// As git writes a path on every platform.
pub(super) fn spelled(path: &Path) -> Vec<u8> {
    let names: Vec<_> = path.iter().map(|name| name.as_encoded_bytes()).collect();
    names.join(&b'/')
}
