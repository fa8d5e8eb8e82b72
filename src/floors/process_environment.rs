//! Reads and writes the environment of the process itself, on the main thread.
//!
//! A worker that was started with `SHARE_ENV` uses the same memory, under a lock that only Node can take. So changes
//! go through `process.env` wherever that is possible.

use std::ffi::OsStr;
use std::sync::atomic::{AtomicBool, Ordering};

use super::shared_home;
use crate::base::env::{Change, Snapshot};
use crate::base::error::{FloorError, Result};

/// Assigns to `process.env`, or deletes from it.
pub type ThroughNode<'a> = &'a dyn Fn(Change) -> Result<()>;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// One thread's turn to keep floors in it. Only Deno has several main threads, under `--parallel`.
pub(super) struct Turn(());

impl Turn {
    pub(super) fn take() -> Result<Self> {
        if IS_TAKEN.swap(true, Ordering::AcqRel) {
            return Err(FloorError::OpenInAnotherThread.into());
        }
        Ok(Self(()))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        IS_TAKEN.store(false, Ordering::Release);
    }
}

#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn read(is_only_thread: bool) -> Snapshot {
    #[cfg(target_os = "linux")]
    if is_only_thread {
        return super::environ::read();
    }
    Snapshot::of_process()
}

/// An environment as it would be if no worker held the process's home.
pub fn unmasked(mut environment: Snapshot) -> Snapshot {
    for (name, value) in shared_home::hidden_in(&environment) {
        environment.apply((&name, value.as_deref()));
    }
    environment
}

/// There is no `through_node` if the suite threw the original `process.env` away before it loaded stricttest.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn write(
    changes: &[Change],
    through_node: Option<ThroughNode>,
    is_only_thread: bool,
) -> Result<()> {
    #[cfg(target_os = "linux")]
    if is_only_thread {
        // V8 learns of a new time zone only through `process.env`.
        let is_special =
            |(name, _): &Change| shared_home::is_held(name) || name.as_os_str() == "TZ";
        let (special, most): (Vec<Change>, Vec<Change>) =
            changes.iter().copied().partition(is_special);
        let written = write_each(&special, through_node);
        // Last, because it sorts the list.
        super::environ::write_at_once(most);
        return written;
    }
    write_each(changes, through_node)
}

fn write_each(changes: &[Change], through_node: Option<ThroughNode>) -> Result<()> {
    for &change in changes {
        if shared_home::is_held(change.0) {
            shared_home::write(change, || write_one(change, through_node))?;
        } else {
            write_one(change, through_node)?;
        }
    }
    Ok(())
}

fn write_one(change: Change, through_node: Option<ThroughNode>) -> Result<()> {
    let (name, value) = change;
    let is_text = |bytes: &OsStr| bytes.to_str().is_some();
    if let Some(through_node) = through_node.filter(|_| is_text(name.as_os_str())) {
        through_node(change)?;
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
