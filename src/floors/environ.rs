//! Replaces the C library's list of variables in one step. Each `setenv` and `unsetenv` searches the whole list, which
//! is most of what a floor costs, and takes quadratic time for thousands.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, OsStr, c_char};
use std::sync::Mutex;

use crate::base::env::Change;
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

/// No other thread may be running JavaScript.
pub fn write_at_once(changes: &[Change]) {
    if changes.is_empty() {
        return;
    }
    let mut names: Vec<_> = changes
        .iter()
        .map(|(name, _)| bytes(name.as_os_str()))
        .collect();
    names.sort_unstable();
    let mut list = entries_without(&names);
    let mut memory = lock(&MEMORY);
    for (name, value) in changes {
        let entry = value.and_then(|value| memory.entry(bytes(name.as_os_str()), bytes(value)));
        list.extend(entry.map(CStr::as_ptr));
    }
    list.push(std::ptr::null());
    // SAFETY: POSIX lets a program replace the list, and the C library never frees one that it did not make.
    // Ours lives longer than one that `setenv` would have moved.
    unsafe { environ = list.as_mut_ptr() };
    memory.lists.swap(0, 1);
    memory.lists[0] = list;
}

fn bytes(text: &OsStr) -> &[u8] {
    text.as_encoded_bytes()
}

fn entries_without(sorted_names: &[&[u8]]) -> Vec<*const c_char> {
    let mut entries = Vec::new();
    // SAFETY: `environ` is null or a list of C strings that ends with null, and only this thread changes it.
    unsafe {
        let mut next = environ;
        while !next.is_null() && !(*next).is_null() {
            let text = CStr::from_ptr(*next).to_bytes();
            let name = text.split(|byte| *byte == b'=').next().unwrap_or_default();
            if sorted_names.binary_search(&name).is_err() {
                entries.push(*next);
            }
            next = next.add(1);
        }
    }
    entries
}

impl Memory {
    fn entry(&mut self, name: &[u8], value: &[u8]) -> Option<&'static CStr> {
        if !self.entries.contains_key(name) {
            self.entries.insert(name.to_vec(), Vec::new());
        }
        let recent = self.entries.get_mut(name)?;
        let has_value = |entry: &&CStr| entry.to_bytes()[name.len() + 1..] == *value;
        let entry = match recent.iter().position(has_value) {
            Some(position) => recent.remove(position),
            None => {
                let text = CString::new([name, b"=", value].concat()).ok()?;
                Box::leak(text.into_boxed_c_str())
            }
        };
        recent.truncate(MOST_RECENT - 1);
        recent.insert(0, entry);
        Some(entry)
    }
}
