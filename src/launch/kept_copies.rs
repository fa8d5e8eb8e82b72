//! Copies of the developer's files, as plain files in a private folder under the platform's state folder.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use crate::base::paths::children;
use crate::facts::Developer;

pub const DAYS_KEPT: u64 = 30;

/// The copies of one run. Nothing is on the disk before the first is made.
pub struct KeptCopies {
    /// Holds the folder of each run.
    root: Option<PathBuf>,
    folder: Option<PathBuf>,
    /// The innermost folder on the way to `root` that was there before.
    existing: PathBuf,
}

impl KeptCopies {
    pub fn new(developer: &Developer) -> Self {
        let usual = match std::env::consts::OS {
            "windows" => developer.folder("LOCALAPPDATA", "AppData/Local"),
            "macos" => developer.folder("XDG_STATE_HOME", "Library/Application Support"),
            _ => developer.folder("XDG_STATE_HOME", ".local/state"),
        };
        let chosen = developer
            .origin
            .path("XDG_STATE_HOME")
            .filter(|it| it.is_absolute());
        Self {
            root: chosen
                .map(PathBuf::from)
                .or(usual)
                .map(|state| state.join("stricttest").join("kept")),
            folder: None,
            existing: PathBuf::new(),
        }
    }

    /// Copies a file to `relative` in this run's folder, in place of any earlier copy, and returns the copy's path.
    pub fn keep(&mut self, file: &Path, relative: &Path) -> io::Result<PathBuf> {
        let copy = self.folder()?.join(relative);
        let folder = copy.parent().unwrap_or(&copy);
        fs::create_dir_all(folder)?;
        // A copy that fails half way must not cost the earlier one.
        let incoming = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
        fs::copy(file, &incoming)?;
        incoming.persist(&copy)?;
        Ok(copy)
    }

    /// Also removes the folders that were made for it, unless they hold more.
    pub fn discard(&self, copy: &Path) {
        let _ = fs::remove_file(copy);
        for folder in copy.ancestors().skip(1) {
            if folder == self.existing || fs::remove_dir(folder).is_err() {
                break;
            }
        }
    }

    /// Removes the copies of old runs.
    pub fn expire(&self) {
        let is_old = |folder: &PathBuf| {
            let age = folder
                .symlink_metadata()
                .and_then(|it| it.modified())
                .map(|it| it.elapsed());
            matches!(age, Ok(Ok(age)) if age > Duration::from_hours(24 * DAYS_KEPT))
        };
        for folder in self
            .root
            .iter()
            .flat_map(|root| children(root))
            .filter(is_old)
        {
            let _ = fs::remove_dir_all(folder);
        }
    }

    fn folder(&mut self) -> io::Result<PathBuf> {
        if let Some(folder) = &self.folder {
            return Ok(folder.clone());
        }
        let root = self.root.as_ref().ok_or(io::ErrorKind::NotFound)?;
        self.existing = root
            .ancestors()
            .find(|it| it.exists())
            .unwrap_or(root)
            .to_owned();
        let mut private = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
        private.recursive(true).create(root)?;
        let folder = tempfile::Builder::new()
            .prefix("run-")
            .tempdir_in(root)?
            .keep();
        Ok(self.folder.insert(folder).clone())
    }
}
