//! The manual's tables, on a made-up disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use libc::{EACCES, EEXIST, ENOENT, ENOTEMPTY, EOPNOTSUPP, EPERM};

use super::Cause::*;
use super::*;
use crate::base::env::Snapshot;
use crate::base::path_glob::PathGlob;
use crate::facts::disk::Found;
use crate::policy::builder::PolicyBuilder;
use crate::policy::private;

const PROJECT: &str = "/home/dev/app";

fn at(path: &str) -> PathBuf {
    Path::new(PROJECT).join(path).components().collect()
}

/// Each line is a path and its marks. A folder ends in `/`, and those above an entry exist too.
///
/// `tracked` is in the index of the nearest checkout, `ignored` is matched by the nearest `.gitignore`, `runs` was
/// made by a run, `missing` is not on the disk, and `foreign` belongs to another user.
struct Disk(BTreeMap<PathBuf, Vec<String>>);

impl Disk {
    fn with(lines: &str) -> Self {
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

    fn is_runs(&self, path: &Path) -> bool {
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

    fn ignore_rule(&self, folder: &Path, path: &Path, _: bool) -> Option<bool> {
        (self.is(path, "ignored") && self.nearest(path, ".gitignore") == Some(folder))
            .then_some(true)
    }

    fn published(&self, package: &Path) -> Vec<String> {
        self.values(&package.join("package.json"), "files=")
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
        let kinds = [("folder", Kind::Folder), ("disk", Kind::BlockDevice)];
        let kind = kinds.iter().find(|(mark, _)| self.is(path, mark));
        let entry = Entry {
            kind: kind.map_or(Kind::File, |(_, kind)| *kind),
            mode: 0o644,
            user: 7,
            group: 8,
            names: 1 + u64::from(self.is(path, "linked")),
            length: if self.is(path, "empty") { 0 } else { 5 },
        };
        self.exists(path).then_some(entry).ok_or(ENOENT)
    }

    fn is_empty_folder(&self, path: &Path) -> bool {
        !self.0.keys().any(|it| it.parent() == Some(path))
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
        match self.exists(&at("npm-ci-is-calling")) {
            true => Program::NpmCi,
            false => Program::Other,
        }
    }
}

/// `options` are words such as `write=fixtures` and `start=packages/a`.
fn policy(options: &str) -> RunPolicy {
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
    builder
        .add_project(&start, Some(&Found::from(&start)), &[PROJECT.into()])
        .unwrap();
    builder.add_own_folder("/tmp/own".as_ref());
    for (name, value) in options {
        let glob = PathGlob::new(at(value), "option").unwrap();
        match name {
            "write" => builder.add_write(glob, PROJECT.as_ref()).unwrap(),
            "read" => builder.add_read_only(glob),
            "hide" => builder.add_hidden(glob),
            "modules" => builder.add_modules(&Found::from(value)),
            _ => {}
        }
    }
    builder.finish(&["/tmp".into()])
}

/// What keeps the entry from being moved, or with `None` that nothing does.
#[track_caller]
fn check(options: &str, disk: &str, table: &[(&str, Option<Cause>)]) {
    let (policy, disk) = (policy(options), Disk::with(disk));
    for (path, expected) in table {
        let found = match decide(&policy, Operation::MoveOnto(&at(path)), &disk) {
            Verdict::Block { cause, .. } => Some(cause),
            Verdict::AllowAndRecord | Verdict::Lend => None,
            other => panic!("{path}: {other:?}"),
        };
        assert_eq!(found, *expected, "{path}");
    }
}

/// For a table in which each row is a line of the disk too.
#[track_caller]
fn check_each(options: &str, around: &str, table: &[(&str, Option<Cause>)]) {
    for (line, expected) in table {
        let path = line.split(' ').next().unwrap();
        check(options, &format!("{around}\n{line}"), &[(path, *expected)]);
    }
}

fn verdict(options: &str, disk: &str, operation: Operation) -> Verdict {
    decide(&policy(options), operation, &Disk::with(disk))
}

fn blocked(cause: Cause, path: &Path) -> Verdict {
    Verdict::Block {
        cause,
        target: path.to_owned(),
    }
}

fn read(path: &Path) -> Operation<'_> {
    Operation::Read {
        path,
        link: None,
        wants_folder: false,
    }
}

#[test]
fn hide_closes_whatever_it_covers() {
    let options = "hide=**/*.pem write=certs";
    check_each(
        options,
        "",
        &[
            ("certs/a.pem runs", Some(Hidden)),
            ("a.pem missing", Some(Hidden)),
            ("certs/a.txt", None),
        ],
    );
    let (key, plain) = (at("certs/a.pem"), at("a"));
    let disk = "certs/a.pem\na";
    let through_link = Operation::Read {
        path: &plain,
        link: Some(&key),
        wants_folder: false,
    };
    for operation in [read(&key), Operation::Inspect(&key), through_link] {
        assert_eq!(verdict(options, disk, operation), blocked(Hidden, &key));
    }
}

#[test]
fn the_deeper_option_wins_and_read_wins_a_tie() {
    let table = [
        ("src/a.js tracked", None),
        ("src/keep/a.js runs", Some(ReadOnly)),
        ("src/keep/new missing", Some(ReadOnly)),
        ("src/keep/open/a.js tracked", None),
        ("src/keep/a.test.js tracked", None),
        ("both/a.js", Some(ReadOnly)),
    ];
    check_each(
        "write=src read=src/keep write=src/keep/open write=**/*.test.js write=both read=both",
        "",
        &table,
    );
}

#[test]
fn write_opens_a_store_an_env_file_or_a_database_only_by_its_name() {
    let rows = [
        (".git/config", Repository),
        ("a/.env", EnvFile),
        ("a/dev.db", Database),
        ("a/dev.db-wal", Database),
    ];
    for wide in ["write=.", "write=**", "write=a/*"] {
        check_each(wide, "", &rows.map(|(line, cause)| (line, Some(cause))));
    }
    check_each(
        "write=.git write=**/.env write=a/dev.db",
        "",
        &rows.map(|(line, _)| (line, None)),
    );
}

#[test]
fn npm_ci_cannot_empty_the_node_modules_of_the_developers_packages() {
    let disk = "node_modules/a/\nnode_modules/own/ runs\nb/package.json\nb/node_modules/a\n\
                tmp/ ignored\ntmp/package.json\ntmp/node_modules/a";
    let by_npm = format!("{disk}\nnpm-ci-is-calling");
    for (options, disk, path, is_blocked) in [
        ("", &*by_npm, "node_modules/a", true),
        ("", &by_npm, "b/node_modules/a", true),
        ("", &by_npm, "node_modules/own", false),
        ("", &by_npm, "tmp/node_modules/a", false),
        ("write=node_modules", &by_npm, "node_modules/a", false),
        ("", disk, "node_modules/a", false),
    ] {
        let path = at(path);
        let expected = match is_blocked {
            true => blocked(Reinstall, &path),
            false => Verdict::Allow,
        };
        assert_eq!(verdict(options, disk, Operation::Remove(&path)), expected);
    }
}

#[test]
fn write_takes_no_right_away() {
    check_each(
        "write=out/reports",
        "",
        &[("out/ runs", None), ("out/other missing", None)],
    );
    check_each(
        "write=.",
        "",
        &[(".env runs", None), ("node_modules/a/.env", None)],
    );
    let table = [
        ("/home/dev/not/ missing", None),
        ("/home/dev/not/ runs", None),
        ("/home/dev/not/", Some(Outside)),
        ("/home/dev/not/this missing", Some(Outside)),
    ];
    check_each("write=/home/dev/not/yet", "", &table);
}

#[test]
fn what_a_run_made_is_the_runs_unless_it_is_tracked_or_in_a_store() {
    let table = [
        ("a runs", None),
        (".env runs", None),
        ("a runs tracked", Some(Tracked)),
        (".git/objects/a runs", Some(Repository)),
    ];
    check_each("", "", &table);
}

#[test]
fn a_store_can_only_be_read_unless_a_run_made_it_or_it_is_a_leftover() {
    let table = [
        (".git/new missing", Some(Repository)),
        (".jj/repo/store", Some(Repository)),
        ("vendor/a/.hg/store", Some(Repository)),
        ("tmp/.git/HEAD", Some(Repository)),
        ("test/repo/.git/HEAD", Some(Repository)),
        ("tmp/repo/.git/HEAD", None),
        ("node_modules/a/.git/HEAD", None),
        ("own/.git/HEAD runs", None),
        ("src/.git/ missing", None),
        ("/tmp/other/.git/new missing", Some(Repository)),
    ];
    check_each(
        "",
        "tmp/ ignored\ntest/repo/ ignored\nown/.git/ runs",
        &table,
    );
}

#[test]
fn a_worktree_a_submodule_and_the_runs_package_are_never_outputs() {
    let worktree = "tmp/ ignored\ntmp/fix/.git of=.git\ntmp/fix/a tracked\ntmp/fix/b\ntmp/fix/.gitignore tracked\ntmp/fix/dist/ ignored";
    let table = [
        ("tmp/fix/.git", Some(Repository)),
        ("tmp/fix/a", Some(Tracked)),
        ("tmp/fix/b", Some(Untracked)),
        ("tmp/fix/dist", None),
    ];
    check("", worktree, &table);
    check(
        "",
        &worktree.replace("of=.git", "of=tmp/main/.git"),
        &table.map(|(path, _)| (path, None)),
    );

    for store in ["", "missing", "runs"] {
        let submodule = format!("tmp/ ignored\ntmp/lib/ tracked\ntmp/lib/.git {store}");
        check("", &submodule, &[("tmp/lib/.git", Some(Repository))]);
    }
    let package = "tmp/ ignored\ntmp/app/package.json\ntmp/app/a\ntmp/b\ntmp/app/coverage/a";
    let table = [
        ("tmp/app/a", Some(Untracked)),
        ("tmp/app", Some(Untracked)),
        ("tmp/b", None),
        ("tmp/app/coverage/a", None),
    ];
    check("start=tmp/app", package, &table);
}

#[test]
fn snapshots_can_be_changed() {
    let table = [
        ("a.snap tracked", None),
        ("a.md tracked", None),
        ("a.test.js.snapshot", None),
        ("__snapshots__/a.png tracked", None),
        ("tap-snapshots/a.cjs tracked", None),
        ("e2e/a.spec.ts-snapshots/a.png tracked", None),
        ("b.md tracked", Some(Tracked)),
        ("db-snapshots/a.js tracked", Some(Tracked)),
        ("c.snap/b.js", Some(Untracked)),
    ];
    check_each("", "a.snap", &table);
}

#[test]
fn a_file_with_inline_snapshots_can_only_be_written_in_place() {
    let path = &at("a.test.js");
    let disk = "a.test.js tracked inline";
    let write = Operation::Write {
        path,
        creates: true,
    };
    assert_eq!(verdict("", disk, write), Verdict::AllowAndHold);
    for operation in [
        Operation::Remove(path),
        Operation::Move(path),
        Operation::MoveOnto(path),
        Operation::Alter(path, Alteration::Mode(0)),
    ] {
        assert_eq!(verdict("", disk, operation), blocked(Tracked, path));
    }
    assert_eq!(
        verdict("read=a.test.js", disk, write),
        blocked(ReadOnly, path)
    );
    assert_eq!(
        verdict("", "a.test.js tracked", write),
        blocked(Tracked, path)
    );
    check(
        "",
        "dist/ ignored\ndist/a.test.js inline",
        &[("dist/a.test.js", None)],
    );
}

#[test]
fn tracked_files_are_kept_and_new_ones_can_be_made() {
    let table = [
        ("a tracked", Some(Tracked)),
        ("a tracked missing", Some(Tracked)),
        ("dist/a tracked", Some(Tracked)),
        ("a missing", None),
        (".env missing", None),
    ];
    check_each("", "dist/ ignored", &table);
    check_each(
        "",
        ".git/index damaged\ndist/ ignored",
        &[
            ("dist/a", Some(UnreadableIndex)),
            ("a runs", Some(UnreadableIndex)),
        ],
    );
}

#[test]
fn a_tools_output_can_be_changed_unless_it_may_be_source() {
    let table = [
        ("coverage/a", None),
        ("src/.cache/dev.db", None),
        (".vercel/output/a", None),
        ("a.tsbuildinfo", None),
        ("packages/a/coverage/a", None),
        ("src/ignored/coverage/a", None),
        ("src/features/coverage/a", Some(Untracked)),
        ("own/coverage/a", Some(Untracked)),
        (".next/a", Some(Untracked)),
        (".vercel/project.json", Some(Untracked)),
        (".wrangler/a", Some(Untracked)),
    ];
    let around = "packages/a/package.json\nown/package.json runs\nsrc/ignored/coverage/ ignored\n.next/kept tracked";
    check_each("", around, &table);
}

#[test]
fn nothing_in_ignored_data_becomes_an_output_by_its_name() {
    let names = [
        "uploads/coverage/a",
        "uploads/tmp/a",
        "uploads/a.log",
        "uploads/test/a",
    ];
    check_each(
        "",
        "uploads/ ignored",
        &names.map(|name| (name, Some(Ignored))),
    );
}

#[test]
fn env_files_and_databases_are_kept_also_in_build_output() {
    let table = [
        ("tmp/.env.local", Some(EnvFile)),
        ("tmp/prod.env", Some(EnvFile)),
        ("tmp/.dev.vars", Some(EnvFile)),
        ("tmp/db.sqlite3", Some(Database)),
        ("tmp/latest.db-shm", Some(Database)),
        ("tmp/app_test.db", None),
        ("tmp/__tests__/a.db", None),
        ("tmp/a.dbf", None),
    ];
    check_each("", "tmp/ ignored", &table);
}

#[test]
fn only_an_ignored_entry_that_is_built_can_be_changed() {
    let built = [
        "dist/",
        "src/.build-cache/",
        "test_data/",
        "a.log",
        "a.d.ts",
        "a.js.map",
        "junit.xml",
        "test/deep/a",
        "e2e/a/",
    ];
    let data = [
        "uploads/",
        "dist",
        "distant/",
        "logs/",
        "a.log/",
        "a.tfstate",
        "testing/a",
        "fixtures/",
    ];
    for (names, expected) in [(&built[..], None), (&data[..], Some(Ignored))] {
        for name in names {
            check("", &format!("{name} ignored"), &[(name, expected)]);
            check("", name, &[(name, Some(Untracked))]);
        }
    }
}

#[test]
fn what_npm_publishes_and_git_ignores_is_built() {
    for (files, line, expected) in [
        ("files=lib", "lib/a", None),
        ("files=./lib/", "lib/a", None),
        ("files=lib/**/*.js", "lib/deep/a.js", None),
        ("files=lib/**/*.js", "lib/notes.txt", Some(Ignored)),
        ("files=*.js", "index.js ignored", None),
        ("files=**/*.js", "lib/a.js", Some(Ignored)),
        ("files=lib files=!lib/own", "lib/own/a", Some(Ignored)),
        ("files=*", "lib/a", Some(Ignored)),
        ("files=** files=**/* files=.", "lib/a", Some(Ignored)),
        ("files=lib runs", "lib/a", Some(Ignored)),
    ] {
        check_each(
            "",
            &format!("package.json {files}\nlib/ ignored"),
            &[(line, expected)],
        );
    }
}

#[test]
fn a_gitignore_counts_only_if_it_is_the_projects() {
    for (marks, expected) in [
        ("tracked", None),
        ("\nsrc/package.json", None),
        ("", Some(Untracked)),
        ("tracked runs", Some(Untracked)),
    ] {
        check(
            "",
            &format!("src/.gitignore {marks}\nsrc/build/ ignored"),
            &[("src/build", expected)],
        );
    }
    let path = &at(".gitignore");
    assert_eq!(
        verdict(
            "write=.gitignore",
            "",
            Operation::Write {
                path,
                creates: true
            }
        ),
        Verdict::Lend
    );
}

#[test]
fn outside_the_project_only_the_runs_own_can_be_changed() {
    let table = [
        ("/tmp/own/a", None),
        ("/tmp/a missing", None),
        ("/tmp/a runs", None),
        ("/tmp/a", Some(Outside)),
        ("/opt/a missing", Some(Outside)),
        ("/home/dev/a runs", Some(Outside)),
        ("/home/dev/main/node_modules/.vite/a", None),
        ("/home/dev/main/node_modules/", Some(Outside)),
    ];
    check_each("modules=/home/dev/main/node_modules", "", &table);
    for (line, expected) in [
        ("/tmp/a.lock empty", true),
        ("/tmp/a.lock", false),
        ("/tmp/a empty", false),
    ] {
        let path = &at(line.split(' ').next().unwrap());
        assert_eq!(
            verdict(
                "",
                line,
                Operation::Write {
                    path,
                    creates: true
                }
            ) == Verdict::Allow,
            expected,
            "{line}"
        );
    }
}

#[test]
fn each_kind_of_change_adds_its_own_rule() {
    let disk = "a tracked\nsrc/b tracked\nnode_modules/c linked\nown runs linked\n/opt/theirs foreign\nfixtures/d tracked";
    let [a, src, c, own, theirs, d, store, new] = [
        "a",
        "src",
        "node_modules/c",
        "own",
        "/opt/theirs",
        "fixtures/d",
        ".git",
        "new",
    ]
    .map(at);
    let owner = |user, group| Alteration::Owner { user, group };
    let write = |path| Operation::Write {
        path,
        creates: false,
    };
    for (operation, expected) in [
        (Operation::CreateUnnamed(&src), Verdict::Allow),
        (Operation::CreateUnnamed(&store), Verdict::Fail(EOPNOTSUPP)),
        (Operation::Alter(&a, Alteration::Mode(0o644)), Verdict::Skip),
        (
            Operation::Alter(&a, Alteration::Mode(0o755)),
            blocked(Tracked, &a),
        ),
        (Operation::Alter(&a, owner(7, u32::MAX)), Verdict::Skip),
        (Operation::Alter(&a, owner(7, 9)), blocked(Tracked, &a)),
        (Operation::Alter(&a, owner(9, 8)), blocked(Tracked, &a)),
        (
            Operation::Alter(&a, Alteration::Length),
            blocked(Tracked, &a),
        ),
        (Operation::HardLink(&a), blocked(HardLink, &a)),
        (write(&c), blocked(HasOtherNames, &c)),
        (Operation::Remove(&c), Verdict::Allow),
        (write(&own), Verdict::AllowAndRecord),
        (Operation::Create(&new), Verdict::AllowAndRecord),
        (Operation::Remove(&d), Verdict::Lend),
        (Operation::Move(&d), Verdict::Lend),
        // Each of these would fail without the guard.
        (Operation::Create(&a), Verdict::Fail(EEXIST)),
        (Operation::Remove(&src), Verdict::Fail(ENOTEMPTY)),
        (write(&new), Verdict::Fail(ENOENT)),
        (write(&theirs), Verdict::Fail(EACCES)),
        (
            Operation::Alter(&theirs, Alteration::Mode(0o644)),
            Verdict::Fail(EPERM),
        ),
    ] {
        assert_eq!(
            verdict("write=fixtures", disk, operation),
            expected,
            "{operation:?}"
        );
    }
}

#[test]
fn a_private_file_is_refused_or_served_as_empty() {
    let text = |text, path: &str| {
        Some(Verdict::Serve(Content::Text {
            text,
            named: path.into(),
        }))
    };
    for (line, expected) in [
        ("/home/dev/.ssh/id", None),
        ("/home/dev/", None),
        ("/home/dev/.ssh/id missing", Some(Verdict::Fail(ENOENT))),
        ("/home/dev/.npmrc", text("", "/home/dev/.npmrc")),
        ("/home/dev/a.json", text("{}", "/home/dev/a.json")),
        ("/etc/npmrc", text("", "/etc/npmrc")),
        (
            "/home/dev/package.json",
            Some(Verdict::Serve(Content::Real)),
        ),
        (
            "/etc/gitconfig",
            Some(Verdict::Serve(Content::BlankLines(5))),
        ),
        (
            "/home/dev/work/token included",
            Some(Verdict::Serve(Content::BlankLines(5))),
        ),
        ("/home/dev/logs/out stream", Some(Verdict::Allow)),
        ("/etc/shadow", Some(Verdict::Fail(EACCES))),
        ("/proc/1/environ", Some(Verdict::Fail(EACCES))),
        ("/proc/42/environ", Some(Verdict::Allow)),
        ("/dev/sda disk", Some(blocked(Device, "/dev/sda".as_ref()))),
        ("/opt/a", Some(Verdict::Allow)),
    ] {
        let path = &at(line.split(' ').next().unwrap());
        assert_eq!(
            verdict("", line, read(path)),
            expected.unwrap_or(blocked(Private, path)),
            "{line}"
        );
    }
    let (path, link) = (&at("/home/dev/.config/token.json"), &at("token.json"));
    let through_link = Operation::Read {
        path,
        link: Some(link),
        wants_folder: false,
    };
    assert_eq!(
        verdict("", "/home/dev/.config/token.json", through_link),
        blocked(Private, path)
    );
}

#[test]
fn an_env_file_is_served_altered_only_if_it_is_the_developers() {
    let path = &at("a/.env");
    for (options, marks, is_altered) in [
        ("", "", true),
        ("read=a", "", true),
        ("write=a", "", true),
        ("read=a/.env", "", false),
        ("write=a/.env", "", false),
        ("", "tracked", false),
        ("", "runs", false),
    ] {
        let expected = if is_altered {
            Verdict::Serve(Content::EnvFile(path.clone()))
        } else {
            Verdict::Allow
        };
        assert_eq!(
            verdict(options, &format!("a/.env {marks}"), read(path)),
            expected,
            "{options} {marks}"
        );
    }
}
