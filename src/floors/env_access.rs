//! Reads and writes an environment: that of the process itself, a worker's, or a copy.
//!
//! A worker that was started with `SHARE_ENV` uses the process's memory, under a lock that only Node can take. So changes
//! go through `process.env` wherever that is possible.

use std::ffi::OsStr;

use serde::Deserialize;

use super::shared_home;
use crate::base::env::{Change, Snapshot};
use crate::base::error::Result;

/// `process.env`, or a copy of it.
pub trait EnvObject {
    fn read(&self) -> Result<Snapshot>;
    fn write(&self, change: Change) -> Result<()>;
}

/// Whether this is the main thread, and whether another may share its environment.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ThreadRole {
    Worker,
    MainAlone,
    MainPerhapsAlone,
    MainWithOthers,
}

/// Reads and writes one environment of a thread.
pub struct EnvAccess<O> {
    pub role: ThreadRole,
    /// It is the thread's own, and no copy.
    pub is_own: bool,
    /// There is none if the suite threw the original `process.env` away before it loaded stricttest.
    pub object: Option<O>,
}

impl<O: EnvObject> EnvAccess<O> {
    /// As it would be if no worker held the process's home. A native read is faster and keeps bytes that are not
    /// UTF-8, but is no option while a worker may be writing.
    pub fn read(&self) -> Result<Snapshot> {
        let env = match (&self.object, self.role) {
            #[cfg(target_os = "linux")]
            (_, ThreadRole::MainAlone) if self.is_own => super::environ::read(),
            (_, ThreadRole::MainAlone | ThreadRole::MainPerhapsAlone) if self.is_own => {
                Snapshot::of_process()
            }
            (Some(object), _) => object.read()?,
            (None, _) => Snapshot::of_process(),
        };
        Ok(shared_home::unmasked(env))
    }

    pub fn write(&self, current: &Snapshot, target: &Snapshot) -> Result<()> {
        if current == target {
            return Ok(());
        }
        #[cfg(target_os = "linux")]
        if self.is_own && self.role == ThreadRole::MainAlone {
            // V8 learns of a new time zone only through `process.env`.
            let zone = target.get("TZ");
            let written = if zone == current.get("TZ") {
                Ok(())
            } else {
                self.write_one((&crate::base::env::Name::new("TZ"), zone))
            };
            super::environ::write(target);
            return written;
        }
        let mut changes = current.changes_to(target).into_iter();
        match &self.object {
            Some(object) if !self.is_own || self.role == ThreadRole::Worker => {
                changes.try_for_each(|change| object.write(change))
            }
            _ => {
                changes.try_for_each(|change| shared_home::write(change, || self.write_one(change)))
            }
        }
    }

    fn write_one(&self, change: Change) -> Result<()> {
        let (name, value) = change;
        let is_text = |bytes: &OsStr| bytes.to_str().is_some();
        if let Some(object) = self.object.as_ref().filter(|_| is_text(name.as_os_str())) {
            object.write(change)?;
            if value.is_none_or(is_text) {
                return Ok(());
            }
        }
        // SAFETY: this is the call that `process.env` makes on this thread, without Node's lock. That matters only to a
        // `SHARE_ENV` worker, and only where Node could not make room for the variable above.
        unsafe {
            match value {
                Some(value) => std::env::set_var(name.as_os_str(), value),
                None => std::env::remove_var(name.as_os_str()),
            }
        }
        Ok(())
    }
}
