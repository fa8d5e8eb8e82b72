//! Devices, `/proc`, and the files behind the standard descriptors.

use std::fs::{self, Metadata};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::created::Identity;
use super::{Files, entry_at};
use crate::base::paths::{children, file_name};
use crate::policy::files::Cause;

pub const HARMLESS_DEVICES: [&str; 8] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts/ptmx",
];

const TERMINALS: &str = "/dev/pts";

/// Where the command's input and output go, which it may open again as `/dev/stdout`.
pub struct Streams {
    /// Those that have a name, each with whether it may be written.
    pub named: Vec<(PathBuf, bool)>,
    identities: Vec<Identity>,
    /// The developer's other windows, each with its change time: the kernel reuses their numbers.
    other_terminals: Vec<(PathBuf, i64, i64)>,
}

impl Streams {
    pub fn of_this_process() -> Self {
        let mut streams = Self {
            named: Vec::new(),
            identities: Vec::new(),
            other_terminals: Vec::new(),
        };
        for descriptor in 0..=2 {
            let path = fs::read_link(format!("/proc/self/fd/{descriptor}")).unwrap_or_default();
            if let Some(found) = entry_at(&path)
                .ok()
                .filter(|it| path.is_absolute() && !it.is_dir())
            {
                streams.identities.push(Identity::of(&found));
                streams
                    .named
                    .push((path, descriptor > 0 || !found.is_file()));
            }
        }
        for path in children(TERMINALS.as_ref()) {
            if let Ok(found) = entry_at(&path) {
                streams
                    .other_terminals
                    .push((path, found.ctime(), found.ctime_nsec()));
            }
        }
        streams
    }

    pub fn has(&self, found: &Metadata) -> bool {
        self.identities.contains(&Identity::of(found))
    }

    pub fn is_new_terminal(&self, path: &Path, found: &Metadata) -> bool {
        let terminal = (path.to_owned(), found.ctime(), found.ctime_nsec());
        path.parent() == Some(TERMINALS.as_ref()) && !self.other_terminals.contains(&terminal)
    }

    fn may_write(&self, path: &Path, found: &Metadata) -> bool {
        self.has(found) && self.named.contains(&(path.to_owned(), true))
    }
}

impl Files {
    pub(super) fn may_write_system(&self, path: &Path, found: &Metadata) -> bool {
        is_harmless_device(path)
            || self.streams.may_write(path, found)
            || self.streams.is_new_terminal(path, found)
            // Chromium's own sandbox sets itself up there.
            || process_in(path).is_some_and(|id| self.tree.has(id))
    }

    pub(super) fn objection_to_reading_system(&self, path: &Path) -> Option<Cause> {
        if let Some(id) = process_in(path) {
            let is_private = matches!(&*file_name(path), "environ" | "mem");
            return (is_private && !self.tree.has(id)).then_some(Cause::Private);
        }
        if !path.starts_with("/dev") || is_harmless_device(path) {
            return None;
        }
        let found = entry_at(path).ok()?;
        let is_others_terminal = path.parent() == Some(TERMINALS.as_ref())
            && !self.streams.has(&found)
            && !self.streams.is_new_terminal(path, &found);
        // A disk holds the homes too.
        (found.file_type().is_block_device() || is_others_terminal).then_some(Cause::Device)
    }
}

fn is_harmless_device(path: &Path) -> bool {
    HARMLESS_DEVICES
        .iter()
        .any(|device| path.as_os_str() == *device)
}

fn process_in(path: &Path) -> Option<i32> {
    let rest = path.to_str()?.strip_prefix("/proc/")?;
    rest.split_once('/')?.0.parse().ok()
}
