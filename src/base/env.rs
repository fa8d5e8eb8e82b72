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

    pub fn folded(&self) -> Cow<'_, str> {
        match self.0.to_str() {
            Some(text) => fold(text),
            None => fold(&self.text()).into_owned().into(),
        }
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

/// Where names compare as their bytes do, a look-up needs no copy of the name.
#[cfg(not(windows))]
impl std::borrow::Borrow<OsStr> for Name {
    fn borrow(&self) -> &OsStr {
        &self.0
    }
}

/// One spelling for all the names that mean the same variable: Windows ignores case, and so does npm.
pub fn fold(name: &str) -> Cow<'_, str> {
    const NPM: &str = "NPM_CONFIG_";
    let is_npm = |start: &str| start.starts_with(['n', 'N']) && start.eq_ignore_ascii_case(NPM);
    if cfg!(windows) || name.get(..NPM.len()).is_some_and(is_npm) {
        Cow::Owned(name.to_ascii_uppercase())
    } else {
        Cow::Borrowed(name)
    }
}

/// Whether the system lets a variable of this name be set or removed.
pub fn is_settable(name: &OsStr) -> bool {
    let bytes = name.as_encoded_bytes();
    !bytes.is_empty() && !bytes.contains(&b'=') && !bytes.contains(&0)
}

/// As text, because a runner's copy of the environment has lost the bytes that are not UTF-8.
pub fn is_same_text(left: &OsStr, right: &OsStr) -> bool {
    left == right || left.to_string_lossy() == right.to_string_lossy()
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
        #[cfg(windows)]
        let name = &Name::new(name);
        #[cfg(not(windows))]
        let name = OsStr::new(name);
        self.0.get(name).map(OsString::as_os_str)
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

    /// Each variable, and whether `other` has it with the same value. Both are sorted, so that takes no look-ups.
    pub fn compared_with<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = (&'a Name, &'a OsStr, bool)> {
        let mut others = other.iter().peekable();
        self.iter().map(move |(name, value)| {
            while others.next_if(|(other, _)| *other < name).is_some() {}
            let twin = others.next_if(|(other, _)| *other == name);
            (
                name,
                value,
                twin.is_some_and(|(_, other)| is_same_text(value, other)),
            )
        })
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
        let mut changes = Vec::new();
        // Both are sorted, so one pass pairs them up.
        let mut current = self.iter().peekable();
        for (name, value) in target.iter() {
            while let Some((removed, _)) = current.next_if(|(old, _)| *old < name) {
                changes.push((removed, None));
            }
            let old = current.next_if(|(old, _)| *old == name);
            if old.is_none_or(|(_, old_value)| old_value != value) {
                changes.push((name, Some(value)));
            }
        }
        changes.extend(current.map(|(old, _)| (old, None)));
        changes
    }
}

impl<N: Into<OsString>, V: Into<OsString>> FromIterator<(N, V)> for Snapshot {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(entries: I) -> Self {
        let pairs = entries.into_iter();
        let named = pairs.map(|(name, value)| (Name::new(name), value.into()));
        Self(named.collect())
    }
}

/// Every value that some source has for each variable.
#[derive(Debug, Default)]
pub struct Values(BTreeMap<Name, Vec<String>>);

impl Values {
    pub fn add(&mut self, name: &str, value: &str) {
        let known = self.0.entry(Name::new(name)).or_default();
        known.push(value.to_owned());
    }

    pub fn of(&self, name: &Name) -> &[String] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, name: &Name, value: &str) -> bool {
        self.of(name).iter().any(|known| known == value)
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.0.keys()
    }
}
