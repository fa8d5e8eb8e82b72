//! Most calls only read a library, or a file of the run's own. Those are answered without following their links.
//!
//! They are taken only behind Landlock. Were one wrong, that would still refuse a file of the home, and only the report
//! would miss it.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::policy::files::HARMLESS_DEVICES;

/// What every program loads when it starts.
const LIBRARIES: [&str; 4] = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"];
const SYSTEM_DATA: [&str; 4] = [
    "/etc/ld.so.cache",
    "/usr/lib/locale",
    "/usr/share/locale",
    "/usr/share/zoneinfo",
];

pub struct Shortcuts {
    /// The run's temporary directory and its home, in which nobody else makes symlinks.
    own_folders: Vec<PathBuf>,
    may_lead_out: AtomicBool,
}

impl Shortcuts {
    pub fn new(own_folders: Vec<PathBuf>) -> Self {
        Self {
            own_folders,
            may_lead_out: false.into(),
        }
    }

    /// Whether the kernel can have a read of this path, which is absolute and may have symlinks.
    pub fn is_harmless(&self, path: &Path) -> bool {
        let is_own = self.is_own(path) && !self.may_lead_out.load(Ordering::SeqCst);
        (is_own || is_of_system(path)) && !climbs(path)
    }

    pub fn note_link(&self, link: &Path, target: &Path) {
        if self.is_own(link) && (target.is_absolute() || climbs(target)) {
            self.may_lead_out.store(true, Ordering::SeqCst);
        }
    }

    /// What comes in from elsewhere may be a link, or hold one.
    pub fn note_move(&self, from: &Path, to: &Path) {
        if self.is_own(from) != self.is_own(to) {
            self.may_lead_out.store(true, Ordering::SeqCst);
        }
    }

    fn is_own(&self, path: &Path) -> bool {
        self.own_folders.iter().any(|folder| is_in(path, folder))
    }
}

/// By bytes, which is much faster than by names. A path with a doubled slash then only misses its shortcut.
fn is_in(path: &Path, folder: impl AsRef<Path>) -> bool {
    let rest = path
        .as_os_str()
        .as_bytes()
        .strip_prefix(folder.as_ref().as_os_str().as_bytes());
    matches!(rest, Some([] | [b'/', ..]))
}

fn climbs(path: &Path) -> bool {
    path.as_os_str()
        .as_bytes()
        .split(|byte| *byte == b'/')
        .any(|name| name == b"..")
}

fn is_of_system(path: &Path) -> bool {
    let is_in_any = |places: &[&str]| places.iter().any(|place| is_in(path, place));
    let is_library = || path.to_str().is_some_and(|text| text.contains(".so"));
    (is_in_any(&LIBRARIES) && is_library())
        || is_in_any(&SYSTEM_DATA)
        || is_in_any(&HARMLESS_DEVICES)
}
