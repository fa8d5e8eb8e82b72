//! A made-up disk, and a policy for it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use libc::{EACCES, ENOENT, EPERM};

use crate::base::env::Snapshot;
use crate::base::path_glob::PathGlob;
use crate::facts::disk::Found;
use crate::policy::builder::PolicyBuilder;
use crate::policy::files::*;
use crate::policy::private;

pub const PROJECT: &str = "/home/dev/app";

pub fn at(path: &str) -> PathBuf {
    Path::new(PROJECT).join(path).components().collect()
}

/// Each line is a path and its marks. A folder ends in `/`, and those above an entry exist too.
///
/// `tracked` is in the index of the nearest checkout, `ignored` is matched by the nearest `.gitignore`, `runs` was
/// made by a run, `missing` is not on the disk, and `foreign` belongs to another user. A folder that
/// `ignores-all` has a line such as `uploads/*`, from which `negated` is an exception.
pub struct Disk(BTreeMap<PathBuf, Vec<String>>);

impl Disk {
    pub fn with(lines: &str) -> Self {
        let mut entries = BTreeMap::new();
        for line in format!(".git/HEAD\n.gitignore tracked\npackage.json tracked\n{lines}").lines()
        {
            let mut words = line.split_whitespace().map(String::from);
            let Some(name) = words.next() else { continue };
            let folder = name.ends_with('/').then(|| "folder".to_owned());
            for above in at(&name).ancestors().skip(1) {
                entries
                    .entry(above.to_owned())
                    .or_insert(vec!["folder".to_owned()]);
            }
            entries.insert(at(&name), words.chain(folder).collect());
        }
        Self(entries)
    }

    fn is(&self, path: &Path, mark: &str) -> bool {
        self.0
            .get(path)
            .is_some_and(|marks| marks.iter().any(|it| it == mark))
    }

    fn values(&self, path: &Path, key: &str) -> Vec<String> {
        let marks = self.0.get(path).into_iter().flatten();
        marks
            .filter_map(|it| it.strip_prefix(key))
            .map(String::from)
            .collect()
    }

    fn nearest<'a>(&self, path: &'a Path, name: &str) -> Option<&'a Path> {
        path.ancestors()
            .skip(1)
            .find(|folder| self.exists(&folder.join(name)))
    }
}

impl ProjectFacts for Disk {
    fn exists(&self, path: &Path) -> bool {
        self.0.contains_key(path) && !self.is(path, "missing")
    }

    fn is_made_by_run(&self, path: &Path) -> bool {
        self.is(path, "runs")
    }

    fn tracking(&self, checkout: &Path, path: &Path) -> Tracking {
        let is_listed = |entry: &Path| {
            self.is(entry, "tracked") && self.nearest(entry, ".git") == Some(checkout)
        };
        if self.is(&checkout.join(".git/index"), "damaged") {
            Tracking::UnreadableIndex
        } else if is_listed(path) {
            Tracking::Listed
        } else if self
            .0
            .keys()
            .any(|it| it.starts_with(path) && is_listed(it))
        {
            Tracking::HoldsListed
        } else {
            Tracking::Untracked
        }
    }

    fn ignore_rule(&self, folder: &Path, path: &Path, is_folder: bool) -> Option<bool> {
        let is_matched = self.is(path, "ignored")
            || (is_folder && self.is(path, "ignored-as-folder"))
            || self.is(path.parent()?, "ignores-all");
        (is_matched
            && !self.is(path, "negated")
            && self.nearest(path, ".gitignore") == Some(folder))
        .then_some(true)
    }

    fn published(&self, package: &Path) -> Vec<String> {
        self.values(&package.join("package.json"), "files=")
    }

    fn is_empty_folder(&self, path: &Path) -> bool {
        !self.0.keys().any(|it| it.parent() == Some(path))
    }

    fn may_have_remote(&self, store: &Path) -> bool {
        self.is(store, "cloned")
    }

    fn main_store(&self, checkout: &Path) -> Option<PathBuf> {
        self.values(&checkout.join(".git"), "of=")
            .first()
            .map(|it| at(it))
    }
}

impl EntryFacts for Disk {
    fn project(&self) -> &impl ProjectFacts {
        self
    }

    fn entry(&self, path: &Path) -> Result<Entry, Errno> {
        let kinds = [
            ("folder", EntryKind::Folder),
            ("disk", EntryKind::BlockDevice),
        ];
        let kind = kinds.iter().find(|(mark, _)| self.is(path, mark));
        let entry = Entry {
            kind: kind.map_or(EntryKind::File, |(_, kind)| *kind),
            mode: 0o644,
            user: 7,
            group: 8,
            link_count: 1 + u64::from(self.is(path, "linked")),
            length: if self.is(path, "empty") { 0 } else { 5 },
        };
        self.exists(path).then_some(entry).ok_or(ENOENT)
    }

    fn lacks(&self, right: Right, path: &Path) -> Option<Errno> {
        match right {
            _ if right != Right::Link && !self.exists(path) => Some(ENOENT),
            Right::Own => self.is(path, "foreign").then_some(EPERM),
            _ => self.is(path, "foreign").then_some(EACCES),
        }
    }

    fn holds_inline_snapshots(&self, path: &Path) -> bool {
        self.is(path, "inline")
    }

    fn is_own_stream(&self, path: &Path, _: bool) -> bool {
        self.is(path, "stream")
    }

    fn is_own_process(&self, id: i32) -> bool {
        id == 42
    }

    fn is_named_in_git_config(&self, path: &Path) -> bool {
        self.is(path, "included")
    }

    fn caller(&self) -> Program {
        let callers = [
            ("npm-ci-is-calling", Program::NpmCi),
            ("yarn-is-calling", Program::Yarn1),
        ];
        let caller = callers.iter().find(|(mark, _)| self.exists(&at(mark)));
        caller.map_or(Program::Other, |(_, program)| *program)
    }
}

/// `options` are words such as `write=fixtures` and `start=packages/a`.
pub fn policy(options: &str) -> RunPolicy {
    let places = private::places(&["/home/dev".into()], &[&Snapshot::default()]).into_iter();
    let places: Vec<_> = places
        .map(|(path, row)| (Found::from(&path), row))
        .collect();
    let mut builder = PolicyBuilder::new(&[], &places, &[]);
    let options: Vec<_> = options
        .split_whitespace()
        .filter_map(|it| it.split_once('='))
        .collect();
    let start = options
        .iter()
        .find(|(name, _)| *name == "start")
        .map_or(at(""), |(_, it)| at(it));
    let in_folder = options.iter().find(|(name, _)| *name == "cwd");
    let cwd = in_folder.map_or(start.clone(), |(_, it)| at(it));
    builder
        .add_project(&cwd, Some(&Found::from(&start)), &[PROJECT.into()])
        .unwrap();
    builder.add_own_folder("/tmp/own".as_ref());
    for (name, value) in options {
        let glob = PathGlob::new(at(value), "option").unwrap();
        match name {
            "write" => builder.add_write(glob, PROJECT.as_ref()).unwrap(),
            "read" => builder.add_read_only(glob),
            "hide" => builder.add_hidden(glob),
            "store" => builder.add_repository(&Found::from(value)),
            "package" => builder.add_package(&Found::from(value)),
            "modules" => builder.add_modules(&Found::from(value)),
            _ => {}
        }
    }
    builder.finish(&["/tmp".into()])
}
