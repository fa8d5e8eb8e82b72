//! A private folder that is removed with its owner.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::platform::create_private;
use super::run::Run;
use crate::base::error::{At, Result, notice};
use crate::base::paths::file_name;
use crate::base::throwaway::LOOSE_HOME_PREFIX;
use crate::policy::TOOL_FOLDERS;

pub struct Folder {
    pub(super) run: Arc<Run>,
    path: PathBuf,
    is_owned: bool,
}

impl Folder {
    /// `kind` starts its name.
    pub fn create(temporary_directory: &Path, kind: &str) -> Result<Self> {
        Run::within(temporary_directory, |run| {
            let path = run.fresh_path(kind);
            create_private(&path).at("create", &path)?;
            Ok(Self::own(run, path))
        })
    }

    /// For `Places::tools`, beside a home that has to start empty.
    pub fn for_tools(temporary_directory: &Path) -> Result<Self> {
        let folder = Self::create(temporary_directory, "tools")?;
        for inner in TOOL_FOLDERS.map(|name| folder.path.join(name)) {
            fs::create_dir_all(&inner).at("create", &inner)?;
        }
        Ok(folder)
    }

    pub(super) fn own(run: &Arc<Run>, path: PathBuf) -> Self {
        Self {
            run: Arc::clone(run),
            path,
            is_owned: true,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    /// Moves the folder out of the run, where no clean-up reaches it, and says where it is.
    pub fn keep(&mut self) -> Result<()> {
        // The run's name is random, so this one is free.
        let names = [self.path.parent().unwrap_or(&self.path), &self.path].map(file_name);
        let kept = self
            .run
            .temporary_directory
            .join(format!("{LOOSE_HOME_PREFIX}{}", names.join("-")));
        fs::rename(&self.path, &kept).at("keep", &self.path)?;
        notice(format_args!("keeping the home {}", kept.display()));
        (self.path, self.is_owned) = (kept, false);
        Ok(())
    }

    /// Like dropping it, but reports a failure.
    pub fn close(mut self) -> Result<()> {
        self.remove()
    }

    fn remove(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_owned) {
            self.run.discard(&self.path)
        } else {
            Ok(())
        }
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = self.remove();
    }
}
