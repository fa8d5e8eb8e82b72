//! The folders of a preserved cache.

use std::path::Path;

use super::Found;
use crate::base::paths::children;
use crate::options::caches::Cache;

pub struct CacheFolder {
    pub cache: &'static Cache,
    /// Need not exist yet.
    pub folder: Found,
    /// The folder itself, or the entries that the tool needs and that hold no secret.
    pub harmless: Vec<Found>,
    pub secret: Vec<Found>,
}

impl CacheFolder {
    /// `place` is a list for GOPATH, and no path at all for a value such as `GOCACHE=off`.
    pub fn all_at(cache: &'static Cache, place: &Path) -> Vec<Self> {
        let folders = std::env::split_paths(place);
        folders
            .filter_map(|folder| Self::at(cache, &folder))
            .collect()
    }

    fn at(cache: &'static Cache, folder: &Path) -> Option<Self> {
        let mut secret = Vec::new();
        let harmless = if cache.name == "pythonUserBase" {
            // That is `~/.local`, which holds the data of every other program too.
            vec![folder.join("lib"), folder.join("bin")]
        } else if let Some(harmless) = cache.without_secrets(folder) {
            secret = children(folder);
            secret.retain(|entry| !harmless.contains(entry));
            harmless
        } else {
            vec![folder.to_owned()]
        };
        let harmless = harmless.iter().map(|path| Found::even_if_missing(path));
        Some(Self {
            cache,
            folder: Found::even_if_missing(folder)?,
            harmless: harmless.flatten().collect(),
            secret: secret.iter().filter_map(|path| Found::at(path)).collect(),
        })
    }
}
