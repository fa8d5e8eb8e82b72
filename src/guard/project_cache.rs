//! The folder in which the guard keeps a project's caches from run to run: those of tools, and the record of what
//! runs have made. It lies in `.stricttest-<uid>` in the temporary directory.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use crate::base::paths::children;
use crate::base::throwaway::persistent_cache_path;
use crate::home::persistent_cache_dir;
use crate::launch::kept_copies::mark_of;

/// A file that holds the project's path.
const OWNER: &str = "project";

pub struct ProjectCache {
    /// The same in each run of the project.
    pub name: String,
    project: PathBuf,
    temporary_directory: PathBuf,
}

impl ProjectCache {
    pub fn of(project: &Path, temporary_directory: &Path) -> Self {
        Self {
            name: mark_of(project),
            project: project.to_owned(),
            temporary_directory: temporary_directory.to_owned(),
        }
    }

    /// `None` also where the folder around it is not this user's.
    pub fn existing(&self) -> Option<PathBuf> {
        Some(self.parent()?.join(&self.name)).filter(|folder| folder.is_dir())
    }

    pub fn create(&self) -> Option<PathBuf> {
        let folder = persistent_cache_dir(&self.temporary_directory)
            .ok()?
            .join(&self.name);
        if !folder.join(OWNER).exists() {
            fs::create_dir_all(&folder).ok()?;
            fs::write(
                folder.join(OWNER),
                self.project.as_os_str().as_encoded_bytes(),
            )
            .ok()?;
        }
        Some(folder)
    }

    /// Removes the caches of the projects that no longer exist.
    pub fn remove_orphans(&self) {
        for folder in self.parent().iter().flat_map(|parent| children(parent)) {
            let owner = fs::read(folder.join(OWNER)).unwrap_or_default();
            if !Path::new(&OsString::from_vec(owner)).exists() {
                let _ = fs::remove_dir_all(folder);
            }
        }
    }

    fn parent(&self) -> Option<PathBuf> {
        let exists = persistent_cache_path(&self.temporary_directory).exists();
        exists.then(|| persistent_cache_dir(&self.temporary_directory).ok())?
    }
}
