//! Turns the caches to preserve into variables.

use std::ffi::OsString;
use std::path::Path;

use super::Folder;
use crate::base::env::Snapshot;
use crate::base::error::{At, Result};
use crate::policy::Request;
use crate::policy::caches::to_preserve;

#[derive(Default)]
pub struct Pins {
    pub variables: Vec<(&'static str, OsString)>,
    /// The throwaway folders that some of them name.
    pub folders: Vec<Folder>,
}

impl Pins {
    pub fn make(request: &Request, env: &Snapshot) -> Result<Self> {
        let facts = request.facts;
        let mut pins = Self::default();
        for (cache, mut place) in to_preserve(request, env)? {
            if let Some(harmless) = cache.without_secrets(&facts.start.join(&place)) {
                let folder = Folder::create(&facts.temporary_directory(env), "cache")?;
                for entry in harmless {
                    let name = entry.file_name().unwrap_or_default();
                    link(&entry, &folder.path().join(name))?;
                }
                place = folder.path().to_owned();
                pins.folders.push(folder);
            }
            pins.variables.push((cache.variable, place.into()));
        }
        Ok(pins)
    }
}

#[cfg(unix)]
fn link(target: &Path, path: &Path) -> Result<()> {
    std::os::unix::fs::symlink(target, path).at("create the link", path)
}

/// A junction needs no privilege, unlike a symbolic link, but only leads to a folder.
#[cfg(windows)]
fn link(target: &Path, path: &Path) -> Result<()> {
    let made = if target.is_dir() {
        junction::create(target, path)
    } else {
        std::fs::copy(target, path).map(drop)
    };
    made.at("create the link", path)
}
