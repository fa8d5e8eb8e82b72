//! What single operations add to the tables.

use super::*;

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
fn npm_ci_cannot_empty_the_node_modules_of_the_developers_packages() {
    let disk = "node_modules/a/\nnode_modules/own/ runs\nb/package.json\nb/node_modules/a\n\
                dist/ ignored\ndist/package.json\ndist/node_modules/a";
    let by_npm = format!("{disk}\nnpm-ci-is-calling");
    for (options, disk, path, is_blocked) in [
        ("", &*by_npm, "node_modules/a", true),
        ("", &by_npm, "b/node_modules/a", true),
        ("", &by_npm, "node_modules/own", false),
        ("", &by_npm, "dist/node_modules/a", false),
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
fn a_source_file_with_inline_snapshots_can_only_be_written_in_place() {
    let path = &at("a.test.js");
    for disk in ["a.test.js tracked inline", "a.test.js inline"] {
        for operation in changes_of(path, &Disk::with(disk)) {
            let found = verdict("", disk, operation);
            match operation {
                Operation::Write { .. } | Operation::Alter(_, Alteration::Length) => {
                    assert_eq!(found, Verdict::AllowAndHold)
                }
                _ => assert!(matches!(found, Verdict::Block { .. }), "{operation:?}"),
            }
        }
    }
    check_each(
        "read=a.test.js",
        "",
        &[("a.test.js tracked inline", Some(ReadOnly))],
    );
    let table = [
        ("a.test.js tracked", Some(Tracked)),
        ("notes.md tracked inline", Some(Tracked)),
        ("a.test.js tracked inline linked", Some(Tracked)),
        ("uploads/a.test.js inline", Some(Ignored)),
        ("dist/a.test.js inline", None),
    ];
    check_each("", "uploads/ ignored\ndist/ ignored", &table);
}

#[test]
fn only_what_is_the_runs_or_an_output_passes_to_later_runs() {
    let disk = "own runs\ndist/ ignored\ndist/a\ndist/package.json\nfixtures/a tracked\n/tmp/own/a";
    let (allow, record, lend) = (Verdict::Allow, Verdict::AllowAndRecord, Verdict::Lend);
    // Writing, altering, removing, moving and linking.
    for (path, expected) in [
        ("own", [&record, &record, &allow, &record, &allow]),
        ("dist/a", [&allow, &allow, &allow, &record, &allow]),
        (
            "dist/package.json",
            [&lend, &allow, &allow, &record, &allow],
        ),
        ("fixtures/a", [&allow, &allow, &lend, &lend, &lend]),
        ("/tmp/own/a", [&allow, &allow, &allow, &record, &allow]),
    ] {
        let path = &at(path);
        let operations = [
            write(path),
            Operation::Alter(path, Alteration::Other),
            Operation::Remove(path),
            Operation::Move(path),
            Operation::HardLink(path),
        ];
        let found = operations.map(|operation| verdict("write=fixtures", disk, operation));
        assert_eq!(found.each_ref(), expected, "{path:?}");
    }
}

#[test]
fn devices_streams_and_the_runs_own_processes_can_be_written() {
    for (line, is_allowed) in [
        ("/dev/null", true),
        ("/dev/sda", false),
        ("/opt/log stream", true),
        ("/proc/42/uid_map", true),
        ("/proc/43/uid_map", false),
        ("/opt/a.lock empty", false),
        ("node_modules/a linked", false),
    ] {
        let path = &at(line.split(' ').next().unwrap());
        assert_eq!(
            verdict("", line, write(path)) == Verdict::Allow,
            is_allowed,
            "{line}"
        );
    }
    assert_eq!(
        verdict("", "src/a", write(&at("src"))),
        Verdict::Fail(EISDIR)
    );
    let linked = verdict(
        "write=node_modules",
        "node_modules/a linked",
        write(&at("node_modules/a")),
    );
    assert_eq!(linked, Verdict::Allow);
    for (line, is_allowed) in [
        ("/dev/pts/1 stream", true),
        ("/dev/pts/1", false),
        ("/opt/log stream", false),
    ] {
        let path = &at(line.split(' ').next().unwrap());
        let found = verdict("", line, Operation::Alter(path, Alteration::Mode(0)));
        assert_eq!(found == Verdict::Allow, is_allowed, "{line}");
    }
}

#[test]
fn a_full_folder_outside_the_project_or_hidden_is_blocked_at_once() {
    let disk = "/opt/a/b\nprivate/a";
    for (path, cause) in [("/opt/a", Outside), ("private", Hidden)] {
        let path = &at(path);
        assert_eq!(
            verdict("hide=private", disk, Operation::Remove(path)),
            blocked(cause, path)
        );
    }
}

#[test]
fn asking_to_write_is_refused_only_in_the_system() {
    for (line, is_allowed) in [
        ("/opt/a", false),
        ("/opt/log stream", true),
        ("/dev/sda", true),
        ("/tmp/", true),
        ("a tracked", true),
        ("/home/dev/a", true),
    ] {
        let path = &at(line.split(' ').next().unwrap());
        let expected = if is_allowed {
            Verdict::Allow
        } else {
            Verdict::Fail(EACCES)
        };
        assert_eq!(
            verdict("", line, Operation::AskToWrite(path)),
            expected,
            "{line}"
        );
    }
}
