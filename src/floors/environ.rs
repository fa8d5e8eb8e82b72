//! Reads the C library's list of variables, and replaces it in one step. Each `setenv` and `unsetenv` searches the
//! whole list, which would be most of what a floor costs, and takes quadratic time for thousands.
//!
//! No other thread may be running JavaScript.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::sync::Mutex;

use crate::base::env::{Change, Snapshot};
use crate::base::lock;

unsafe extern "C" {
    static mut environ: *mut *const c_char;
}

/// What `environ` points into.
struct Storage {
    /// Each variable's recent entries, to be used again. None is ever freed, as in glibc: `getenv` has handed
    /// them out.
    entries: BTreeMap<Vec<u8>, Vec<&'static CStr>>,
    /// The list in use, and the one before it, which a thread of the C library may still be reading.
    lists: [Vec<*const c_char>; 2],
}

// SAFETY: the pointers lead to text that no thread owns.
unsafe impl Send for Storage {}

static STORAGE: Mutex<Storage> = Mutex::new(Storage {
    entries: BTreeMap::new(),
    lists: [Vec::new(), Vec::new()],
});

/// Enough for a value under a floor, under an enclosing one, and under none.
const MOST_RECENT: usize = 4;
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
pub fn write_at_once(changes: &[Change]) {
    if changes.is_empty() {
        return;
    }
    let mut storage = lock(&STORAGE);
    let mut by_name = Vec::new();
    for (name, value) in changes {
        let name = name.as_os_str().as_bytes();
        by_name.push((
            name,
            value.and_then(|value| storage.entry(name, value.as_bytes())),
        ));
    }
    by_name.extend(entries().map(|entry| (name_in(entry), Some(entry))));
    // The first with a name counts: a change, or else the one that `getenv` finds.
    by_name.sort_by_key(|(name, _)| *name);
    by_name.dedup_by_key(|(name, _)| *name);

    let mut list: Vec<_> = by_name
        .iter()
        .filter_map(|(_, entry)| entry.map(CStr::as_ptr))
        .collect();
    list.push(std::ptr::null());
    // SAFETY: POSIX lets a program replace the list, and the C library never frees one that it did not make.
    // Ours lives longer than one that `setenv` would have moved.
    unsafe { environ = list.as_mut_ptr() };
    storage.lists.swap(0, 1);
    storage.lists[0] = list;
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

fn name_in(entry: &CStr) -> &[u8] {
    let mut parts = entry.to_bytes().split(|byte| *byte == b'=');
    parts.next().unwrap_or_default()
}

impl Storage {
    fn entry(&mut self, name: &[u8], value: &[u8]) -> Option<&'static CStr> {
        let recent = self.entries.entry(name.to_vec()).or_default();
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
