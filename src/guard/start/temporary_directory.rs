//! The run's temporary directory, and the caches in it that last from run to run.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::base::paths::children;
use crate::base::throwaway::{GUARD_NAME_LENGTH, keeps_homes};
use crate::home::{self, Folder};
use crate::launch::Job;

pub struct TemporaryDirectory {
    folder: Folder,
    /// The project's name on the shelf, unless another run of the project has its caches.
    shelved_as: Option<String>,
    /// The machine's, in which it lies.
    outer: PathBuf,
}

impl TemporaryDirectory {
    /// Jest hashes the path of its cache into every key, so a project gets the same path each time.
    pub fn open(job: &Job, project: &Path) -> Result<Self> {
        let outer = &job.temporary_directory;
        let mut hasher = DefaultHasher::new();
        project.hash(&mut hasher);
        let name = format!("{:016x}", hasher.finish());
        let named = Folder::create_named(outer, &name[..GUARD_NAME_LENGTH])?;
        let shelved_as = named
            .as_ref()
            .filter(|_| !keeps_homes(&job.env))
            .map(|_| name);
        let mut folder = named.map_or_else(|| Folder::create(outer, "guard"), Ok)?;
        if keeps_homes(&job.env) {
            folder.keep()?;
        }
        if let Some(name) = &shelved_as
            && home::persistent_cache_path(outer).exists()
        {
            move_all(
                &children(&home::persistent_cache_dir(outer)?.join(name)),
                folder.path(),
            );
        }
        Ok(Self {
            folder,
            shelved_as,
            outer: outer.clone(),
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn name_in(&self, env: &mut Snapshot) {
        env.set("TMPDIR", self.path());
        for other in ["TMP", "TEMP"] {
            if env.get(other).is_some() {
                env.set(other, self.path());
            }
        }
    }
}

impl Drop for TemporaryDirectory {
    /// A cache that cannot be saved only makes the next run slower.
    fn drop(&mut self) {
        let mut caches = cache_names().map(|name| self.path().join(name)).to_vec();
        caches.retain(|cache| cache.is_dir());
        if let Some(name) = self.shelved_as.as_ref().filter(|_| !caches.is_empty())
            && let Ok(shelf) = home::persistent_cache_dir(&self.outer)
            && fs::create_dir_all(shelf.join(name)).is_ok()
        {
            move_all(&caches, &shelf.join(name));
        }
    }
}

/// The folders in which tools keep what they have compiled.
fn cache_names() -> [String; 5] {
    let user = nix::unistd::geteuid().as_raw();
    [
        format!("jest_{}", in_base_36(user)),
        format!("tsx-{user}"),
        format!("v8-compile-cache-{user}"),
        format!("playwright-transform-cache-{user}"),
        "node-compile-cache".to_owned(),
    ]
}

fn in_base_36(number: u32) -> String {
    let mut text = if number < 36 {
        String::new()
    } else {
        in_base_36(number / 36)
    };
    text.extend(char::from_digit(number % 36, 36));
    text
}

fn move_all(entries: &[PathBuf], folder: &Path) {
    for entry in entries {
        let _ = fs::rename(entry, folder.join(entry.file_name().unwrap_or_default()));
    }
}
