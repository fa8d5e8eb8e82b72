//! Reading, listing and running.

use super::*;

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
fn a_private_file_is_neither_run_nor_taken_for_a_folder() {
    let path = &at("/home/dev/.npmrc");
    assert_eq!(
        verdict("", "/home/dev/.npmrc", Operation::Inspect(path)),
        blocked(Private, path)
    );
    let list = Operation::Read {
        path,
        link: None,
        wants_folder: true,
    };
    assert_eq!(
        verdict("", "/home/dev/.npmrc", list),
        Verdict::Fail(ENOTDIR)
    );
}

#[test]
fn a_package_from_elsewhere_is_read_without_its_env_files_npmrc_and_store() {
    let options = "package=/home/dev/lib package=/home/dev package=/home/dev/.ssh/tool package=/home/dev/.config";
    for (name, is_readable) in [
        ("lib/index.js", true),
        ("lib/node_modules/a/index.js", true),
        ("lib/.env", false),
        ("lib/examples/.env.local", false),
        ("lib/.npmrc", false),
        ("lib/.git/config", false),
        ("other/index.js", false),
        (".ssh/tool/index.js", false),
        (".config/index.js", false),
    ] {
        let line = format!("/home/dev/{name}");
        let path = &at(&line);
        let expected = if is_readable {
            Verdict::Allow
        } else {
            blocked(Private, path)
        };
        assert_eq!(verdict(options, &line, read(path)), expected);
    }
    check_each(options, "", &[("/home/dev/lib/index.js", Some(Outside))]);
}

#[test]
fn yarn_1_gets_an_empty_list_only_for_a_folder_above_the_project() {
    let disk = "yarn-is-calling\n/home/dev/other/a";
    let (above, other) = (&at("/home/dev"), &at("/home/dev/other"));
    assert_eq!(
        verdict("", disk, read(above)),
        Verdict::Serve(Content::EmptyFolder)
    );
    assert_eq!(verdict("", disk, read(other)), blocked(Private, other));
}
