//! The files that git tracks.

use std::io;
use std::path::Path;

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
        self.first_from(&name) == Some(&name)
    }

    /// Whether it has this path, or anything below it.
    pub fn covers(&self, relative: &Path) -> bool {
        let folder = [spelled(relative), vec![b'/']].concat();
        let next = self.first_from(&folder);
        self.has(relative) || next.is_some_and(|next| next.starts_with(&folder))
    }

    /// Git keeps the entries sorted by their bytes.
    fn first_from(&self, name: &[u8]) -> Option<&[u8]> {
        let entries = self.0.entries();
        let position = entries.partition_point(|entry| &**entry.path(&self.0) < name);
        entries.get(position).map(|entry| &**entry.path(&self.0))
    }
}

/// As git writes a path on every platform.
fn spelled(path: &Path) -> Vec<u8> {
    let names: Vec<_> = path.iter().map(|name| name.as_encoded_bytes()).collect();
    names.join(&b'/')
}
