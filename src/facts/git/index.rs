//! The files that git tracks.

use std::io;
use std::path::{MAIN_SEPARATOR, Path};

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

    /// Whether it has this path of its checkout, or anything below it.
    pub fn covers(&self, relative: &Path) -> bool {
        let mut name = relative.as_os_str().as_encoded_bytes().to_vec();
        for byte in name
            .iter_mut()
            .filter(|byte| **byte == MAIN_SEPARATOR as u8)
        {
            *byte = b'/';
        }
        let is_file = self.first_from(&name) == Some(&name);
        name.push(b'/');
        is_file
            || self
                .first_from(&name)
                .is_some_and(|next| next.starts_with(&name))
    }

    /// Git keeps the entries sorted by their bytes.
    fn first_from(&self, name: &[u8]) -> Option<&[u8]> {
        let entries = self.0.entries();
        let position = entries.partition_point(|entry| &**entry.path(&self.0) < name);
        entries.get(position).map(|entry| &**entry.path(&self.0))
    }
}
