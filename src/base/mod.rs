//! Paths, globs, text and errors, which every other folder uses.

pub mod env;
pub mod error;
pub mod identity;
pub mod path_glob;
pub mod paths;
pub mod process_status;
pub mod secrets;
pub mod supervisor;
pub mod text;
pub mod throwaway;
pub mod urls;
pub mod words;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic in another thread is no reason to stop cleaning up.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
