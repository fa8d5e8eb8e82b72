//! An environment as a value, and the difference between two of them.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::Arc;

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
        compare_names(&self.0, &other.0)
    }
}

fn compare_names(left: &OsStr, right: &OsStr) -> Ordering {
    let (left, right) = (left.as_encoded_bytes(), right.as_encoded_bytes());
    if cfg!(windows) {
        left.iter()
            .map(u8::to_ascii_uppercase)
            .cmp(right.iter().map(u8::to_ascii_uppercase))
    } else {
        left.cmp(right)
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

#[derive(Debug, PartialEq, Eq)]
struct Variable {
    name: Name,
    value: OsString,
}

impl Variable {
    fn new(name: impl Into<OsString>, value: impl Into<OsString>) -> Arc<Self> {
        Arc::new(Self {
            name: Name::new(name),
            value: value.into(),
        })
    }
}

/// Sorted by name. Each test's floor copies and compares several that are nearly the same, so copies share their
/// variables, and a shared one is known to be equal without a look at its text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot(Arc<Vec<Arc<Variable>>>);

impl Snapshot {
    pub fn of_process() -> Self {
        let entries = std::env::vars_os().filter(|(name, _)| is_settable(name));
        Self::of_firsts(
            entries
                .map(|(name, value)| Variable::new(name, value))
                .collect(),
        )
    }

    /// Of two variables with one name it keeps the first, which is the one that `getenv` finds.
    fn of_firsts(mut variables: Vec<Arc<Variable>>) -> Self {
        variables.sort_by(|left, right| left.name.cmp(&right.name));
        variables.dedup_by(|later, first| later.name == first.name);
        Self(Arc::new(variables))
    }

    /// Where the variable is, or else where it belongs.
    fn position(&self, name: &OsStr) -> Result<usize, usize> {
        self.0
            .binary_search_by(|known| compare_names(known.name.as_os_str(), name))
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        Some(&self.0[self.position(name.as_ref()).ok()?].value)
    }

    pub fn value(&self, name: &Name) -> Option<&OsStr> {
        Some(&self.0[self.position(name.as_os_str()).ok()?].value)
    }

    /// Tools treat an empty path as one that is not set.
    pub fn path(&self, name: &str) -> Option<&Path> {
        self.get(name)
            .filter(|value| !value.is_empty())
            .map(Path::new)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Name, &OsStr)> {
        self.0
            .iter()
            .map(|each| (&each.name, each.value.as_os_str()))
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
        self.insert(name.as_ref(), value.into());
    }

    fn insert(&mut self, name: &OsStr, value: OsString) {
        let position = self.position(name);
        let variables = Arc::make_mut(&mut self.0);
        match position {
            // It keeps its spelling.
            Ok(index) => variables[index] = Variable::new(variables[index].name.as_os_str(), value),
            Err(index) => variables.insert(index, Variable::new(name, value)),
        }
    }

    pub fn apply(&mut self, (name, value): Change) {
        if let Some(value) = value {
            self.insert(name.as_os_str(), value.to_owned());
        } else if let Ok(index) = self.position(name.as_os_str()) {
            Arc::make_mut(&mut self.0).remove(index);
        }
    }

    /// What turns this environment into `target`.
    pub fn changes_to<'a>(&'a self, target: &'a Self) -> Vec<Change<'a>> {
        let mut changes = Vec::new();
        // Both are sorted, so one pass pairs them up.
        let mut current = self.0.iter().peekable();
        for wanted in target.0.iter() {
            if current.next_if(|old| Arc::ptr_eq(old, wanted)).is_some() {
                continue;
            }
            while let Some(removed) = current.next_if(|old| old.name < wanted.name) {
                changes.push((&removed.name, None));
            }
            let old = current.next_if(|old| old.name == wanted.name);
            if old.is_none_or(|old| old.value != wanted.value) {
                changes.push((&wanted.name, Some(wanted.value.as_os_str())));
            }
        }
        changes.extend(current.map(|old| (&old.name, None)));
        changes
    }
}

/// Of two entries with one name, the last counts.
impl<N: Into<OsString>, V: Into<OsString>> FromIterator<(N, V)> for Snapshot {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(entries: I) -> Self {
        let pairs = entries.into_iter();
        let mut variables: Vec<_> = pairs
            .map(|(name, value)| Variable::new(name, value))
            .collect();
        variables.reverse();
        Self::of_firsts(variables)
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
