//! Reads the C library's list of variables, and replaces it in one step. Each `setenv` and `unsetenv` searches the
//! whole list, which would be most of what a floor costs, and takes quadratic time for thousands.
//!
//! No other thread may be running JavaScript.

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
    _list: Vec<*const u8>,
}

#[derive(Default)]
struct Storage {
    current: Written,
    /// A thread of the C library may still be reading its list. It is also most like the next, since floors open and
    /// close in turn.
    previous: Written,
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
    let (mut in_previous, mut in_current) = (storage.previous.finder(), storage.current.finder());
    let text_for = |(name, value): (&Name, &OsStr)| -> Text {
        let known = in_previous(name, value).or_else(|| in_current(name, value));
        known.unwrap_or_else(|| {
            [name.as_os_str().as_bytes(), b"=", value.as_bytes(), b"\0"]
                .concat()
                .leak()
        })
    };
    let texts: Vec<_> = env.iter().map(text_for).collect();
    drop((in_previous, in_current));

    let starts = texts.iter().map(|text| text.as_ptr());
    let mut list: Vec<_> = starts.chain([ptr::null()]).collect();
    // SAFETY: POSIX lets a program replace the list, and the C library never frees one that it did not make.
    // Ours lives longer than one that `setenv` would have moved.
    unsafe { environ = list.as_mut_ptr() };
    let written = Written {
        env: env.clone(),
        texts,
        _list: list,
    };
    storage.previous = mem::replace(&mut storage.current, written);
}

impl Written {
    /// Finds the text of a variable that has not changed. The names must be asked for in their order.
    fn finder(&self) -> impl FnMut(&Name, &OsStr) -> Option<Text> {
        let mut rest = self.env.iter().zip(&self.texts).peekable();
        move |name, value| {
            // Most variables are shared between the two, and then need no comparison.
            while rest
                .next_if(|((old, _), _)| !ptr::eq(*old, name) && *old < name)
                .is_some()
            {}
            let found = rest.next_if(|(old, _)| ptr::eq(old.0, name) || *old == (name, value));
            found.map(|(_, text)| *text)
        }
    }
}

fn pointers() -> impl Iterator<Item = *const u8> {
    // SAFETY: only this thread changes `environ`.
    let list = unsafe { environ };
    // SAFETY: it is null or a list that ends with null, and nothing is read beyond that.
    let at = move |index| (!list.is_null()).then(|| unsafe { *list.add(index) });
    (0..).map_while(at).take_while(|text| !text.is_null())
}
