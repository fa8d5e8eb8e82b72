//! Copies of the developer's files, as plain files in a private folder under the platform's state folder.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use crate::base::paths::{self, children};
use crate::facts::Developer;

pub const DAYS_KEPT: u64 = 30;
/// The name of a copy until it is whole.
const INCOMING: &str = ".incoming";

/// The copies of one run. Nothing is on the disk before the first is made.
pub struct KeptCopies {
    /// Holds the folder of each run.
    root: Option<PathBuf>,
    folder: Option<PathBuf>,
    /// The innermost folder on the way to `root` that is not ours, and so stays.
    existing: PathBuf,
}

impl KeptCopies {
    #[cfg(target_os = "linux")]
    pub fn new(developer: &Developer) -> Self {
        Self::under(state_folders(developer).next())
    }

    /// In the project, `git clean` would take the copies along with the files.
    pub fn outside(project: &Path, developer: &Developer) -> Self {
        let is_outside = |state: &PathBuf| {
            paths::resolve(state).is_ok_and(|state| !paths::is_within(&state, project))
        };
        Self::under(state_folders(developer).find(is_outside))
    }

    fn under(state: Option<PathBuf>) -> Self {
        let mut on_the_way = state.iter().flat_map(|state| state.ancestors());
        Self {
            existing: on_the_way
                .find(|it| it.exists())
                .map(PathBuf::from)
                .unwrap_or_default(),
            root: state.map(|state| state.join("stricttest").join("kept")),
            folder: None,
        }
    }

    /// Those of another run. `existing` is what `Self::existing` gave there.
    pub fn of_run(&self, folder: PathBuf, existing: PathBuf) -> Self {
        Self {
            root: self.root.clone(),
            folder: Some(folder),
            existing,
        }
    }

    pub fn existing(&self) -> &Path {
        &self.existing
    }

    /// The folders of all runs that have left any.
    pub fn runs(&self) -> Vec<PathBuf> {
        self.root.iter().flat_map(|root| children(root)).collect()
    }

    /// `None` until something has been kept.
    pub fn path(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// On the disk that takes the copies.
    pub fn free_bytes(&self) -> Option<u64> {
        fs4::available_space(&self.existing).ok()
    }

    /// Copies a file to `relative` in this run's folder, in place of any earlier copy, and returns the copy's path.
    pub fn keep(&mut self, file: &Path, relative: &Path) -> io::Result<PathBuf> {
        // This clones where the file system can.
        self.keep_with(relative, |copy| fs::copy(file, copy).map(drop))
    }

    /// The same, for a file that `make` creates at the path which it is given.
    pub fn keep_with(
        &mut self,
        relative: &Path,
        make: impl FnOnce(&Path) -> io::Result<()>,
    ) -> io::Result<PathBuf> {
        let folder = self.create()?;
        // A copy that fails half way must neither cost the earlier one nor pass for a whole one.
        let (incoming, copy) = (folder.join(INCOMING), folder.join(relative));
        let kept = make(&incoming).and_then(|()| {
            fs::create_dir_all(copy.parent().unwrap_or(&folder))?;
            fs::rename(&incoming, &copy)
        });
        if kept.is_err() {
            let _ = fs::remove_file(&incoming);
            self.remove_empty_folders_above(&copy);
        }
        kept.map(|()| copy)
    }

    /// Also removes the folders that were made for it, unless they hold more.
    pub fn discard(&self, copy: &Path) {
        let _ = fs::remove_file(copy);
        self.remove_empty_folders_above(copy);
    }

    /// A run that was killed may have left half a copy.
    pub fn discard_incoming(&self) {
        if let Some(folder) = &self.folder {
            let _ = fs::remove_file(folder.join(INCOMING));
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
        for folder in self.runs().into_iter().filter(is_old) {
            let _ = fs::remove_dir_all(&folder);
            self.remove_empty_folders_above(&folder);
        }
    }

    /// Returns this run's folder.
    pub fn create(&mut self) -> io::Result<PathBuf> {
        let folder = match (&self.folder, &self.root) {
            (Some(folder), _) => folder.clone(),
            (None, Some(root)) => root.join(format!("run-{:012x}", fastrand::u64(..1 << 48))),
            (None, None) => return Err(io::Error::other("there is no state folder")),
        };
        if !folder.is_dir() {
            let mut private = fs::DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
            private.recursive(true);
            // A run that ends just now removes the folders on the way.
            private
                .create(&folder)
                .or_else(|_| private.create(&folder))?;
        }
        Ok(self.folder.insert(folder).clone())
    }

    fn remove_empty_folders_above(&self, entry: &Path) {
        for folder in entry.ancestors().skip(1) {
            let stays = folder == self.existing || !folder.starts_with(&self.existing);
            if stays || fs::remove_dir(folder).is_err_and(|it| it.kind() != io::ErrorKind::NotFound)
            {
                break;
            }
        }
    }
}

/// The one that the developer has chosen, and then the platform's.
fn state_folders(developer: &Developer) -> impl Iterator<Item = PathBuf> {
    let in_home = |path| developer.home.as_ref().map(|home| home.join(path));
    let usual = match std::env::consts::OS {
        "windows" => developer.folder("LOCALAPPDATA", r"AppData\Local"),
        "macos" => in_home("Library/Application Support"),
        _ => in_home(".local/state"),
    };
    let chosen = developer.origin.path("XDG_STATE_HOME");
    let chosen = chosen.filter(|it| it.is_absolute()).map(PathBuf::from);
    chosen.into_iter().chain(usual)
}
