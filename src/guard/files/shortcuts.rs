//! Most calls only read a library, or a file of the run's own. Those are answered without following their links.
//!
//! Were a shortcut wrong, Landlock would still refuse a file of the home, and only the report would miss it.

use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::paths::{self, Lookup};
use crate::guard::kernel::PathArg;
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
    /// The run's temporary directory, in which nobody else makes links.
    own_folder: PathBuf,
    may_lead_out: AtomicBool,
}

pub enum Found {
    /// The kernel can have the call.
    Harmless,
    /// The resolved path.
    At(PathBuf),
    Unsure,
}

impl Shortcuts {
    pub fn new(own_folder: PathBuf) -> Self {
        Self {
            own_folder,
            may_lead_out: false.into(),
        }
    }

    /// `file` is absolute, and may have symlinks. With `is_special`, no read counts as harmless.
    pub fn look_up(&self, file: &PathArg, is_special: bool) -> Found {
        let path = &file.path;
        let is_own = self.is_own(path) && !self.may_lead_out.load(Ordering::SeqCst);
        if !is_special && (is_own || is_of_system(path)) && !climbs(path) {
            return Found::Harmless;
        }
        match paths::look_up(path, true) {
            Lookup::Missing if !is_special => Found::Harmless,
            Lookup::Unsure => Found::Unsure,
            _ => Found::At(paths::clean(path)),
        }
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
        path.starts_with(&self.own_folder)
    }
}

fn climbs(path: &Path) -> bool {
    path.components().any(|part| part == Component::ParentDir)
}

fn is_of_system(path: &Path) -> bool {
    let is_in = |places: &[&str]| places.iter().any(|place| path.starts_with(place));
    let is_library = path.to_str().is_some_and(|text| text.contains(".so"));
    (is_library && is_in(&LIBRARIES)) || is_in(&SYSTEM_DATA) || is_in(&HARMLESS_DEVICES)
}
