//! The files that git tracks.

use std::path::Path;
use std::{fs, io};

use gix_index::Entry;
use gix_index::entry::stat::Time;
use gix_index::hash::Kind;

use super::Repository;
use crate::base::error::{At, Result};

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
        let name = spelled(relative);
        self.first_from(&name).is_some_and(|(next, _)| next == name)
    }

    pub fn has_below(&self, relative: &Path) -> bool {
        let folder = [spelled(relative), vec![b'/']].concat();
        self.first_from(&folder)
            .is_some_and(|(next, _)| next.starts_with(&folder))
    }

    /// Whether the file is as it was when it was added. One that a filter of git's changes on the way never is.
    pub fn has_content_of(&self, checkout: &Path, file: &Path) -> bool {
        let name = spelled(file.strip_prefix(checkout).unwrap_or(file));
        let entry = self.first_from(&name).filter(|(next, _)| *next == name);
        let (Some((_, entry)), Ok(found)) = (entry, file.symlink_metadata()) else {
            return false;
        };
        if found.len() != u64::from(entry.stat.size) || entry.stage_raw() != 0 {
            return false;
        }
        // Git trusts the time too, unless the file may have been written in the very moment of the index.
        let modified = found
            .modified()
            .ok()
            .and_then(|time| Time::try_from(time).ok());
        let is_older_than_index =
            i64::from(entry.stat.mtime.secs) < self.0.timestamp().unix_seconds();
        if modified == Some(entry.stat.mtime) && is_older_than_index {
            return true;
        }
        let content = match found.file_type() {
            kind if kind.is_symlink() => {
                fs::read_link(file).map(|it| it.into_os_string().into_encoded_bytes())
            }
            kind if kind.is_file() => fs::read(file),
            _ => return false,
        };
        let hash = |content: Vec<u8>| {
            gix_object::compute_hash(entry.id.kind(), gix_object::Kind::Blob, &content).ok()
        };
        content.ok().and_then(hash) == Some(entry.id)
    }

    /// Git keeps the entries sorted by their bytes.
    fn first_from(&self, name: &[u8]) -> Option<(&[u8], &Entry)> {
        let entries = self.0.entries();
        let position = entries.partition_point(|entry| &**entry.path(&self.0) < name);
        entries
            .get(position)
            .map(|entry| (&**entry.path(&self.0), entry))
    }
}

/// As git writes a path on every platform.
pub(super) fn spelled(path: &Path) -> Vec<u8> {
    let names: Vec<_> = path.iter().map(|name| name.as_encoded_bytes()).collect();
    names.join(&b'/')
}
