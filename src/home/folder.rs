//! A private folder that is removed with its owner.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::run_folder::RunFolder;
use super::{private, registry};
use crate::base::error::{At, Result, notice};
use crate::base::throwaway::LOOSE_HOME_PREFIX;
use crate::variables::{GIT_FILES, Places};

pub struct Folder {
    run: Arc<RunFolder>,
    path: PathBuf,
    is_owned: bool,
}

impl Folder {
    /// The first letter of `kind` starts its name.
    pub fn create(temporary_directory: &Path, kind: &str) -> Result<Self> {
        registry::within(temporary_directory, |run| {
            let path = run.fresh_path(kind)?;
            private::create(&path).at("create", &path)?;
            Ok(Self::own(run, path))
        })
    }

    /// The guard's temporary directory, at a path that is the same in each run. Nothing while a live process has it.
    pub fn create_named(temporary_directory: &Path, name: &str) -> Result<Option<Self>> {
        debug_assert_eq!(name.len(), crate::base::throwaway::GUARD_NAME_LENGTH);
        let run = registry::start_named(temporary_directory, name)?;
        Ok(run.map(|run| Self::own(&run, run.path.clone())))
    }

    /// With the XDG folders and, if asked, git's two files.
    pub fn for_home(temporary_directory: &Path, with_git_files: bool) -> Result<Self> {
        let home = registry::within(temporary_directory, |run| {
            Ok(Self::own(run, run.take_home()?))
        })?;
        if !with_git_files {
            for file in GIT_FILES.map(|name| home.path.join(name)) {
                fs::remove_file(&file).at("remove", &file)?;
            }
        }
        Ok(home)
    }

    fn own(run: &Arc<RunFolder>, path: PathBuf) -> Self {
        Self {
            run: Arc::clone(run),
            path,
            is_owned: true,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What a plan needs to know, with this folder as the home.
    pub fn places(&self) -> Places {
        Places::at(&self.path, &self.run.temporary_directory)
    }

    pub fn is_empty(&self) -> bool {
        fs::read_dir(&self.path).is_ok_and(|mut entries| entries.next().is_none())
    }

    /// Moves the folder out of the run folder, where no clean-up reaches it, and says where it is.
    pub fn keep(&mut self) -> Result<()> {
        let name = format!("{LOOSE_HOME_PREFIX}{:08x}", fastrand::u32(..));
        let kept = self.run.temporary_directory.join(name);
        fs::rename(&self.path, &kept).at("keep", &self.path)?;
        notice(format_args!("keeping the home {}", kept.display()));
        self.path = kept;
        self.is_owned = false;
        Ok(())
    }

    /// Like dropping it, but reports a failure.
    pub fn close(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_owned) {
            self.run.discard(&self.path)?;
        }
        Ok(())
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Anything else is tried again, and reported, with its run folder.
        if let Err(error) = self.close()
            && self.path == self.run.path
        {
            notice(error);
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use crate::base::throwaway::{is_throwaway, users_folder_in};

    #[test]
    fn a_named_folder_has_one_owner_at_a_time_and_starts_empty() {
        let temporary = tempfile::tempdir().unwrap();
        let path = users_folder_in(&temporary.path().canonicalize().unwrap()).join("a1b2c3");
        fs::create_dir_all(path.join("left by a killed run")).unwrap();
        let create = || Folder::create_named(temporary.path(), "a1b2c3").unwrap();

        let first = create().unwrap();
        assert_eq!(first.path(), path);
        assert_eq!(fs::read_dir(&path).unwrap().count(), 0);
        assert!(create().is_none());
        assert!(!is_throwaway(&path.join("own")));
        drop(first);
        assert!(!path.exists());
        assert!(create().is_some());
    }
}
