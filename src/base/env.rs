//! An environment as a value, and the difference between two of them.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::ops::Range;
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

impl AsRef<OsStr> for Name {
    fn as_ref(&self) -> &OsStr {
        &self.0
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

    /// By name, and then by spelling.
    fn order(&self) -> (&Name, &OsStr) {
        (&self.name, self.name.as_os_str())
    }
}

/// Sorted. Each test's floor copies and compares several that are nearly the same, so copies share their variables,
/// and a shared one is known to be equal without a look at its text.
///
/// Windows ignores case in names, but a worker's `process.env` does not, so it can hold `Gitlab_Token` beside
/// `GITLAB_TOKEN`. Every spelling is kept, and a change reaches them all. The first is the one that a child gets.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot(Arc<Vec<Arc<Variable>>>);

impl Snapshot {
    pub fn of_process() -> Self {
        let entries = std::env::vars_os().filter(|(name, _)| is_settable(name));
        // Of two with one spelling, `getenv` finds the first.
        Vec::from_iter(entries).into_iter().rev().collect()
    }

    /// From `NAME=value` entries that each end with NUL.
    pub fn of_block(text: &str) -> Self {
        let entries = text.split('\0').filter_map(|entry| entry.split_once('='));
        entries.collect()
    }

    /// Where the spellings of a variable are, or else where it belongs.
    fn place_of(&self, name: &OsStr) -> Range<usize> {
        let compare = |known: &Variable| compare_names(known.name.as_os_str(), name);
        let start = self.0.partition_point(|known| compare(known).is_lt());
        let spellings = self.0[start..]
            .iter()
            .take_while(|known| compare(known).is_eq());
        start..start + spellings.count()
    }

    fn spellings_of(&self, name: &OsStr) -> &[Arc<Variable>] {
        &self.0[self.place_of(name)]
    }

    fn replace(&mut self, place: Range<usize>, spellings: Vec<Arc<Variable>>) {
        Arc::make_mut(&mut self.0).splice(place, spellings);
    }

    pub fn get(&self, name: impl AsRef<OsStr>) -> Option<&OsStr> {
        Some(&self.spellings_of(name.as_ref()).first()?.value)
    }

    /// Tools treat an empty path as one that is not set.
    pub fn path(&self, name: &str) -> Option<&Path> {
        self.get(name)
            .filter(|value| !value.is_empty())
            .map(Path::new)
    }

    /// Compares as text, because a runner's copy of the environment has lost the bytes that are not UTF-8.
    pub fn has(&self, name: &Name, value: &OsStr) -> bool {
        let mut values = self
            .spellings_of(name.as_ref())
            .iter()
            .map(|known| &known.value);
        values.any(|known| known == value || known.to_string_lossy() == value.to_string_lossy())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Name, &OsStr)> {
        self.0
            .iter()
            .map(|each| (&each.name, each.value.as_os_str()))
    }

    pub fn set(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        let name = name.as_ref();
        let place = self.place_of(name);
        let known = self.0[place.clone()].iter().map(|it| it.name.as_os_str());
        let spellings: BTreeSet<_> = known.chain([name]).collect();
        let variables = spellings
            .iter()
            .map(|spelling| Variable::new(spelling, &value));
        self.replace(place, variables.collect());
    }

    pub fn remove(&mut self, name: impl AsRef<OsStr>) {
        self.replace(self.place_of(name.as_ref()), Vec::new());
    }

    pub fn apply(&mut self, (name, value): Change) {
        match value {
            Some(value) => self.set(name, value),
            None => self.remove(name),
        }
    }

    /// Makes a variable what it is in `source`.
    pub fn copy_from(&mut self, source: &Self, name: &Name) {
        let spellings = source.spellings_of(name.as_ref()).to_vec();
        self.replace(self.place_of(name.as_ref()), spellings);
    }

    /// What turns this environment into `target`. Removals come first, because where case is ignored they take
    /// every spelling.
    pub fn changes_to<'a>(&'a self, target: &'a Self) -> Vec<Change<'a>> {
        let mut changes = Vec::new();
        // Both are sorted, so one pass pairs them up.
        let mut current = self.0.iter().peekable();
        for wanted in target.0.iter() {
            if current.next_if(|old| Arc::ptr_eq(old, wanted)).is_some() {
                continue;
            }
            while let Some(removed) = current.next_if(|old| old.order() < wanted.order()) {
                changes.push((&removed.name, None));
            }
            let old = current.next_if(|old| old.order() == wanted.order());
            if old.is_none_or(|old| old.value != wanted.value) {
                changes.push((&wanted.name, Some(wanted.value.as_os_str())));
            }
        }
        changes.extend(current.map(|old| (&old.name, None)));
        changes.sort_by_key(|(_, value)| value.is_some());
        changes
    }
}

/// Of two entries with one spelling, the last counts.
impl<N: Into<OsString>, V: Into<OsString>> FromIterator<(N, V)> for Snapshot {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(entries: I) -> Self {
        let to_variable = |(name, value): (N, V)| Variable::new(name, value);
        let mut variables: Vec<_> = entries.into_iter().map(to_variable).collect();
        variables.reverse();
        variables.sort_by(|left, right| left.order().cmp(&right.order()));
        variables.dedup_by(|later, first| later.order() == first.order());
        Self(Arc::new(variables))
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
