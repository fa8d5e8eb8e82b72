//! The process's own `HOME` while worker threads are isolated.
//!
//! A worker has a private copy of the environment, but Node's `os.homedir` reads the process's. The wrapper that
//! JavaScript installs misses references taken earlier, so while any worker has a throwaway home, the process's
//! variable is held on an empty folder that they share.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;
use std::sync::Mutex;

use crate::base::env::HOME;
use crate::base::error::{Error, Result};
use crate::base::lock;
use crate::base::throwaway::is_throwaway;
use crate::home::Folder;

const KIND: &str = "shared";

struct State {
    holders: usize,
    folder: Option<Folder>,
    /// What the variable would be without the hold.
    wanted: OsString,
}

static STATE: Mutex<State> = Mutex::new(State {
    holders: 0,
    folder: None,
    wanted: OsString::new(),
});

pub struct Hold(());

impl Hold {
    pub fn take(temporary_directory: &Path) -> Result<Self> {
        let mut state = lock(&STATE);
        // Replacing a variable is safe while other threads read the environment; adding one is not.
        let Some(actual) = std::env::var_os(HOME) else {
            return Err(Error::Unsupported(format!(
                "{HOME} is not set, and a worker thread cannot add it, so os.homedir() would stay real.\n\
                 Set {HOME} before starting the runner, or run the tests in processes instead of threads."
            )));
        };
        let is_empty = |folder: &Folder| {
            fs::read_dir(folder.path()).is_ok_and(|mut entries| entries.next().is_none())
        };
        if !state.folder.as_ref().is_some_and(is_empty) {
            state.folder = Some(Folder::create(temporary_directory, KIND)?);
        }
        if !state.is_mask(&actual) {
            state.wanted = actual;
        }
        state.holders += 1;
        state.settle();
        Ok(Self(()))
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut state = lock(&STATE);
        state.holders -= 1;
        if std::env::var_os(HOME).is_some_and(|actual| state.is_mask(&actual)) {
            state.settle();
        }
    }
}

/// The value that a hold has hidden, if `home` is the shared folder.
pub fn unmask(home: &OsStr) -> Option<OsString> {
    let state = lock(&STATE);
    state.is_mask(home).then(|| state.wanted.clone())
}

/// Lets the main thread write the variable without lifting a hold.
pub fn write_home(home: &OsStr) {
    let mut state = lock(&STATE);
    state.wanted = home.to_owned();
    state.settle();
}

impl State {
    fn is_mask(&self, home: &OsStr) -> bool {
        let home = Path::new(home);
        let is_sibling = |folder: &Folder| folder.path().parent() == home.parent();
        self.folder.as_ref().is_some_and(is_sibling)
            && crate::base::paths::file_name(home).starts_with(KIND)
    }

    fn settle(&self) {
        // The main thread's own floor hides the real home well enough, and its tests must keep seeing it.
        let mask = self
            .folder
            .as_ref()
            .filter(|_| self.holders > 0 && !is_throwaway(self.wanted.as_ref()));
        replace_home(mask.map_or(&self.wanted, |folder| folder.path().as_os_str()));
    }
}

/// The `setenv` of musl frees the old text, which another thread may be reading.
#[cfg(target_env = "musl")]
fn replace_home(home: &OsStr) {
    if let Ok(entry) = std::ffi::CString::new([b"HOME=", home.as_encoded_bytes()].concat()) {
        // SAFETY: the text is never freed, and replacing an entry only stores one pointer.
        unsafe { libc::putenv(entry.into_raw()) };
    }
}

#[cfg(not(target_env = "musl"))]
fn replace_home(home: &OsStr) {
    // SAFETY: glibc replaces an entry by storing one pointer and never frees the old text. macOS and Windows lock
    // the environment. Only the main thread can come here to add the variable, as it could through `process.env`.
    unsafe { std::env::set_var(HOME, home) };
}
