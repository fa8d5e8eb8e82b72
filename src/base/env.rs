//! An environment as a value, and the difference between two of them.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

/// The variable that `os.homedir()` reads.
pub const HOME: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };

/// A variable's name, compared as the platform compares it.
#[derive(Clone, Debug)]
pub struct Name(OsString);

impl Name {
    pub fn new(name: impl Into<OsString>) -> Self {
        Self(name.into())
    }

    pub fn as_os_str(&self) -> &OsStr {
        &self.0
    }

    pub fn text(&self) -> Cow<'_, str> {
        self.0.to_string_lossy()
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        let (left, right) = (self.0.as_encoded_bytes(), other.0.as_encoded_bytes());
        if cfg!(windows) {
            left.iter()
                .map(u8::to_ascii_uppercase)
                .cmp(right.iter().map(u8::to_ascii_uppercase))
        } else {
            left.cmp(right)
        }
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Name {}

/// One spelling for all the names that mean the same variable: Windows ignores case, and so does npm.
pub fn fold(name: &str) -> Cow<'_, str> {
    const NPM: &str = "NPM_CONFIG_";
    if cfg!(windows)
        || name
            .get(..NPM.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(NPM))
    {
        Cow::Owned(name.to_ascii_uppercase())
    } else {
        Cow::Borrowed(name)
    }
}

/// Whether the system lets a variable of this name be set or removed.
pub fn is_settable(name: &OsStr) -> bool {
    !name.is_empty()
        && !name
            .as_encoded_bytes()
            .iter()
            .any(|byte| matches!(byte, b'=' | 0))
}

/// Sets a variable or, with `None`, removes it.
pub type Change<'a> = (&'a Name, Option<&'a OsStr>);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot(BTreeMap<Name, OsString>);

impl Snapshot {
    pub fn of_process() -> Self {
        // Of two entries with one name `getenv` finds the first, and a map keeps the last.
        let entries: Vec<_> = std::env::vars_os()
            .filter(|(name, _)| is_settable(name))
            .collect();
        entries.into_iter().rev().collect()
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.value(&Name::new(name))
    }

    pub fn value(&self, name: &Name) -> Option<&OsStr> {
        self.0.get(name).map(OsString::as_os_str)
    }

    /// Tools treat an empty path as one that is not set.
    pub fn path(&self, name: &str) -> Option<&Path> {
        self.get(name)
            .filter(|value| !value.is_empty())
            .map(Path::new)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Name, &OsStr)> {
        self.0.iter().map(|(name, value)| (name, value.as_os_str()))
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.0.insert(Name::new(name), value.into());
    }

    pub fn apply(&mut self, (name, value): Change) {
        match value {
            Some(value) => self.0.insert(name.clone(), value.to_owned()),
            None => self.0.remove(name),
        };
    }

    /// What turns this environment into `target`.
    pub fn changes_to<'a>(&'a self, target: &'a Self) -> Vec<Change<'a>> {
        let (mut changes, mut current) = (Vec::new(), self.iter().peekable());
        for (name, value) in target.iter() {
            changes.extend(
                std::iter::from_fn(|| current.next_if(|(old, _)| *old < name))
                    .map(|(old, _)| (old, None)),
            );
            if current
                .next_if(|(old, _)| *old == name)
                .is_none_or(|(_, old)| old != value)
            {
                changes.push((name, Some(value)));
            }
        }
        changes.extend(current.map(|(old, _)| (old, None)));
        changes
    }
}

impl<N: Into<OsString>, V: Into<OsString>> FromIterator<(N, V)> for Snapshot {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(entries: I) -> Self {
        Self(
            entries
                .into_iter()
                .map(|(name, value)| (Name::new(name), value.into()))
                .collect(),
        )
    }
}
