//! Copies of the developer's files, as plain files in private folders under the platform's state folder.
//!
//! `stricttest/kept` has a folder for each run that left copies, named `run-PROJECT-NUMBER-RANDOM`.
//! `stricttest/spare/PROJECT` has the copies that its next run may use again.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use crate::base::paths::{self, children, file_name};
use crate::facts::Developer;

pub const DAYS_KEPT: u64 = 30;
const DAYS_SPARE: u64 = 7;
const KEPT: &str = "kept";
const SPARE: &str = "spare";
/// The name of a copy until it is whole.
const INCOMING: &str = ".incoming";

/// The copies of one run. Nothing is on the disk before the first is made.
#[derive(Clone)]
pub struct KeptCopies {
    /// `stricttest` in the state folder.
    root: Option<PathBuf>,
    /// The mark of the project. The guard's runs all share one, since none looks at another's copies.
    project: String,
    folder: Option<PathBuf>,
    /// The innermost folder on the way to `root` that is not ours, and so stays.
    pub existing: PathBuf,
}

impl KeptCopies {
    /// They lie outside the project, where `git clean` does not take them along with the files.
    pub fn of_project(project: &Path, developer: &Developer) -> Self {
        let is_outside = |state: &PathBuf| {
            paths::resolve(state).is_ok_and(|state| !paths::is_within(&state, project))
        };
        let state = state_folders(developer).find(is_outside);
        let mut on_the_way = state.iter().flat_map(|state| state.ancestors());
        Self {
            existing: on_the_way
                .find(|it| it.exists())
                .map(PathBuf::from)
                .unwrap_or_default(),
            root: state.map(|state| state.join("stricttest")),
            project: mark_of(project),
            folder: None,
        }
    }

    /// `existing` is what it was in that run.
    pub fn of_killed_run(&self, folder: PathBuf, existing: PathBuf) -> Self {
        // It may have left half a copy.
        let _ = fs::remove_file(folder.join(INCOMING));
        Self {
            folder: Some(folder),
            existing,
            ..self.clone()
        }
    }

    /// The folders of this project's runs, with their numbers, from the oldest.
    pub fn runs_of_project(&self) -> Vec<(u64, PathBuf)> {
        let with_number = |folder: PathBuf| {
            let name = file_name(&folder).into_owned();
            let rest = name.strip_prefix(&format!("run-{}-", self.project))?;
            Some((rest.split_once('-')?.0.parse().ok()?, folder))
        };
        let mut runs: Vec<_> = self
            .folders_in(KEPT)
            .into_iter()
            .filter_map(with_number)
            .collect();
        runs.sort();
        runs
    }

    /// `None` until something has been kept.
    pub fn path(&self) -> Option<&Path> {
        self.folder.as_deref()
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
        let kept = make(&incoming).and_then(|()| move_to(&incoming, &copy));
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

    /// Moves the project's spare copies, if it has any, to this path. So no other run can have them meanwhile.
    pub fn take_spares(&self, tree: &Path) {
        if let Some(spares) = self.spares() {
            let _ = fs::rename(&spares, tree);
            self.remove_empty_folders_above(&spares);
        }
    }

    /// Leaves this tree to the next run. It goes instead if another run has left one meanwhile.
    pub fn leave_as_spares(&self, tree: &Path) {
        let Some(spares) = self.spares().filter(|_| tree.exists()) else {
            return;
        };
        let around = spares.parent().unwrap_or(&spares);
        if create_private(around)
            .and_then(|()| fs::rename(tree, &spares))
            .is_err()
        {
            let _ = fs::remove_dir_all(tree);
        }
    }

    /// One level down, so that the time of the project's folder tells when they were last used.
    fn spares(&self) -> Option<PathBuf> {
        let all = self.root.as_ref()?.join(SPARE);
        Some(all.join(&self.project).join("files"))
    }

    /// Removes the copies of old runs, and the spares that no run has used for long.
    pub fn expire(&self) {
        let remove = |folder: &Path| {
            let _ = fs::remove_dir_all(folder);
            self.remove_empty_folders_above(folder);
        };
        for folder in self.folders_in(KEPT) {
            if is_older(&folder, DAYS_KEPT) {
                remove(&folder);
            }
        }
        for folder in self.folders_in(SPARE) {
            // First out of reach, or a run could take them while they are being removed.
            let expired = folder.with_extension("expired");
            if is_older(&folder, DAYS_SPARE) && fs::rename(&folder, &expired).is_ok() {
                remove(&expired);
            }
        }
    }

    /// Returns this run's folder.
    pub fn create(&mut self) -> io::Result<PathBuf> {
        let folder = match (&self.folder, &self.root) {
            (Some(folder), _) => folder.clone(),
            (None, Some(root)) => root.join(KEPT).join(self.new_name()),
            (None, None) => return Err(io::Error::other("there is no state folder")),
        };
        create_private(&folder)?;
        Ok(self.folder.insert(folder).clone())
    }

    /// The number tells the order of a project's runs, also where the clock was set back.
    fn new_name(&self) -> String {
        let last = self.runs_of_project().pop().map_or(0, |(number, _)| number);
        format!(
            "run-{}-{}-{:08x}",
            self.project,
            last + 1,
            fastrand::u32(..)
        )
    }

    fn folders_in(&self, name: &str) -> Vec<PathBuf> {
        let root = self.root.iter();
        root.flat_map(|root| children(&root.join(name))).collect()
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

/// Stands for a project's path in a name.
pub fn mark_of(project: &Path) -> String {
    let mut hasher = DefaultHasher::new();
    project.hash(&mut hasher);
    format!("{:012x}", hasher.finish() >> 16)
}

/// Makes the folders on the way.
pub fn move_to(file: &Path, place: &Path) -> io::Result<()> {
    fs::create_dir_all(place.parent().unwrap_or(place))?;
    fs::rename(file, place)
}

fn create_private(folder: &Path) -> io::Result<()> {
    let mut private = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
    private.recursive(true);
    // A run that ends just now removes the folders on the way.
    private.create(folder).or_else(|_| private.create(folder))
}

fn is_older(folder: &Path, days: u64) -> bool {
    let modified = folder.symlink_metadata().and_then(|it| it.modified());
    let age = modified.ok().and_then(|time| time.elapsed().ok());
    age.is_some_and(|age| age > Duration::from_hours(24 * days))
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
