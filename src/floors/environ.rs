//! Reads the C library's list of variables, and replaces it in one step. Each `setenv` and `unsetenv` searches the
//! whole list, which would be most of what a floor costs, and takes quadratic time for thousands.
//!
//! No other thread may be running JavaScript.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::sync::Mutex;

use crate::base::env::{Change, Snapshot};
use crate::base::lock;

unsafe extern "C" {
    static mut environ: *mut *const c_char;
}

/// What `environ` points into.
struct Memory {
    /// Each variable's recent entries, to be used again. None is ever freed, as in glibc: `getenv` has handed
    /// them out.
    entries: BTreeMap<Vec<u8>, Vec<&'static CStr>>,
    /// The list in use, and the one before it, which a thread of the C library may still be reading.
    lists: [Vec<*const c_char>; 2],
}

// SAFETY: the pointers lead to text that no thread owns.
unsafe impl Send for Memory {}

static MEMORY: Mutex<Memory> = Mutex::new(Memory {
    entries: BTreeMap::new(),
    lists: [Vec::new(), Vec::new()],
});

/// Enough for a value under a floor, under an enclosing one, and under none.
const MOST_RECENT: usize = 4;
/// Room for the variables of most machines.
const USUAL_LENGTH: usize = 256;

thread_local! {
    /// What the list probably holds. Each read checks all of its text.
    static EXPECTED: RefCell<Snapshot> = RefCell::default();
}

/// Spares the next read a copy, if the list then holds exactly this. Any thread may call it.
pub fn expect(env: &Snapshot) {
    EXPECTED.set(env.clone());
}

pub fn read() -> Snapshot {
    let expected = EXPECTED.with_borrow(Snapshot::clone);
    if holds(&expected) {
        expected
    } else {
        Snapshot::of_process()
    }
}

/// Whether the list has these variables, in this order, and nothing else.
fn holds(env: &Snapshot) -> bool {
    let mut entries = entries();
    let all_match = env.iter().all(|(name, value)| {
        let text = entries.next().map(CStr::to_bytes).unwrap_or_default();
        let rest = text.strip_prefix(name.as_os_str().as_bytes());
        rest.and_then(|rest| rest.strip_prefix(b"=")) == Some(value.as_bytes())
    });
    all_match && entries.next().is_none()
}

/// Leaves the list sorted, as a snapshot is.
pub fn write_at_once(mut changes: Vec<Change>) {
    if changes.is_empty() {
        return;
    }
    changes.sort_by_key(|(name, _)| *name);
    let entries = sorted_entries();
    let mut list = Vec::with_capacity(entries.len() + changes.len() + 1);
    let mut entries = entries.iter().peekable();
    let mut memory = lock(&MEMORY);
    for (name, value) in changes {
        let name = name.as_os_str();
        while let Some(kept) = entries.next_if(|entry| entry.name < name) {
            list.push(kept.text);
        }
        while entries.next_if(|entry| entry.name == name).is_some() {}
        let entry = value.and_then(|value| memory.entry(name.as_bytes(), value.as_bytes()));
        list.extend(entry.map(CStr::as_ptr));
    }
    list.extend(entries.map(|kept| kept.text));
    list.push(std::ptr::null());
    // SAFETY: POSIX lets a program replace the list, and the C library never frees one that it did not make.
    // Ours lives longer than one that `setenv` would have moved.
    unsafe { environ = list.as_mut_ptr() };
    memory.lists.swap(0, 1);
    memory.lists[0] = list;
}

/// They are valid until the environment changes.
fn entries<'a>() -> impl Iterator<Item = &'a CStr> {
    // SAFETY: only this thread changes `environ`.
    let mut next = unsafe { environ };
    // SAFETY: it is null or a list of C strings that ends with null.
    std::iter::from_fn(move || unsafe {
        if next.is_null() || (*next).is_null() {
            return None;
        }
        let entry = CStr::from_ptr(*next);
        next = next.add(1);
        Some(entry)
    })
}

struct Entry<'a> {
    name: &'a OsStr,
    text: *const c_char,
}

/// Those with one name keep their order, because `getenv` finds the first.
fn sorted_entries<'a>() -> Vec<Entry<'a>> {
    let mut sorted = Vec::with_capacity(USUAL_LENGTH);
    for entry in entries() {
        // SAFETY: both are C strings.
        let length = unsafe { libc::strcspn(entry.as_ptr(), c"=".as_ptr()) };
        sorted.push(Entry {
            name: OsStr::from_bytes(&entry.to_bytes()[..length]),
            text: entry.as_ptr(),
        });
    }
    sorted.sort_by_key(|entry| entry.name);
    sorted
}

impl Memory {
    fn entry(&mut self, name: &[u8], value: &[u8]) -> Option<&'static CStr> {
        let recent = match self.entries.get_mut(name) {
            Some(recent) => recent,
            None => self.entries.entry(name.to_vec()).or_default(),
        };
        let has_value = |entry: &&CStr| entry.to_bytes()[name.len() + 1..] == *value;
        let entry = match recent.iter().position(has_value) {
            Some(position) => recent.remove(position),
            None => {
                let text = CString::from_vec_with_nul([name, b"=", value, b"\0"].concat()).ok()?;
                Box::leak(text.into_boxed_c_str())
            }
        };
        recent.truncate(MOST_RECENT - 1);
        recent.insert(0, entry);
        Some(entry)
    }
}
