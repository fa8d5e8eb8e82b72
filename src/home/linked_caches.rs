//! Preserved caches, without the secrets that some of them hold.

#[cfg(unix)]
use std::os::unix::fs::symlink as link;

use super::Folder;
use crate::base::env::Snapshot;
use crate::base::error::{At, Result};
use crate::facts::Facts;
use crate::variables::CachePlace;

pub struct LinkedCaches {
    pub places: Vec<CachePlace>,
    /// For each cache that holds a secret, a throwaway folder that links to the rest, and is its place.
    pub links: Vec<Folder>,
}

impl LinkedCaches {
    pub fn make(mut places: Vec<CachePlace>, facts: &Facts, env: &Snapshot) -> Result<Self> {
        let mut links = Vec::new();
        for (cache, place) in &mut places {
            if let Some(harmless) = cache.without_secrets(&facts.start.join(&place)) {
                let folder = Folder::create(&facts.temporary_directory(env), "cache")?;
                for entry in harmless {
                    let path = folder.path().join(entry.file_name().unwrap_or_default());
                    link(&entry, &path).at("create the link", &path)?;
                }
                *place = folder.path().to_owned();
                links.push(folder);
            }
        }
        Ok(Self { places, links })
    }
}

/// A junction needs no privilege, unlike a symbolic link, but only leads to a folder.
#[cfg(windows)]
fn link(target: &std::path::Path, path: &std::path::Path) -> std::io::Result<()> {
    if target.is_dir() {
        junction::create(target, path)
    } else {
        std::fs::copy(target, path).map(drop)
    }
}
