//! `read`, `write` and `hide`.

use super::*;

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
fn hide_holds_in_the_runs_own_folders() {
    let table = [
        ("/tmp/own/a.pem", Some(Hidden)),
        ("/tmp/own/b.pem missing", Some(Hidden)),
        ("/tmp/own/a", None),
    ];
    check_each("hide=/tmp/own/*.pem", "", &table);
}

#[test]
fn write_on_a_folder_leaves_the_private_paths_below_it_closed() {
    let table = [
        ("/home/dev/.config/tool/a", None),
        ("/home/dev/.config/gh/hosts.yml", Some(Outside)),
        ("/home/dev/.config/gh/new missing", Some(Outside)),
    ];
    check_each("write=/home/dev/.config", "", &table);
}

#[test]
fn write_opens_no_env_file_or_database_by_the_name_of_another() {
    let table = [
        ("a/.env", Some(EnvFile)),
        ("a/dev.db", Some(Database)),
        ("a/.env.d/", None),
        ("a/old.db/", None),
    ];
    check_each("write=a write=a/.env.test write=a/other.db", "", &table);
    check_each("write=a/.env", "", &[("a/.env/.env.local", Some(EnvFile))]);
}

#[test]
fn below_an_ignored_folder_that_write_names_a_checkout_is_a_leftover_unless_it_has_a_remote() {
    for (options, disk, expected) in [
        ("write=tmp", "tmp/ ignored", None),
        ("write=tmp", "tmp/ ignores-all", None),
        ("write=tmp/deep", "tmp/ ignored", None),
        (
            "write=tmp",
            "tmp/ ignored\ntmp/deep/a/.git/ cloned",
            Some(Repository),
        ),
        ("write=tmp", "", Some(Repository)),
        ("write=.", "tmp/ ignored", Some(Repository)),
        ("write=tmp/deep/a", "tmp/ ignored", Some(Repository)),
        ("", "tmp/ ignored", Some(Repository)),
    ] {
        check_each(options, disk, &[("tmp/deep/a/.git/HEAD", expected)]);
    }
    let worktree = [("tmp/a/.git of=.git", Some(Repository))];
    check_each("write=tmp", "tmp/ ignored", &worktree);
}
