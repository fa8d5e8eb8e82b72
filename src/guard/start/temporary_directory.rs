//! The run's temporary directory, and the caches in it that last from run to run.

use std::fs;
use std::path::Path;

use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::base::throwaway::{GUARD_NAME_LENGTH, keeps_homes};
use crate::facts::tools::temporary_caches;
use crate::guard::project_cache::ProjectCache;
use crate::home::Folder;
use crate::launch::Job;

pub struct TemporaryDirectory {
    folder: Folder,
    /// `None` while another run of the project has the caches.
    cache: Option<ProjectCache>,
}

impl TemporaryDirectory {
    /// Jest hashes the path of its cache into every key, so a project gets the same path each time.
    pub fn open(job: &Job, project: &Path) -> Result<Self> {
        let outer = &job.temporary_directory;
        let cache = ProjectCache::of(project, outer);
        let named = Folder::create_named(outer, &cache.name[..GUARD_NAME_LENGTH])?;
        let cache = Some(cache).filter(|_| named.is_some() && !keeps_homes(&job.env));
        let mut folder = named.map_or_else(|| Folder::create(outer, "guard"), Ok)?;
        if keeps_homes(&job.env) {
            folder.keep()?;
        }
        if let Some(saved) = cache.as_ref().and_then(ProjectCache::existing) {
            for name in cache_names() {
                let _ = fs::rename(saved.join(&name), folder.path().join(&name));
            }
        }
        Ok(Self { folder, cache })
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
        let Some(cache) = &self.cache else {
            return;
        };
        cache.remove_orphans();
        for name in cache_names().filter(|name| self.path().join(name).is_dir()) {
            if let Some(saved) = cache.create() {
                let _ = fs::rename(self.path().join(&name), saved.join(&name));
            }
        }
    }
}

fn cache_names() -> impl Iterator<Item = String> {
    temporary_caches(nix::unistd::geteuid().as_raw())
}
