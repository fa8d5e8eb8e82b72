//! Stores, tracked files, ignore files, and what lies outside the project.

use super::*;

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
        ("dist/.git/HEAD", Some(Repository)),
        ("test/repo/.git/HEAD", Some(Repository)),
        ("dist/repo/.git/HEAD", None),
        ("node_modules/a/.git/HEAD", None),
        ("own/.git/HEAD runs", None),
        ("src/.git/ missing", None),
        ("/tmp/other/.git/new missing", Some(Repository)),
    ];
    check_each(
        "",
        "dist/ ignored\ntest/repo/ ignored\nown/.git/ runs",
        &table,
    );
}

#[test]
fn a_worktree_a_submodule_and_the_runs_package_are_never_outputs() {
    let worktree = "build/ ignored\nbuild/fix/.git of=.git\nbuild/fix/a tracked\nbuild/fix/b\nbuild/fix/.gitignore tracked\nbuild/fix/package.json tracked\nbuild/fix/dist/ ignored";
    let table = [
        ("build/fix/.git", Some(Repository)),
        ("build/fix/a", Some(Tracked)),
        ("build/fix/b", Some(Untracked)),
        ("build/fix/dist", None),
    ];
    check("", worktree, &table);
    check(
        "",
        &worktree.replace("of=.git", "of=build/main/.git"),
        &table.map(|(path, _)| (path, None)),
    );

    for store in ["", "missing", "runs"] {
        let submodule = format!("build/ ignored\nbuild/lib/ tracked\nbuild/lib/.git {store}");
        check("", &submodule, &[("build/lib/.git", Some(Repository))]);
    }
    let package =
        "build/ ignored\nbuild/app/package.json\nbuild/app/a\nbuild/b\nbuild/app/coverage/a";
    let table = [
        ("build/app/a", Some(Untracked)),
        ("build/app", Some(Untracked)),
        ("build/b", None),
        ("build/app/coverage/a", None),
    ];
    check("start=build/app", package, &table);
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
fn a_gitignore_counts_only_if_it_is_the_projects() {
    for (marks, expected) in [
        ("tracked", None),
        ("\nsrc/package.json", None),
        ("", Some(Untracked)),
        ("tracked runs", Some(Untracked)),
    ] {
        check(
            "",
            &format!("src/.gitignore {marks}\nsrc/a.log ignored"),
            &[("src/a.log", expected)],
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
fn the_store_of_a_linked_worktree_opens_only_by_its_name() {
    let line = "/home/dev/main/.git/new missing";
    check_each("store=/home/dev/main/.git", "", &[(line, Some(Repository))]);
    check_each(
        "store=/home/dev/main/.git write=/home/dev/main/.git",
        "",
        &[(line, None)],
    );
}

#[test]
fn watchman_can_make_and_remove_its_cookie_in_a_store() {
    let table = [
        (".git/.watchman-cookie-a missing", None),
        (".git/.watchman-cookie-a runs", None),
        (".git/.watchman-cookie-a", Some(Untracked)),
        (".git/refs/.watchman-cookie-a missing", Some(Repository)),
    ];
    check_each("", "", &table);
}

#[test]
fn a_checkout_has_its_own_index_and_ignore_files() {
    let inner = "lib/.git/HEAD\nlib/package.json tracked\nlib/dist/ ignored";
    check_each(
        "",
        inner,
        &[
            ("lib/a tracked", Some(Tracked)),
            ("lib/dist/a", Some(Untracked)),
        ],
    );
    check_each(
        "",
        "lib/.jj/repo\nlib/.gitignore",
        &[("lib/a.log ignored", None), ("lib/a", Some(Untracked))],
    );
}

#[test]
fn the_ignored_entry_is_the_outermost_or_the_folder_that_ignores_all() {
    let disk = Disk::with("a/ ignored\na/b/ ignored\nc/ ignores-all\nc/d/e\nf/g ignored\nh");
    for (path, expected) in [
        ("a/b/c", Some("a")),
        ("c/d/e", Some("c")),
        ("f/g", Some("f/g")),
        ("h", None),
    ] {
        let path = at(path);
        assert_eq!(
            outermost_ignored(&policy(""), &path, false, &disk),
            expected.map(at).as_deref()
        );
    }
}

#[test]
fn a_key_is_known_by_its_name_unless_it_is_the_tests() {
    for name in ["a.pem", "keys/jwt.key", "id_ed25519", "config/secrets.json"] {
        assert!(names::is_key(name.as_ref()), "{name}");
    }
    for name in ["test/a.pem", "monkey", "secrets/readme", "a.json"] {
        assert!(!names::is_key(name.as_ref()), "{name}");
    }
}
