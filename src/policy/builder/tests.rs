use std::path::{Path, PathBuf};

use super::Access::{self, *};
use super::PolicyBuilder;
use crate::base::env::Snapshot;
use crate::base::path_glob::PathGlob;
use crate::facts::disk::{CacheFolder, Found, Software};
use crate::options::caches::CACHES;
use crate::options::target::Target;
use crate::policy::private;

fn all(paths: &[&str]) -> Vec<Found> {
    paths.iter().map(Found::from).collect()
}

/// A machine on which everything in the table exists.
fn machine(home: &str, variables: &[(&str, &str)]) -> PolicyBuilder {
    let env: Snapshot = variables.iter().copied().collect();
    let places = private::places(&[home.into()], &[&env]).into_iter();
    let found: Vec<_> = places.map(|(path, row)| ((&path).into(), row)).collect();
    PolicyBuilder::new(&all(&["/usr", "/etc"]), &found, &all(&["/tmp"]))
}

fn in_project() -> PolicyBuilder {
    let mut builder = machine("/home/dev", &[("XDG_CONFIG_HOME", "/disk/config")]);
    builder
        .add_project(Path::new("/home/dev/app"), None, &[])
        .unwrap();
    builder
}

#[track_caller]
fn expect(builder: &PolicyBuilder, table: &[(&str, Access)]) {
    for (path, access) in table {
        assert_eq!(
            builder.policy.explain(path.as_ref()).access,
            *access,
            "{path}"
        );
    }
}

#[test]
fn the_deepest_rule_decides() {
    let table = [
        ("/", Unlisted),
        ("/opt/tool", Unlisted),
        ("/tmp/a", Unlisted),
        ("/usr/bin/git", Read),
        ("/etc/hosts", Read),
        ("/etc/shadow", Private),
        ("/etc/ssl/private/key", Private),
        ("/usr/local/etc/npmrc", Blank),
        ("/home/dev/.ssh/id", Private),
        ("/home/other", Private),
        ("/root/a", Private),
        ("/disk/config/gh", Private),
        ("/disk/configs", Unlisted),
        ("/run/user/1000/bus", Private),
        ("/mnt/c/Users", Private),
        ("/Users/other", Private),
        ("/Volumes/backup", Private),
        (
            "/workspaces/.codespaces/shared/user-secrets-envs.json",
            Private,
        ),
        ("/home/dev/app/src", Project),
        ("/home/dev/application", Private),
    ];
    expect(&in_project(), &table);
}

#[test]
fn a_system_folder_is_never_a_home() {
    for home in [
        "/",
        "/tmp",
        "/usr",
        "/usr/sbin",
        "/bin",
        "/var",
        "/dev/null",
    ] {
        let builder = machine(home, &[]);
        assert_ne!(
            builder.policy.explain(home.as_ref()).access,
            Private,
            "{home}"
        );
    }
    for home in ["/usr/home/dev", "/tmp/home", "/var/lib/jenkins"] {
        expect(&machine(home, &[]), &[(home, Private)]);
    }
}

#[test]
fn the_project_is_the_outermost_folder_that_holds_no_home() {
    for (start, around, project) in [
        (
            "/home/dev/a/b",
            &["/home/dev/a/b", "/home/dev/a"][..],
            Some("/home/dev/a"),
        ),
        (
            "/home/dev/a/b",
            &["/home/dev/a", "/home/dev"],
            Some("/home/dev/a"),
        ),
        ("/tmp/a", &["/tmp", "/"], Some("/tmp/a")),
        ("/home/app", &[], Some("/home/app")),
        ("/home/dev", &[], None),
        ("/home", &[], None),
        ("/tmp", &[], None),
        ("/", &[], None),
    ] {
        let mut builder = machine("/home/dev", &[]);
        let added = builder.add_project(start.as_ref(), None, &all(around));
        let found = added.ok().map(|()| builder.policy.project);
        assert_eq!(found, project.map(PathBuf::from), "{start}");
    }
}

#[test]
fn nothing_in_the_project_is_private_or_read_only() {
    let mut builder = machine("/home/dev", &[("XDG_CACHE_HOME", "/app/.cache")]);
    builder.add_project(Path::new("/app"), None, &[]).unwrap();
    builder.add_software(&[
        Software::Part("/app/node_modules".into()),
        Software::NpmSettings("/app/etc/npmrc".into()),
    ]);
    for path in ["/app/.cache", "/app/node_modules", "/app/etc/npmrc"] {
        expect(&builder, &[(path, Project)]);
    }
}

#[test]
fn no_program_brings_a_private_folder_along() {
    for folder in [
        "/",
        "/tmp",
        "/disk",
        "/home/other",
        "/home/dev",
        "/home/dev/.local",
        "/home/dev/.config",
        "/home/dev/.ssh",
        "/etc/ssl/private",
    ] {
        let inside = format!("{folder}/a");
        let mut builder = in_project();
        builder.add_software(&[
            Software::Part(folder.into()),
            Software::Part(folder.into()),
            Software::Programs {
                folder: folder.into(),
                programs: Vec::new(),
                others: Vec::new(),
            },
        ]);
        assert!(!builder.is_readable(inside.as_ref()), "{folder}");
    }
}

#[test]
fn a_prefix_gives_only_what_belongs_to_software() {
    for (prefix, library, resource) in [
        ("/home/dev/.nvm/v24", Read, Read),
        ("/home/dev/.local", Read, Private),
        ("/home/dev", Private, Private),
    ] {
        let (lib, opt) = (format!("{prefix}/lib"), format!("{prefix}/opt"));
        let mut builder = in_project();
        builder.add_software(&[Software::Prefix {
            path: prefix.into(),
            libraries: all(&[&lib]),
            resources: all(&[&opt]),
        }]);
        expect(&builder, &[(&lib, library), (&opt, resource)]);
    }
}

#[test]
fn what_lies_beside_programs_stays_as_it_was() {
    for (folder, count, beside) in [
        ("/home/dev/bin", 1, Private),
        ("/home/dev/bin", 100, Private),
        ("/opt/bin", 1, Unlisted),
        ("/opt/bin", 100, Unlisted),
    ] {
        let at = |name: &str| format!("{folder}/{name}");
        let mut builder = in_project();
        builder.add_software(&[Software::Programs {
            folder: folder.into(),
            programs: (0..count).map(|it| at(&it.to_string()).into()).collect(),
            others: vec![at(".env").into()],
        }]);
        expect(&builder, &[(&at("0"), Read), (&at(".env"), beside)]);
    }
}

#[test]
fn settings_read_as_empty_unless_they_are_named() {
    let mut builder = in_project();
    let named = "/opt/tool/named.conf";
    builder
        .add_read(named.as_ref(), Some(&named.into()))
        .unwrap();
    builder.add_software(&[
        Software::NpmSettings("/opt/tool/versions/1/etc/npmrc".into()),
        Software::Toolchain {
            root: "/opt/tool".into(),
            parts: all(&["/opt/tool/versions"]),
            settings: all(&["/opt/tool/.npmrc", named]),
        },
    ]);
    let table = [
        ("/opt/tool/versions/1/bin", Read),
        ("/opt/tool/versions/1/etc/npmrc", Blank),
        ("/opt/tool/.npmrc", Blank),
        (named, Read),
    ];
    expect(&builder, &table);
}

#[test]
fn read_opens_a_private_place_but_never_a_whole_home() {
    for (path, is_allowed) in [
        ("/home/dev/.ssh", true),
        ("/mnt", true),
        ("/home/dev", false),
        ("/home", false),
        ("/tmp", false),
    ] {
        let mut builder = in_project();
        let added = builder.add_read(path.as_ref(), Some(&path.into()));
        assert_eq!(added.is_ok(), is_allowed, "{path}");
        assert_eq!(builder.is_readable(path.as_ref()), is_allowed, "{path}");
    }
}

#[test]
fn a_cache_can_be_changed_and_its_secrets_are_private_wherever_it_lies() {
    let mut builder = in_project();
    let mut cache = CacheFolder {
        cache: &CACHES[0],
        folder: "/usr/cargo".into(),
        harmless: all(&["/usr/cargo/registry"]),
        secret: all(&["/usr/cargo/credentials"]),
    };
    builder.add_cache(&cache).unwrap();
    let table = [
        ("/usr/cargo/registry", Write),
        ("/usr/cargo/credentials", Private),
    ];
    expect(&builder, &table);
    cache.folder = "/home".into();
    assert!(builder.add_cache(&cache).is_err());
}

#[test]
fn a_dotfile_in_a_store_of_packages_is_private_without_splitting_the_store() {
    let row = private::TABLE
        .iter()
        .find(|row| row.holds_credentials())
        .unwrap();
    let dotfile = "/nix/store/abc-home-manager-files/.ssh";
    let policy =
        PolicyBuilder::new(&all(&["/nix/store"]), &[(dotfile.into(), row)], &[]).finish(&[]);
    assert_eq!(policy.explain(dotfile.as_ref()).access, Private);
    assert_eq!(policy.walled_off().count(), 0);
}

#[test]
fn write_takes_no_home_no_root_and_no_glob_outside_the_project() {
    for (path, nearest, access) in [
        ("/home/dev/notes", "/home/dev", Some(Granted)),
        ("/home/dev/app/*.txt", "/home/dev/app", Some(Project)),
        ("/tmp/own/a", "/tmp/own", Some(Write)),
        ("/home/dev", "/home/dev", None),
        ("/home/other", "/home/other", None),
        ("/home", "/home", None),
        ("/new", "/", None),
        ("/opt/*.txt", "/opt", None),
    ] {
        let mut builder = in_project();
        builder.add_own_folder("/tmp/own".as_ref());
        let glob = PathGlob::new(path.into(), "--write").unwrap();
        let added = builder.add_write(glob, nearest.as_ref()).ok();
        let found = added.map(|()| builder.policy.explain(path.as_ref()).access);
        assert_eq!(found, access, "{path}");
    }
}

#[test]
fn a_store_or_node_modules_from_elsewhere_never_brings_more_along() {
    for (path, as_store, as_modules) in [
        ("/home/dev/main/node_modules", Repository, Project),
        ("/home/dev/main/.git", Repository, Private),
        ("/home/dev/app", Project, Project),
        ("/home/dev", Private, Private),
        ("/tmp/own/node_modules", Repository, Write),
        ("/disk/node_modules", Repository, Unlisted),
    ] {
        let start = || {
            let mut builder = machine(
                "/home/dev",
                &[("XDG_CACHE_HOME", "/disk/node_modules/cache")],
            );
            builder
                .add_project("/home/dev/app".as_ref(), None, &[])
                .unwrap();
            builder.add_own_folder("/tmp/own".as_ref());
            builder
        };
        let (mut store, mut modules) = (start(), start());
        store.add_repository(&path.into());
        modules.add_modules(&path.into());
        expect(&store, &[(path, as_store)]);
        expect(&modules, &[(path, as_modules)]);
    }
}

#[test]
fn a_second_mount_of_a_home_is_private_unless_it_has_a_rule() {
    for (original, second, access) in [
        ("/home/dev", "/data/dev", Private),
        ("/home/dev/app", "/data/app", Unlisted),
        ("/home/dev", "/usr/share/dev", Read),
    ] {
        let mut builder = in_project();
        builder.add_second_mount(original.as_ref(), second.as_ref());
        expect(&builder, &[(second, access)]);
    }
}

#[test]
fn a_hidden_entry_takes_the_rules_below_it_away_and_closing_leaves_the_project() {
    let mut builder = in_project();
    builder.add_own_folder("/opt/a/own".as_ref());
    builder.add_hidden_entry("/opt/a".as_ref());
    for path in ["/home/dev/app/a", "/etc/npmrc", "/etc/private"] {
        builder.close(path.as_ref());
    }
    let table = [
        ("/opt/a/own", Private),
        ("/opt/b", Unlisted),
        ("/home/dev/app/a", Project),
        ("/etc/npmrc", Blank),
        ("/etc/private", Private),
    ];
    expect(&builder, &table);
}

#[test]
fn a_temporary_folder_that_holds_a_home_is_not_shared() {
    let mut builder = machine("/tmp/home", &[]);
    builder.add_project("/tmp/app".as_ref(), None, &[]).unwrap();
    builder.add_decoy("/var/tmp/decoy".as_ref());
    for (path, expected) in [
        ("/tmp/a", true),
        ("/tmp/home/a", false),
        ("/tmp/app/a", false),
        ("/opt/a", false),
    ] {
        assert_eq!(
            builder.is_in_temporary_directory(path.as_ref()),
            expected,
            "{path}"
        );
    }
    expect(&builder, &[("/var/tmp/decoy", Private)]);
    let policy = builder.finish(&all(&["/tmp", "/var/tmp"]));
    assert_eq!(policy.shared_folders, [Path::new("/var/tmp")]);
}

#[test]
fn a_credential_is_known_from_above_and_below_and_where_a_variable_has_moved_it() {
    let policy = in_project().finish(&[]);
    for (path, is_credential) in [
        ("/home/dev/.ssh/id", true),
        ("/home/dev/.config", true),
        ("/home/dev/.zshrc", true),
        ("/disk/config/gh/hosts.yml", true),
        ("/disk/config/tool", false),
        ("/home/dev/.config/tool", false),
        ("/mnt/a", false),
    ] {
        assert_eq!(
            policy.credential_at(path.as_ref()).is_some(),
            is_credential,
            "{path}"
        );
    }
}

#[test]
fn a_folder_is_let_in_if_anything_in_it_is_and_hide_does_not_cover_it() {
    let mut builder = in_project();
    builder.add_hidden(PathGlob::literal("/home/dev/app/keys".as_ref()));
    let policy = builder.finish(&[]);
    for (path, is_let_in) in [
        ("/home/dev", true),
        ("/home/dev/app/src", true),
        ("/home/dev/app/keys", false),
        ("/home/dev/.ssh", false),
        ("/opt", false),
    ] {
        assert_eq!(policy.lets_in_any_of(path.as_ref()), is_let_in, "{path}");
    }
    let paths: Vec<_> = policy.rules().map(|rule| &rule.path).collect();
    assert!(paths.len() > 1 && paths.is_sorted());
}

#[test]
fn the_links_on_the_way_to_what_is_let_in_are_kept() {
    let link = (PathBuf::from("/opt/current"), PathBuf::from("v1"));
    let found = Found {
        path: "/opt/v1".into(),
        links: vec![link.clone()],
    };
    let mut builder = in_project();
    builder.add_software(&[
        Software::Part(found),
        Software::Checkouts("/opt/code".into()),
    ]);
    let policy = builder.finish(&[]);
    assert_eq!(
        (policy.links, policy.left_out),
        ([link].into(), vec!["/opt/code".into()])
    );
}

#[test]
fn a_folder_of_nothing_but_programs_is_let_in_whole_and_a_shared_folder_is_no_toolchain() {
    let programs = |folder: &str, count, others: &[&str]| Software::Programs {
        folder: folder.into(),
        programs: (0..count)
            .map(|it| format!("{folder}/{it}").into())
            .collect(),
        others: others.iter().map(PathBuf::from).collect(),
    };
    let toolchain = |root: &str| Software::Toolchain {
        root: root.into(),
        parts: all(&[&format!("{root}/part")]),
        settings: Vec::new(),
    };
    let mut builder = in_project();
    builder.add_software(&[
        programs("/home/dev/a", 1, &[]),
        programs("/home/dev/b", 64, &["/home/dev/b/notes"]),
        programs("/home/dev/c", 65, &["/home/dev/c/notes"]),
        toolchain("/home/dev/.local"),
        toolchain("/home/dev/.config"),
    ]);
    let table = [
        ("/home/dev/a", Read),
        ("/home/dev/b", Private),
        ("/home/dev/c", Read),
        ("/home/dev/.local/part", Private),
        ("/home/dev/.config/part", Private),
    ];
    expect(&builder, &table);
}

#[test]
fn a_folder_above_the_project_or_with_something_private_is_no_package() {
    for (folder, access) in [
        ("/home/dev/lib", Read),
        ("/home/dev/code", Private),
        ("/home/dev/.cache", Private),
        ("/home/dev/.config/fish", Private),
    ] {
        let mut builder = machine("/home/dev", &[]);
        let project = Path::new("/home/dev/code/app");
        builder.add_project(project, None, &[]).unwrap();
        builder.add_package(&folder.into());
        expect(&builder, &[(folder, access)]);
    }
}

#[test]
fn the_policy_has_each_home_once_and_the_targets_of_connect() {
    let mut builder = machine("/root", &[]);
    assert_eq!(
        builder.homes(),
        ["/root", "/home", "/Users"].map(PathBuf::from)
    );
    let targets = [Target::parse_text("5432", "connect").unwrap()];
    builder.add_targets(&targets);
    assert_eq!(builder.finish(&[]).targets, targets);
}
