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

thread_local! {
    /// Only a source of variables to share: each read looks at all of the text.
    static LAST_READ: RefCell<Snapshot> = RefCell::default();
}

/// The same as `Snapshot::of_process`, without a copy of what has not changed.
pub fn read() -> Snapshot {
    let mut entries = sorted_entries();
    entries.retain(|entry| !entry.name.is_empty() && entry.value.is_some());
    entries.dedup_by_key(|entry| entry.name);
    let variables = entries
        .iter()
        .map(|entry| (entry.name, entry.value.unwrap_or_default()));
    LAST_READ.with_borrow_mut(|last| {
        *last = last.updated_to(variables);
        last.clone()
    })
}

/// Leaves the list sorted, which makes the next sort a single pass.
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

/// Valid until the environment changes.
struct Entry<'a> {
    text: *const c_char,
    name: &'a OsStr,
    /// A parent can pass an entry without `=`.
    value: Option<&'a OsStr>,
}

/// Those with one name keep their order.
fn sorted_entries<'a>() -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    // SAFETY: `environ` is null or a list of C strings that ends with null, and only this thread changes it.
    unsafe {
        let mut next = environ;
        while !next.is_null() && !(*next).is_null() {
            let whole = CStr::from_ptr(*next).to_bytes();
            let length = libc::strcspn(*next, c"=".as_ptr());
            entries.push(Entry {
                text: *next,
                name: OsStr::from_bytes(&whole[..length]),
                value: whole.get(length + 1..).map(OsStr::from_bytes),
            });
            next = next.add(1);
        }
    }
    entries.sort_by_key(|entry| entry.name);
    entries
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
