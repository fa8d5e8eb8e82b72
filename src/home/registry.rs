//! The run folders of this process: usually one, and all gone when it exits.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, Once, Weak};
use std::{env, io, mem};

use super::background::{BUILDER, REMOVER};
use super::names::{ID_COUNT, Ids};
use super::private::{self, CHOOSE_ANOTHER};
use super::run_folder::RunFolder;
use crate::base::error::{At, Result, notice};
use crate::base::lock;
use crate::base::throwaway::{is_throwaway, users_folder_in};

/// Where new folders go, by the temporary directory as it was asked for.
static CURRENT: Mutex<Vec<(PathBuf, Arc<RunFolder>)>> = Mutex::new(Vec::new());
static ALL: Mutex<Vec<Weak<RunFolder>>> = Mutex::new(Vec::new());
/// For run folders, in whichever temporary directory.
static NAMES: LazyLock<Ids> = LazyLock::new(Ids::new);

/// Calls `create` with this process's run folder in the given temporary directory.
pub fn within<T>(
    temporary_directory: &Path,
    create: impl Fn(&Arc<RunFolder>) -> Result<T>,
) -> Result<T> {
    let run = current_in(temporary_directory)?;
    match create(&run) {
        // Its names have run out, or a test has emptied the temporary directory.
        Err(_) if !run.is_usable() => {
            let is_another = |(_, other): &(_, _)| !Arc::ptr_eq(other, &run);
            lock(&CURRENT).retain(is_another);
            create(&current_in(temporary_directory)?)
        }
        result => result,
    }
}

fn current_in(asked_for: &Path) -> Result<Arc<RunFolder>> {
    let mut current = lock(&CURRENT);
    if let Some((_, run)) = current.iter().find(|(key, _)| key == asked_for) {
        return Ok(Arc::clone(run));
    }
    let run = start(&private::prepare(asked_for)?)?;
    // A suite that gives each test a temporary directory would otherwise run out of descriptors.
    let is_in_use = |(_, other): &(_, _)| Arc::strong_count(other) > 1;
    current.retain(is_in_use);
    current.push((asked_for.into(), Arc::clone(&run)));
    drop(current);
    run.remove_dead_siblings();
    Ok(run)
}

/// A further run folder, with a name of the caller's choice. Nothing while a live process has that name.
pub fn start_named(asked_for: &Path, name: &str) -> Result<Option<Arc<RunFolder>>> {
    let temporary_directory = private::prepare(asked_for)?;
    let path = users_folder_in(&temporary_directory).join(name);
    if path.exists() {
        // This process may be removing it already.
        REMOVER.finish();
        if let Some(abandoned) = super::lock::Lock::on_abandoned(&path) {
            // What cannot be removed keeps the name taken.
            let _ = abandoned.remove_with(&path);
        }
    }
    claim(&temporary_directory, path)
}

fn start(temporary_directory: &Path) -> Result<Arc<RunFolder>> {
    let parent = users_folder_in(temporary_directory);
    for name in (0..ID_COUNT).map(|_| NAMES.next()) {
        // Windows takes these for devices.
        if !["aux", "con", "nul", "prn"].contains(&&*name)
            && let Some(run) = claim(temporary_directory, parent.join(name))?
        {
            return Ok(run);
        }
    }
    Err(io::Error::other("every name is taken")).at_with("add to", &parent, CHOOSE_ANOTHER)
}

fn claim(temporary_directory: &Path, path: PathBuf) -> Result<Option<Arc<RunFolder>>> {
    let mut all = lock(&ALL);
    let run = RunFolder::claim(temporary_directory, &path)?.map(Arc::new);
    all.retain(|earlier| earlier.strong_count() > 0);
    all.extend(run.as_ref().map(Arc::downgrade));
    static REGISTERED: Once = Once::new();
    // SAFETY: `at_exit` does not unwind, and the bindings keep this library loaded until the process ends.
    REGISTERED.call_once(|| _ = unsafe { libc::atexit(at_exit) });
    Ok(run)
}

/// Lets the background remove the run folders that nothing uses any more. For when no more JavaScript will run.
pub fn start_removing_everything() {
    step_outside();
    let current = mem::take(&mut *lock(&CURRENT));
    for (_, run) in current {
        lock(&run.prebuilt).is_stopped = true;
        REMOVER.run(move || drop(run));
    }
}

/// Finishes the work in the background and takes every run folder off the disk.
pub fn remove_everything() {
    let runs: Vec<_> = lock(&ALL).iter().filter_map(Weak::upgrade).collect();
    lock(&CURRENT).clear();
    for run in &runs {
        lock(&run.prebuilt).is_stopped = true;
    }
    BUILDER.finish();
    REMOVER.finish();
    // Dropping them is not enough: a floor that is still open never lets go.
    for run in runs {
        run.remove().unwrap_or_else(notice);
    }
}

/// Windows removes no folder that a process is in.
fn step_outside() {
    if cfg!(windows)
        && let Ok(current) = env::current_dir()
        && let Some(outside) = current.ancestors().find(|folder| !is_throwaway(folder))
    {
        let _ = env::set_current_dir(outside);
    }
}

/// `process.exit()` runs no destructor and no cleanup hook of an addon, but it does run `atexit`.
extern "C" fn at_exit() {
    let _ = std::panic::catch_unwind(|| {
        step_outside();
        remove_everything();
    });
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn paths_stay_short_and_new_when_a_run_folder_has_no_name_left() {
        let temporary = tempfile::tempdir().unwrap();
        let mut seen = HashSet::new();
        for _ in 0..100_000 {
            let relative = within(temporary.path(), |run| {
                let path = run.fresh_path("home")?;
                Ok(path
                    .strip_prefix(users_folder_in(&run.temporary_directory))
                    .unwrap()
                    .to_owned())
            });
            let relative = relative.unwrap();
            assert_eq!(relative.as_os_str().len(), 8);
            assert!(seen.insert(relative));
        }
    }
}
