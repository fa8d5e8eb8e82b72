//! The folder that holds everything this process creates: `<tmp>/stricttest-<uid>/abc`.
//!
//! The process holds a lock on it, which the kernel drops however the process ends. That tells a later one what to
//! remove, even across containers and when process ids repeat. The parent folder spares it a scan of `<tmp>`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, io, mem};

use super::background::{BUILDER, REMOVER};
use super::lock::Lock;
use super::names::Ids;
use super::prebuilt::Prebuilt;
use super::private::{self, CHOOSE_ANOTHER};
use super::removal::remove_tree;
use super::skeleton::build_home;
use crate::base::error::{At, Result, notice};
use crate::base::throwaway::{is_of_kind, users_folder_in};
use crate::base::{lock, paths};

/// The search for dead processes ends at this many live ones, so that a start costs the same beside any number.
const MOST_LIVE_TRIED: usize = 4;
/// Waking a thread costs a test a fifth of its floor, so where tests are many it gets several folders at a time.
const REMOVED_AT_ONCE: usize = 4;

pub struct RunFolder {
    /// With its links resolved.
    pub temporary_directory: PathBuf,
    pub(super) prebuilt: Mutex<Prebuilt>,
    pub(super) path: PathBuf,
    ids: Ids,
    /// Discarded folders that wait for their removal.
    trash: Mutex<Vec<PathBuf>>,
    /// Until it is removed.
    lock: Mutex<Option<Lock>>,
}

impl RunFolder {
    /// Nothing if another process has that path.
    pub(super) fn claim(temporary_directory: &Path, path: &Path) -> Result<Option<Self>> {
        match private::create(path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Ok(None),
            created => created.at_with("create", path, CHOOSE_ANOTHER)?,
        }
        let Some(lock) = Lock::on_new(path).at("lock", path)? else {
            return Ok(None);
        };
        Ok(Some(Self {
            temporary_directory: temporary_directory.to_owned(),
            prebuilt: Mutex::default(),
            path: path.to_owned(),
            ids: Ids::new(),
            trash: Mutex::default(),
            lock: Mutex::new(Some(lock)),
        }))
    }

    /// A path that this run folder has never given out.
    pub(super) fn fresh_path(&self, kind: &str) -> Result<PathBuf> {
        let id = self.ids.next();
        if self.ids.are_all_taken() {
            return Err(io::Error::other("every name is taken")).at("add to", &self.path);
        }
        Ok(self.path.join(format!("{}{id}", &kind[..1])))
    }

    /// A home that no test has seen.
    pub(super) fn take_home(self: &Arc<Self>) -> Result<PathBuf> {
        let order = || {
            let run = Arc::downgrade(self);
            let add_one = |run: Arc<Self>| {
                let built = run.build_home().ok();
                lock(&run.prebuilt).add(built)
            };
            let chore = move || while run.upgrade().is_some_and(add_one) {};
            BUILDER.offer(Box::new(chore)).is_ok()
        };
        let ready = lock(&self.prebuilt).take(order);
        // A test may have emptied the temporary directory since it was built.
        let home = ready.filter(|home| home.exists());
        home.map_or_else(|| self.build_home(), Ok)
    }

    fn build_home(&self) -> Result<PathBuf> {
        let path = self.fresh_path("home")?;
        build_home(&path).map(|()| path)
    }

    pub(super) fn is_usable(&self) -> bool {
        let held = lock(&self.lock);
        !self.ids.are_all_taken() && held.as_ref().is_some_and(|held| held.is_on(&self.path))
    }

    /// Takes one of its folders away from its path now, and off the disk soon. Given its own path, it goes at once.
    pub(super) fn discard(self: &Arc<Self>, folder: &Path) -> Result<()> {
        if folder == self.path {
            return self.remove();
        }
        let trash = folder.with_extension("old");
        if fs::rename(folder, &trash).is_err() {
            return remove_tree(folder);
        }
        let mut waiting = lock(&self.trash);
        waiting.push(trash);
        if waiting.len() < REMOVED_AT_ONCE && lock(&self.prebuilt).are_in_demand() {
            return Ok(());
        }
        let (batch, run) = (mem::take(&mut *waiting), Arc::clone(self));
        drop(waiting);
        REMOVER.run(move || {
            // What fails here is tried again, and reported, with the whole run folder.
            batch.iter().for_each(|trash| _ = remove_tree(trash));
            drop(run);
        });
        Ok(())
    }

    /// What a killed process left.
    pub(super) fn remove_dead_siblings(&self) {
        let mut siblings = paths::children(&users_folder_in(&self.temporary_directory));
        siblings.retain(|sibling| *sibling != self.path);
        fastrand::shuffle(&mut siblings);
        let mut live = 0;
        for sibling in siblings {
            match Lock::on_abandoned(&sibling) {
                // Its own process has reported what cannot be removed, if it could.
                Some(held) => REMOVER.run(move || drop(held.remove_with(&sibling))),
                None if live + 1 == MOST_LIVE_TRIED => break,
                None => live += 1,
            }
        }
    }

    pub(super) fn remove(&self) -> Result<()> {
        // Held throughout, so that the process does not exit while another thread is at work here.
        let mut held = lock(&self.lock);
        match held.take() {
            Some(held) if held.is_on(&self.path) => held.remove_with(&self.path),
            // If a test has removed the folder, the path may be another process's by now.
            _ => Ok(()),
        }
    }
}

impl Drop for RunFolder {
    fn drop(&mut self) {
        self.remove().unwrap_or_else(notice);
    }
}

/// Whether this folder is of that kind, and belongs to a process that is alive.
pub fn is_live(folder: &Path, kind: &str) -> bool {
    is_of_kind(folder, kind)
        && folder.is_absolute()
        && folder.is_dir()
        && folder.parent().is_some_and(Lock::is_held)
}
