//! What Linux tells about a process in `/proc`. A `process` is an id, or `self`. One that is gone has nothing to tell.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;

/// The fields of a file such as `/proc/PID/status`.
pub struct ProcessStatus(String);

impl ProcessStatus {
    pub fn of(process: impl Display) -> Self {
        Self::read(process, "status")
    }

    /// What it tells about one of the process's descriptors, in the same form.
    pub fn of_descriptor(process: i32, descriptor: i32) -> Self {
        Self::read(process, &format!("fdinfo/{descriptor}"))
    }

    fn read(process: impl Display, name: &str) -> Self {
        Self(String::from_utf8_lossy(&content_of(process, name)).into_owned())
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        let mut values = self
            .0
            .lines()
            .filter_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
        values.next().map(str::trim)
    }

    /// The first, where the field has one for each namespace.
    pub fn number(&self, field: &str) -> Option<i32> {
        self.text(field)?.split('\t').next()?.parse().ok()
    }
}

/// The entries of `cmdline` or `environ`, each of which ends with a NUL unless the process has overwritten it.
#[cfg(target_os = "linux")]
pub fn entries_of(process: impl Display, name: &str) -> Vec<std::ffi::OsString> {
    use std::os::unix::ffi::OsStringExt;

    let bytes = content_of(process, name);
    let entries = bytes.split_inclusive(|byte| *byte == 0);
    let without_end = entries.map(|entry| entry.strip_suffix(b"\0").unwrap_or(entry));
    without_end
        .map(|entry| OsStringExt::from_vec(entry.into()))
        .collect()
}

/// The numbers in a folder such as `/proc`, `/proc/PID/task` or `/proc/PID/fd`.
pub fn ids_in(folder: &str) -> Vec<i32> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect()
}

pub fn content_of(process: impl Display, name: &str) -> Vec<u8> {
    // These files claim to be empty, so `fs::read` would take them in many small pieces.
    let mut bytes = Vec::with_capacity(4096);
    let _ = File::open(format!("/proc/{process}/{name}"))
        .and_then(|mut file| file.read_to_end(&mut bytes));
    bytes
}
