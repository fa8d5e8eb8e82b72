//! The process's own `HOME` while worker threads are isolated.
//!
//! A worker has a private copy of the environment, but Node's `os.homedir` reads the process's. The wrapper that
//! JavaScript installs misses references taken earlier, so while any worker has a throwaway home, the process's
//! variable is held on an empty folder that they share.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use crate::base::env::{Change, HOME, Name, Snapshot};
use crate::base::error::{FloorError, Result};
use crate::base::lock;
use crate::base::throwaway::{is_of_kind, is_throwaway};
use crate::home::Folder;
use crate::variables::settings;

const KIND: &str = "shared";

/// On Windows, libuv gives a child that lacks one of these the process's, and Git prefers the last two.
const HELD: &[&str] = if cfg!(windows) {
    &[HOME, "HOMEDRIVE", "HOMEPATH"]
} else {
    &[HOME]
};

#[derive(Default)]
struct Holds {
    holders: usize,
    folder: Option<Folder>,
    /// What the variables would be without the hold.
    wanted: Snapshot,
}

static HOLDS: LazyLock<Mutex<Holds>> = LazyLock::new(Mutex::default);

/// While one exists, the process's own variables name the shared folder.
pub struct SharedHomeLock(());

impl SharedHomeLock {
    pub fn take(temporary_directory: &Path) -> Result<Self> {
        let mut holds = lock(&HOLDS);
        // Replacing a variable is safe while other threads read the environment; adding one is not.
        let actual = std::env::var_os(HOME).ok_or(FloorError::WorkerWithoutHome)?;
        if !holds.is_mask(&actual) {
            let present = |name: &&str| Some((name.to_string(), std::env::var_os(name)?));
            holds.wanted = HELD.iter().filter_map(present).collect();
        }
        if !holds.folder.as_ref().is_some_and(Folder::is_empty) {
            holds.folder = Some(Folder::create(temporary_directory, KIND)?);
        }
        holds.holders += 1;
        holds.settle();
        Ok(Self(()))
    }
}

impl Drop for SharedHomeLock {
    fn drop(&mut self) {
        let mut holds = lock(&HOLDS);
        holds.holders -= 1;
        if std::env::var_os(HOME).is_some_and(|actual| holds.is_mask(&actual)) {
            holds.settle();
        }
    }
}

pub fn without_held(mut env: Snapshot) -> Snapshot {
    HELD.iter().for_each(|name| env.remove(name));
    env
}

/// Puts back the values that a hold has hidden, if `env` shows the shared folder.
pub fn unmasked(mut env: Snapshot) -> Snapshot {
    let holds = lock(&HOLDS);
    if env.get(HOME).is_some_and(|home| holds.is_mask(home)) {
        for name in HELD {
            env.apply((&Name::new(name), holds.wanted.get(name)));
        }
    }
    env
}

/// Lets the main thread write a variable without lifting a hold. `write_directly` is for those that are not held, and
/// for the changes that move other variables in memory.
pub fn write(change: Change, write_directly: impl FnOnce() -> Result<()>) -> Result<()> {
    if !HELD.iter().any(|held| *change.0 == Name::new(held)) {
        return write_directly();
    }
    let mut holds = lock(&HOLDS);
    holds.wanted.apply(change);
    let (name, value) = change;
    if holds.holders > 0 {
        holds.settle();
        return Ok(());
    }
    if value.is_none() || std::env::var_os(name.as_os_str()).is_none() {
        write_directly()?;
    }
    replace(name.as_os_str(), value);
    Ok(())
}

impl Holds {
    fn is_mask(&self, home: &OsStr) -> bool {
        let home = Path::new(home);
        let is_sibling = |folder: &Folder| folder.path().parent() == home.parent();
        self.folder.as_ref().is_some_and(is_sibling) && is_of_kind(home, KIND)
    }

    fn settle(&self) {
        // The main thread's own floor hides the real home well enough, and its tests must keep seeing it.
        let is_needed = self.holders > 0 && !self.wanted.path(HOME).is_some_and(is_throwaway);
        let mask = self.folder.as_ref().filter(|_| is_needed);
        for setting in settings::all().filter(|setting| HELD.contains(&setting.name)) {
            let masked = mask.map(|folder| setting.source.value(&folder.places()));
            replace(
                setting.name.as_ref(),
                masked.as_deref().or(self.wanted.get(setting.name)),
            );
        }
    }
}

/// The `setenv` of musl and of macOS frees or overwrites the old text, which another thread may be reading. A
/// removal is left to the main thread.
#[cfg(unix)]
fn replace(name: &OsStr, value: Option<&OsStr>) {
    let Some(value) = value else {
        return;
    };
    let entry = [name.as_encoded_bytes(), b"=", value.as_encoded_bytes()].concat();
    if let Ok(entry) = std::ffi::CString::new(entry) {
        // SAFETY: the variable exists, so this stores one pointer, and our text is never freed. The C library frees
        // only text that its `setenv` made: here that of an assignment in the suite, whose next one would too.
        unsafe { libc::putenv(entry.into_raw()) };
    }
}

#[cfg(windows)]
fn replace(name: &OsStr, value: Option<&OsStr>) {
    // SAFETY: Windows locks the environment, and hands out copies.
    unsafe {
        match value {
            Some(value) => std::env::set_var(name, value),
            None => std::env::remove_var(name),
        }
    }
}
