//! The folder that holds everything this process creates: `<tmp>/stricttest-<uid>/<run>`.
//!
//! The process holds a lock on it, which the kernel drops however the process ends. That tells a later run what to
//! remove, even across containers and when process ids repeat. The parent folder spares it a scan of `<tmp>`.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Once};

use super::remove::remove_tree;
use super::skeleton::Skeleton;
use super::{janitor, platform};
use crate::base::error::{At, Error, Result, notice};
use crate::base::throwaway::PARENT_NAME;
use crate::base::{lock, paths};

const CHOOSE_ANOTHER: &str =
    "Set TMPDIR (TEMP on Windows) to a folder that exists and that you can write to.";

static RUNS: Mutex<Vec<Arc<Run>>> = Mutex::new(Vec::new());

pub struct Run {
    asked_for: PathBuf,
    /// With its links resolved.
    pub temporary_directory: PathBuf,
    folder: PathBuf,
    counter: AtomicU64,
    spares: Mutex<Vec<Skeleton>>,
    _lock: File,
}

impl Run {
    /// Calls `create` with this process's run in the given temporary directory.
    pub fn within<T>(
        temporary_directory: &Path,
        create: impl Fn(&Arc<Self>) -> Result<T>,
    ) -> Result<T> {
        let run = Self::at(temporary_directory)?;
        match create(&run) {
            // A test may have emptied the temporary directory.
            Err(_) if !run.folder.exists() => {
                lock(&RUNS).retain(|known| !Arc::ptr_eq(known, &run));
                create(&Self::at(temporary_directory)?)
            }
            result => result,
        }
    }

    fn at(temporary_directory: &Path) -> Result<Arc<Self>> {
        let mut runs = lock(&RUNS);
        if let Some(run) = runs.iter().find(|run| run.asked_for == temporary_directory) {
            return Ok(Arc::clone(run));
        }
        let run = Arc::new(Self::start(temporary_directory)?);
        runs.retain(|run| Arc::strong_count(run) > 1);
        runs.push(Arc::clone(&run));
        drop(runs);
        remove_at_exit();
        run.adopt_dead_runs();
        Ok(run)
    }

    fn start(asked_for: &Path) -> Result<Self> {
        let unusable = |error: Error| error.with_remedy(CHOOSE_ANOTHER);
        let temporary_directory = dunce::canonicalize(asked_for)
            .at("use the temporary directory", asked_for)
            .map_err(unusable)?;
        refuse_odd_name(&temporary_directory)
            .at("use the temporary directory", asked_for)
            .map_err(unusable)?;
        let parent = temporary_directory.join(&*PARENT_NAME);
        match platform::create_private(&parent) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                platform::check_owner(&parent)
            }
            created => created,
        }
        .at("create", &parent)
        .map_err(unusable)?;
        loop {
            let create = |path: &Path| platform::create_private(path);
            let made = tempfile::Builder::new()
                .prefix("")
                .rand_bytes(8)
                .disable_cleanup(true)
                .make_in(&parent, create);
            let folder = made
                .at("create a folder in", &parent)
                .map_err(unusable)?
                .path()
                .to_owned();
            // Where the file system has no locks, nobody can take this one either, so nothing is swept.
            let locked = platform::open_lock(&folder).inspect(|file| _ = file.lock());
            // Until it was locked, another process could take the folder for a dead one.
            if folder.exists() {
                let (asked_for, _lock) = (asked_for.to_owned(), locked.at("lock", &folder)?);
                return Ok(Self {
                    asked_for,
                    temporary_directory,
                    folder,
                    counter: AtomicU64::new(0),
                    spares: Mutex::default(),
                    _lock,
                });
            }
        }
    }

    fn adopt_dead_runs(self: &Arc<Self>) {
        for other in paths::children(self.parent())
            .iter()
            .filter(|other| **other != self.folder)
        {
            if let Ok(file) = platform::open_lock(other)
                && file.try_lock().is_ok()
            {
                // Windows moves no folder that has a file open.
                let _held = cfg!(unix).then_some(file);
                let _ = self.discard(other);
            }
        }
    }

    /// The folder that holds the runs of this user.
    pub fn parent(&self) -> &Path {
        self.folder.parent().unwrap_or(&self.folder)
    }

    /// A path that has never been used.
    pub fn fresh_path(&self, kind: &str) -> PathBuf {
        self.folder.join(format!(
            "{kind}{}",
            self.counter.fetch_add(1, Ordering::Relaxed)
        ))
    }

    pub(super) fn spares(&self) -> MutexGuard<'_, Vec<Skeleton>> {
        lock(&self.spares)
    }

    /// Takes something away from its path now, and off the disk soon.
    pub(super) fn discard(self: &Arc<Self>, path: &Path) -> Result<()> {
        let trash = self.fresh_path("trash");
        if fs::rename(path, &trash).is_err() {
            return remove_tree(path);
        }
        let run = Arc::clone(self);
        janitor::later(move || {
            // What fails here is tried again, and reported, when the run ends.
            let _ = remove_tree(&trash);
            drop(run);
        });
        Ok(())
    }

    fn remove(&self) {
        if let Err(error) = remove_tree(&self.folder) {
            notice(error);
        }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.remove();
    }
}

/// Lets the janitor remove the runs that nothing uses any more.
pub fn start_removing_everything() {
    let idle: Vec<_> = lock(&RUNS)
        .extract_if(.., |run| Arc::strong_count(run) == 1)
        .collect();
    if !idle.is_empty() {
        janitor::later(move || drop(idle));
    }
}

/// Finishes the deferred work and takes every run off the disk.
pub fn remove_everything() {
    janitor::finish();
    for run in std::mem::take(&mut *lock(&RUNS)) {
        // The last owner removes it by dropping it; a floor that is still open never will.
        if Arc::strong_count(&run) > 1 {
            run.remove();
        }
    }
}

/// `process.exit()` runs no destructor and no cleanup hook of an addon, but it does run `atexit`.
fn remove_at_exit() {
    extern "C" fn at_exit() {
        let _ = std::panic::catch_unwind(remove_everything);
    }
    static REGISTERED: Once = Once::new();
    // SAFETY: `at_exit` does not unwind, and the bindings keep this library loaded until the process ends.
    REGISTERED.call_once(|| _ = unsafe { libc::atexit(at_exit) });
}

/// Whether this folder is of that kind, and belongs to a run whose process is alive.
pub fn is_live(folder: &Path, kind: &str) -> bool {
    let run = folder.parent().filter(|run| {
        run.parent()
            .and_then(Path::file_name)
            .is_some_and(|name| *name == **PARENT_NAME)
    });
    let is_locked = |run| {
        platform::open_lock(run)
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    };
    crate::base::throwaway::is_of_kind(folder, kind)
        && folder.is_absolute()
        && folder.is_dir()
        && run.is_some_and(is_locked)
}

fn refuse_odd_name(temporary_directory: &Path) -> io::Result<()> {
    let Some(name) = temporary_directory.to_str() else {
        return Err(io::Error::other(
            "its name is not UTF-8, so Node cannot reach it",
        ));
    };
    // GIT_CEILING_DIRECTORIES is a list, and cannot hold its own separator.
    if name.contains(if cfg!(windows) { ';' } else { ':' })
        && temporary_directory
            .ancestors()
            .any(|folder| folder.join(".git").exists())
    {
        return Err(io::Error::other(
            "it is inside a git repository, and its name is one that git cannot be told to stop at",
        ));
    }
    Ok(())
}
