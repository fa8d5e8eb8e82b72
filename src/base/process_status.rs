//! What Linux tells about a process in `/proc/PID/status`.

use std::fmt::Display;
use std::fs;

pub struct ProcessStatus(String);

impl ProcessStatus {
    /// `process` is an id, or `self`. One that is gone has no fields.
    pub fn of(process: impl Display) -> Self {
        Self::read(format!("/proc/{process}/status"))
    }

    /// What it tells about one of the process's descriptors, in the same form.
    pub fn of_descriptor(process: i32, descriptor: i32) -> Self {
        Self::read(format!("/proc/{process}/fdinfo/{descriptor}"))
    }

    fn read(file: String) -> Self {
        let bytes = fs::read(file).unwrap_or_default();
        Self(String::from_utf8_lossy(&bytes).into_owned())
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
