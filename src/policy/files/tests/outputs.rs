//! Outputs and snapshots.

use super::*;

#[test]
fn a_tools_output_counts_beside_a_package_json_or_where_the_run_starts() {
    let table = [
        ("coverage/a", None),
        (".cache/dev.db", None),
        (".vercel/output/a", None),
        ("playwright/.auth/user.json", None),
        ("packages/a/coverage/a", None),
        ("e2e/test-results/a", None),
        ("src/deep/a.tsbuildinfo", None),
        ("src/deep/node_modules/a", None),
        ("src/a.tsbuildinfo/a", Some(Untracked)),
        ("src/.cache/a", Some(Untracked)),
        ("src/ignored/coverage/a", Some(Ignored)),
        ("own/coverage/a", Some(Untracked)),
        (".next/a", Some(Untracked)),
        (".vercel/project.json", Some(Ignored)),
        (".wrangler/a", Some(Untracked)),
    ];
    let around = "packages/a/package.json\nown/package.json runs\nsrc/ignored/coverage/ ignored\n\
                  .next/kept tracked\n.vercel/ ignored";
    check_each("cwd=e2e", around, &table);
}

#[test]
fn dist_and_build_count_if_they_are_ignored_and_beside_a_package_json() {
    for folder in ["dist", "build", "packages/a/dist"] {
        for (mark, expected) in [
            ("ignored", None),
            ("ignores-all", None),
            ("", Some(Untracked)),
        ] {
            let disk = format!("packages/a/package.json\n{folder}/ {mark}");
            check_each("", &disk, &[(&format!("{folder}/deep/a"), expected)]);
        }
    }
    check_each(
        "",
        "",
        &[
            ("dist ignored", Some(Ignored)),
            ("src/dist/ ignored", Some(Ignored)),
        ],
    );
}

#[test]
fn no_word_in_a_name_gives_a_folder_away() {
    let names = "tmp temp cache out target generated test-data tests/data e2e/data .build-cache distant logs a.log";
    for name in names.split(' ') {
        let table = [
            (&*format!("{name}/a"), Some(Ignored)),
            (name, Some(Ignored)),
        ];
        check("", &format!("{name}/ ignored\n{name}/a"), &table);
    }
    check_each("", "", &[("tests/secrets.json ignored", Some(Ignored))]);
}

#[test]
fn ignored_logs_junit_files_declarations_and_source_maps_count() {
    for name in
        "a.log src/a.d.ts a.d.mts a.js.map a.css.map a.d.ts.map junit.xml TEST-a.xml".split(' ')
    {
        check("", &format!("{name} ignored"), &[(name, None)]);
        check("", name, &[(name, Some(Untracked))]);
    }
    for name in "world.map a.xml junit.json a.ts a.tfstate".split(' ') {
        check("", &format!("{name} ignored"), &[(name, Some(Ignored))]);
    }
    let table = [
        ("logs/a.log", None),
        ("web/log/old/a.log", None),
        ("logs/a.json", Some(Ignored)),
        ("logs/a.log/", Some(Ignored)),
    ];
    check_each("", "data/ ignored-as-folder", &[("data/a", Some(Ignored))]);
    check_each("", "", &[("a.log ignored-as-folder", Some(Untracked))]);
    check_each("", "logs/ ignored\nweb/log/ ignores-all", &table);
}

#[test]
fn nothing_in_ignored_data_is_an_output_or_a_snapshot_however_it_is_ignored() {
    let names = "coverage/a .cache/a dist/a tmp/a blood-tests a.log a.d.ts logs/a.log a.test.js.snap \
                 __snapshots__/a app/node_modules/a app/a.tsbuildinfo app/coverage/a";
    for mark in ["ignored", "ignores-all"] {
        let disk = format!("uploads/ {mark}\nuploads/package.json\nuploads/app/package.json");
        for name in names.split_whitespace() {
            check_each("", &disk, &[(&format!("uploads/{name}"), Some(Ignored))]);
        }
    }
}

#[test]
fn a_package_that_ignores_all_but_its_source_keeps_its_outputs() {
    let disk = "a/package.json negated\n./ ignores-all\na/ ignores-all negated";
    check_each(
        "",
        disk,
        &[
            ("a/dist/a", None),
            ("a.log", None),
            ("a/data", Some(Ignored)),
        ],
    );
}

#[test]
fn env_files_and_databases_are_kept_also_in_build_output() {
    let table = [
        ("dist/.env.local", Some(EnvFile)),
        ("dist/prod.env", Some(EnvFile)),
        ("dist/.dev.vars", Some(EnvFile)),
        ("dist/db.sqlite3", Some(Database)),
        ("dist/latest.db-shm", Some(Database)),
        ("dist/app_test.db", None),
        ("dist/testdb.sqlite", None),
        ("dist/__tests__/a.db", None),
        ("dist/a.dbf", None),
        ("dist/a-wal", None),
        ("dist/.env/", None),
        ("dist/a.db/", None),
        ("test.db ignored", Some(Ignored)),
    ];
    check_each("", "dist/ ignored", &table);
}

#[test]
fn what_npm_publishes_and_git_ignores_is_built() {
    for (files, line, expected) in [
        ("files=lib", "lib/a", None),
        ("files=./lib/", "lib/a", None),
        ("files=/lib", "lib/a", None),
        ("files=lib/**/*.js", "lib/deep/a", None),
        ("files=index.js", "index.js ignored", None),
        ("files=lib files=!lib/**/*.map", "lib/a", None),
        ("files=lib files=!lib/own", "lib/a", None),
        ("files=lib files=!lib/own", "lib/own/a", Some(Ignored)),
        ("files=*.js", "index.js ignored", Some(Ignored)),
        ("files=** files=**/* files=.", "lib/a", Some(Ignored)),
        ("files=lib runs", "lib/a", Some(Ignored)),
        ("files=config", "config/local.json ignored", Some(Ignored)),
        ("files=conf", "conf/local.json", Some(Ignored)),
        ("files=lib/words.json", "lib/words.json", None),
        ("files=lib/words.json", "lib/other.json", Some(Ignored)),
    ] {
        let disk = format!("package.json {files}\nlib/ ignored\nconf/ ignores-all");
        check_each("", &disk, &[(line, expected)]);
    }
}

#[test]
fn a_folder_on_the_way_to_what_is_published_can_go_once_it_is_empty() {
    let disk = "package.json files=data/a/words.json\ndata/ ignored";
    check_each(
        "",
        disk,
        &[
            ("data/a/", None),
            ("data/b/", Some(Ignored)),
            ("data/a", Some(Ignored)),
        ],
    );
    check(
        "",
        &format!("{disk}\ndata/a/mine"),
        &[("data/a", Some(Ignored))],
    );
}

#[test]
fn a_snapshot_is_tracked_or_named_after_a_source_file_or_in_a_folder_of_them() {
    let table = [
        ("a.snap tracked", None),
        ("a.md tracked", None),
        ("b.snap tracked missing", None),
        ("c.js.snapshot", None),
        ("c.js.snap ignored", None),
        ("d.js.md", None),
        ("__snapshots__/a.png", None),
        ("ignored/__snapshots__/a.png", None),
        ("tap-snapshots/a.cjs tracked", None),
        ("e2e/a.spec.ts-snapshots/a.png ignored", None),
        ("backups/a.js.snap tracked", None),
        ("etcd.snap", Some(Untracked)),
        ("etcd.snap ignored", Some(Ignored)),
        ("a.md", Some(Untracked)),
        ("b.md tracked", Some(Tracked)),
        ("e.js.md", Some(Untracked)),
        ("db-snapshots/a.js tracked", Some(Tracked)),
        ("v1.2-snapshots/a", Some(Untracked)),
        ("c.js.snap/", Some(Untracked)),
        ("c.js.snap/b.js", Some(Untracked)),
    ];
    let around = "a.snap tracked\nd.js.snap\nignored/__snapshots__/ ignored\nbackups/ ignored";
    check_each("", around, &table);
}
