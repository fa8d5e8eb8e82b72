//! `chdir(t)` and its undoing. A relative path that was meant for a fixture must never resolve in the checkout, so
//! only that move is undone, and only when nothing of its test can run any more.

use std::path::{Path, PathBuf};
use std::{env, io};

use super::stack::{Floor, Move};
use super::thread_start::ThreadStart;
use super::{Environments, Host};
use crate::base::env::Name;
use crate::base::error::{At, FloorError, Result};
use crate::home::Folder;

#[derive(Default)]
pub struct WorkingDirectory {
    /// Where the process belongs, while it waits in an empty folder for late work to end.
    awaited: Option<PathBuf>,
    /// Kept to the end, since a floor may have to come back to one.
    empty_folders: Vec<Folder>,
}

impl WorkingDirectory {
    pub fn enter(&mut self, folder: &Path, host: &dyn Host) -> Result<Move> {
        let to = std::path::absolute(folder)
            .and_then(dunce::canonicalize)
            .at("enter", folder)?;
        let from = self.awaited_folder().or_else(current);
        go(&to, host)?;
        self.awaited = None;
        Ok(Move { from, to })
    }

    /// Undoes the moves of the floors that are over, and ends a wait that is no longer needed.
    pub fn leave(
        &mut self,
        finished: &[Floor],
        must_wait: bool,
        start: &ThreadStart,
        host: &dyn Host,
    ) -> Result<()> {
        let way_back = self.way_back(finished);
        self.awaited = way_back.clone().filter(|_| must_wait);
        let moved = match way_back {
            Some(_) if must_wait => self.enter_empty_folder(start, host),
            Some(folder) => go(&folder, host),
            None => Ok(()),
        };
        let mut homes = finished.iter().filter_map(|floor| floor.home.as_ref());
        let is_in_removed_home =
            |folder: PathBuf| homes.any(|home| folder.starts_with(home.path()));
        if !finished.is_empty() && current().is_some_and(is_in_removed_home) {
            self.enter_empty_folder(start, host)?;
        }
        moved
    }

    pub fn has_waited(&self) -> bool {
        !self.empty_folders.is_empty()
    }

    /// `PWD` must not lead late work to the checkout, nor name an empty folder that the process has left.
    pub fn correct_variable(&self, environments: &mut Environments) {
        let is_waiting = self.awaited_folder().is_some();
        let is_stale = |named: &Path| is_waiting || self.is_empty_folder(named);
        if environments.visible().path("PWD").is_some_and(is_stale)
            && let Some(folder) = current()
        {
            environments.apply((&Name::new("PWD"), Some(folder.as_os_str())));
        }
    }

    /// Where the process belongs, if it is still waiting in an empty folder.
    fn awaited_folder(&self) -> Option<PathBuf> {
        let is_waiting = || current().is_some_and(|folder| self.is_empty_folder(&folder));
        self.awaited.clone().filter(|_| is_waiting())
    }

    fn is_empty_folder(&self, path: &Path) -> bool {
        self.empty_folders.iter().any(|empty| empty.path() == path)
    }

    pub fn enter_empty_folder(&mut self, start: &ThreadStart, host: &dyn Host) -> Result<()> {
        if let Some(folder) = self.empty_folders.last().filter(|it| it.is_empty()) {
            return go(folder.path(), host);
        }
        let temporary_directory = start.facts(host)?.temporary_directory(&start.env);
        let folder = Folder::create(&temporary_directory, "empty")?;
        let entered = go(folder.path(), host);
        self.empty_folders.push(folder);
        entered
    }

    /// `None` where there is nothing to undo, as after a `process.chdir` of the test's own.
    fn way_back(&self, finished: &[Floor]) -> Option<PathBuf> {
        let mut way_back = self.awaited_folder();
        for step in finished.iter().rev().flat_map(|floor| &floor.moved) {
            // A folder that the test has deleted has no name any more.
            let here = way_back.clone().or_else(current);
            if here.is_none_or(|here| here == step.to) {
                way_back = step.from.clone();
            }
        }
        way_back
    }
}

/// With its links resolved, which Windows does not do by itself.
fn current() -> Option<PathBuf> {
    let folder = env::current_dir().ok()?;
    if cfg!(windows) {
        dunce::canonicalize(folder).ok()
    } else {
        Some(folder)
    }
}

/// Asks the system afterwards, since the suite may have mocked Node's function.
fn go(folder: &Path, host: &dyn Host) -> Result<()> {
    if let Some(cause) = host.chdir(folder)? {
        return Err(io::Error::other(cause)).at("enter", folder);
    }
    if current() != dunce::canonicalize(folder).ok() {
        return Err(FloorError::ChdirMocked.into());
    }
    Ok(())
}
