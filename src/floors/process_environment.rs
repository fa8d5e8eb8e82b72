//! Reads and writes the environment of the process itself, on the main thread.
//!
//! A worker that was started with `SHARE_ENV` uses the same memory, under a lock that only Node can take. So changes
//! go through `process.env` wherever that is possible.

use std::ffi::OsStr;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Environment, shared_home};
use crate::base::env::Change;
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

/// An environment as it would be if no worker held the process's home.
pub fn unmasked(mut environment: Environment) -> Environment {
    for (name, value) in shared_home::hidden_in(environment.variables()) {
        environment.apply((&name, value.as_deref()));
    }
    environment
}

/// There is no `through_node` if the suite threw the original `process.env` away before it loaded stricttest.
pub fn write(
    changes: &[Change],
    through_node: Option<ThroughNode>,
    is_only_thread: bool,
) -> Result<()> {
    let rest = if is_only_thread {
        at_once::write_most(changes)
    } else {
        changes.to_vec()
    };
    for change in rest {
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

/// Each `setenv` and `unsetenv` searches the whole list, so thousands of them take quadratic time.
#[cfg(target_os = "linux")]
mod at_once {
    use std::collections::{BTreeSet, HashSet};
    use std::ffi::{CStr, CString, c_char};
    use std::sync::Mutex;

    use super::{Change, shared_home};
    use crate::base::lock;

    const FEWEST: usize = 200;

    unsafe extern "C" {
        static mut environ: *mut *const c_char;
    }

    /// What `environ` points into. A text is made once and never freed, as in glibc.
    struct Memory {
        texts: BTreeSet<CString>,
        list: Vec<*const c_char>,
    }

    // SAFETY: the pointers lead to text that no thread owns.
    unsafe impl Send for Memory {}

    static MEMORY: Mutex<Memory> = Mutex::new(Memory {
        texts: BTreeSet::new(),
        list: Vec::new(),
    });

    /// Replaces the list in one step, if that pays, and returns the changes that are left.
    pub fn write_most<'a>(changes: &[Change<'a>]) -> Vec<Change<'a>> {
        if changes.len() < FEWEST {
            return changes.to_vec();
        }
        // V8 learns of a new time zone only through `process.env`.
        let is_special =
            |(name, _): &Change| shared_home::is_held(name) || name.as_os_str() == "TZ";
        let (rest, most): (Vec<Change>, Vec<Change>) =
            changes.iter().copied().partition(is_special);
        let names = most
            .iter()
            .map(|(name, _)| name.as_os_str().as_encoded_bytes());
        let mut list = entries_without(&names.collect());

        let mut memory = lock(&MEMORY);
        list.extend(
            most.into_iter()
                .filter_map(|change| memory.entry_for(change)),
        );
        list.push(std::ptr::null());
        // SAFETY: no other thread runs JavaScript. POSIX lets a program replace the list, and the C library never
        // frees one that it did not make. Ours lives until the next takes its place, as it would with `setenv`.
        unsafe { environ = list.as_mut_ptr() };
        memory.list = list;
        rest
    }

    fn entries_without(names: &HashSet<&[u8]>) -> Vec<*const c_char> {
        let mut entries = Vec::new();
        // SAFETY: `environ` is null or a list of C strings that ends with null, and only this thread changes it.
        unsafe {
            let mut next = environ;
            while !next.is_null() && !(*next).is_null() {
                let text = CStr::from_ptr(*next).to_bytes();
                let name = text.split(|byte| *byte == b'=').next().unwrap_or_default();
                if !names.contains(name) {
                    entries.push(*next);
                }
                next = next.add(1);
            }
        }
        entries
    }

    impl Memory {
        fn entry_for(&mut self, (name, value): Change) -> Option<*const c_char> {
            let name = name.as_os_str().as_encoded_bytes();
            let text = CString::new([name, b"=", value?.as_encoded_bytes()].concat()).ok()?;
            if let Some(known) = self.texts.get(&text) {
                return Some(known.as_ptr());
            }
            let entry = text.as_ptr();
            self.texts.insert(text);
            Some(entry)
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod at_once {
    pub fn write_most<'a>(changes: &[super::Change<'a>]) -> Vec<super::Change<'a>> {
        changes.to_vec()
    }
}
