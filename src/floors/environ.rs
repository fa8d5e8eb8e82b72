//! Reads the C library's list of variables, and replaces it in one step. Each `setenv` and `unsetenv` searches the
//! whole list, which would be most of what a floor costs, and takes quadratic time for thousands.
//!
//! No other thread may be running JavaScript.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::{LazyLock, Mutex};
use std::{mem, ptr};

use crate::base::env::{Name, Snapshot};
use crate::base::lock;

unsafe extern "C" {
    static mut environ: *mut *const u8;
}

/// `NAME=value` and a NUL. None is ever freed, as in glibc: `getenv` has handed them out.
type Text = &'static [u8];

#[derive(Default)]
struct Written {
    env: Snapshot,
    /// One for each variable of `env`.
    texts: Vec<Text>,
    /// What `environ` was set to. The C library may have changed it since.
    list: Vec<*const u8>,
}

#[derive(Default)]
struct Storage {
    current: Written,
    /// A thread of the C library may still be reading its list. It is also most like the next, since floors open and
    /// close in turn.
    previous: Option<Written>,
    recent: RecentTexts,
}

// SAFETY: the pointers lead to text that no thread owns.
unsafe impl Send for Storage {}

static STORAGE: LazyLock<Mutex<Storage>> = LazyLock::new(Mutex::default);

/// Copies nothing while the list is still the one that was written: to change a variable, the C library stores
/// another pointer.
pub fn read() -> Snapshot {
    let storage = lock(&STORAGE);
    if pointers().eq(storage.current.texts.iter().map(|text| text.as_ptr())) {
        storage.current.env.clone()
    } else {
        Snapshot::of_process()
    }
}

pub fn write(env: &Snapshot) {
    let storage = &mut *lock(&STORAGE);
    let mut texts = Vec::with_capacity(storage.current.texts.len());
    let similar = storage.previous.as_ref().unwrap_or(&storage.current);
    // Both are sorted, and share most of their variables.
    let mut earlier = similar.env.iter().zip(&similar.texts).peekable();
    for (name, value) in env.iter() {
        while earlier
            .next_if(|((old, _), _)| !ptr::eq(*old, name) && *old <= name)
            .is_some()
        {}
        texts.push(match earlier.next_if(|((old, _), _)| ptr::eq(*old, name)) {
            Some((_, text)) => *text,
            None => storage.recent.text_for(name, value),
        });
    }
    drop(earlier);

    let mut list: Vec<_> = texts.iter().map(|text| text.as_ptr()).collect();
    list.push(ptr::null());
    // SAFETY: POSIX lets a program replace the list, and the C library never frees one that it did not make.
    // Ours lives longer than one that `setenv` would have moved.
    unsafe { environ = list.as_mut_ptr() };
    let written = Written {
        env: env.clone(),
        texts,
        list,
    };
    let replaced = mem::replace(&mut storage.current, written);
    storage.previous = Some(replaced).filter(|replaced| !replaced.list.is_empty());
}

fn pointers() -> impl Iterator<Item = *const u8> {
    // SAFETY: only this thread changes `environ`.
    let list = unsafe { environ };
    // SAFETY: it is null or a list that ends with null, and nothing is read beyond that.
    let at = move |index| (!list.is_null()).then(|| unsafe { *list.add(index) });
    (0..).map_while(at).take_while(|text| !text.is_null())
}

/// Each variable's last few texts, to be used again.
#[derive(Default)]
struct RecentTexts(BTreeMap<Name, Vec<Text>>);

impl RecentTexts {
    /// Enough for a value under a floor, under an enclosing one, and under none.
    const MOST: usize = 4;

    fn text_for(&mut self, name: &Name, value: &OsStr) -> Text {
        let wanted = [name.as_os_str().as_bytes(), b"=", value.as_bytes(), b"\0"].concat();
        let recent = self.0.entry(name.clone()).or_default();
        let text = match recent.iter().position(|text| *text == wanted) {
            Some(position) => recent.remove(position),
            None => wanted.leak(),
        };
        recent.truncate(Self::MOST - 1);
        recent.insert(0, text);
        text
    }
}
