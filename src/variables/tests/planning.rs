//! The variables that a layer sets.

use super::*;
use crate::options::caches::Cache;
use crate::variables::Assignment;
use crate::variables::git::Sequence;
use crate::variables::settings::{self, Source};

#[test]
fn each_helper_does_only_its_part() {
    let case = Case::shell(
        "GH_TOKEN=a A_KEY=a GIT_DIR=a GIT_ALLOW_PROTOCOL=ssh GIT_SSH_COMMAND=/bin/false",
    )
    .file(".env", "NPM_TOKEN=the-real-one B_KEY=b")
    .committed(".env.test", "PYPI_TOKEN=1")
    .with_config("env=GIVEN:a");
    case.gives(Scope::CACHES, "HOME=/home/dev GH_TOKEN=a GIVEN=- STRICTTEST_FLOOR=-")
        .gives(Scope::CREDENTIALS, "GH_TOKEN=- A_KEY=a NPM_TOKEN=? PYPI_TOKEN=- B_KEY=- HOME=/home/dev")
        .gives(Scope::TRANSPORTS, "GIT_ALLOW_PROTOCOL=file GIT_DIR=a HOME=/home/dev")
        .gives(Scope::HOME, "HOME=~ XDG_DATA_HOME=~/.local/share GIT_CONFIG_GLOBAL=- GIT_ALLOW_PROTOCOL=ssh NPM_TOKEN=-")
        .gives(Scope::GIT_CONFIG, "GIT_DIR=- A_KEY=a GIT_ALLOW_PROTOCOL=- GIT_SSH_COMMAND=/bin/false GOWORK=-")
        .gives(Scope::TEST, "GOWORK=off GIT_CEILING_DIRECTORIES=/tmp npm_config_prefix=~/.local GIVEN=a")
        .gives(Scope::EACH_TEST, "GH_TOKEN=- HOME=~");
}

#[test]
fn gits_files_move_along_with_a_throwaway_home() {
    let old = format!("/tmp/{LOOSE_HOME_PREFIX}old");
    Case::shell(&format!(
        "GIT_CONFIG_GLOBAL={old}/a GIT_CONFIG_SYSTEM=/etc/a TMUX_TMPDIR={old}"
    ))
    .gives(
        Scope::HOME,
        &format!("GIT_CONFIG_GLOBAL=~/.gitconfig GIT_CONFIG_SYSTEM=/etc/a TMUX_TMPDIR={old}"),
    );
}

#[test]
fn what_env_gave_stands_in_inner_floors() {
    Case::shell("")
        .with("env=GOWORK:on env=HOME:/a env=GIT_ALLOW_PROTOCOL:file:git env=BROWSER env=A:call env=B_KEY")
        .with_config("env=A:config")
        .file(".env", "B_KEY=b")
        .gives(Scope::TEST, "GOWORK=on HOME=/a GIT_PROXY_COMMAND=- BROWSER=- A=call")
        .inside(Scope::TEST)
        .gives(Scope::TEST, "GOWORK=on HOME=~ GIT_ALLOW_PROTOCOL=file:git GIT_PROXY_COMMAND=- BROWSER=- A=call B_KEY=-")
        .gives(Scope::TRANSPORTS, "GIT_ALLOW_PROTOCOL=file GIT_PROXY_COMMAND=/bin/false");
    Case::shell("GIT_PROXY_COMMAND=a")
        .with("env=GIT_ALLOW_PROTOCOL:git env=GIT_PROXY_COMMAND:b env=NPM_CONFIG_PREFIX:c")
        .gives(
            Scope::TEST,
            "GIT_PROXY_COMMAND=b NPM_CONFIG_PREFIX=c npm_config_prefix=- GOWORK=off",
        );
}

#[test]
fn a_harmless_value_is_set_only_where_it_is_needed_and_not_kept() {
    let mut case = Case::shell("BROWSER=firefox PNPM_HOME=/a").with("keep=BROWSER");
    case = case.gives(
        Scope::TEST,
        "BROWSER=firefox PNPM_HOME=~/.local/share/pnpm BUN_INSTALL=- pnpm_config_store_dir=-",
    );
    case.facts.uses_pnpm = true;
    let mut inner = case.inside(Scope::TEST);
    inner.facts.uses_pnpm = false;
    inner.gives(
        Scope::TEST,
        "pnpm_config_store_dir=~/.local/share/pnpm/store",
    );
    let protects = |name| settings::all().any(|it| it.name == name && it.protects());
    assert!(protects("BROWSER") && protects("GIT_SSH_COMMAND") && !protects("GOWORK"));
}

#[test]
fn a_pin_gives_way_to_what_the_suite_chose() {
    let mut case = Case::shell("B=shell E=shell")
        .set("C=suite RUSTUP_HOME=suite GIT_F=suite")
        .with("unset=D keep=E");
    let pin = |name: &str| (name.into(), "pin".into());
    case.facts.download_pins = ["A", "B", "C", "D", "E", "GIT_F", "RUSTUP_HOME"]
        .map(pin)
        .into();
    case.gives(
        Scope::TEST,
        "A=pin B=pin C=suite D=- E=shell GIT_F=pin RUSTUP_HOME=suite",
    )
    .gives(Scope::GUARD, "B=pin")
    .gives(Scope::TRANSPORTS, "A=-");
}

#[test]
fn a_preserved_cache_is_pinned_once() {
    let mut case = Case::shell("");
    case.facts.project.config.preserve = vec![Cache::named("cargoHome").unwrap()];
    case.options.preserve = vec![Cache::named("goPath").unwrap()];
    let case = case
        .gives(
            Scope::TEST,
            "CARGO_HOME=/home/dev/.cargo GOPATH=/home/dev/go",
        )
        .gives(Scope::CACHES, "CARGO_HOME=- GOPATH=/home/dev/go");
    assert!(case.under(Scope::CACHES).get("STRICTTEST_FLOOR").is_some());
    let inner = case.inside(Scope::TEST);
    let count = |scope| inner.request(scope).caches(&inner.env).unwrap().len();
    assert_eq!([count(Scope::TEST), count(Scope::PROCESS)], [0, 1]);
}

#[test]
fn keep_and_unset_refuse_what_a_floor_sets() {
    for (options, is_refused) in [
        ("keep=HOME", true),
        ("unset=GIT_CONFIG_KEY_0", true),
        ("unset=GIT_CONFIG_VALUE_0", true),
        ("unset=STRICTTEST_FLOOR", true),
        ("unset=HOME*", false),
        ("keep=BROWSER keep=GIT_CONFIG_OTHER", false),
    ] {
        let case = Case::shell("").with_config(options);
        assert_eq!(
            case.request(Scope::TEST).preview(&case.env).is_err(),
            is_refused,
            "{options}"
        );
    }
}

fn sequence(env: &Snapshot) -> String {
    let show = |(key, value): &(std::ffi::OsString, std::ffi::OsString)| {
        format!("{}={}", key.display(), value.display())
    };
    Vec::from_iter(Sequence::read(env).unwrap().0.iter().map(show)).join(" ")
}

#[test]
fn gits_sequence_has_what_env_gave_and_then_a_floors_own() {
    const OWN: &str = "gc.auto=0 maintenance.auto=false receive.autogc=false safe.directory=/app";
    let given = |key, value| {
        format!("env=GIT_CONFIG_COUNT:1 env=GIT_CONFIG_KEY_0:{key} env=GIT_CONFIG_VALUE_0:{value}")
    };
    let mut case =
        Case::shell("GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=http.extraheader GIT_CONFIG_VALUE_0=a");
    case.facts.project.checkout = Some(PathBuf::from("/app"));
    assert_eq!(sequence(&case.under(Scope::TEST)), OWN);
    for scope in [Scope::GUARD, Scope::FALLBACK] {
        case = case.gives(scope, "GIT_CONFIG_COUNT=- GIT_CONFIG_KEY_0=-");
    }
    case = case.with(&given("a.b", "outer"));
    assert_eq!(sequence(&case.under(Scope::GUARD)), "a.b=outer");

    let mut inner = case.inside(Scope::TEST);
    for (options, expected) in [
        (given("c.d", "inner"), format!("c.d=inner a.b=outer {OWN}")),
        (given("A.b", "inner"), format!("A.b=inner {OWN}")),
        (given("gc.auto", "0"), OWN.replacen(' ', " a.b=outer ", 1)),
        (given("gc.auto", "1"), format!("gc.auto=1 a.b=outer {OWN}")),
    ] {
        inner = inner.with(&options);
        assert_eq!(sequence(&inner.under(Scope::TEST)), expected);
    }
    let dropped = inner.with("env=GIT_CONFIG_COUNT").inside(Scope::TEST);
    dropped.gives(Scope::TEST, "GIT_CONFIG_COUNT=-");
    for broken in [
        "GIT_CONFIG_COUNT=x",
        "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=a",
    ] {
        assert!(Sequence::read(&pairs(broken).collect()).is_err());
    }
}

#[test]
fn gits_settings_as_a_file() {
    let [(_, own), (_, with_identity)] = crate::variables::git::files_of_guard(None);
    assert!(own.starts_with(b"[gc]\n\tauto = \"0\"\n") && with_identity.starts_with(&own));
    assert!(with_identity.ends_with(b"[user]\n\temail = \"stricttest@example.invalid\"\n"));
    let settings = Sequence(vec![("a.b".into(), "c \"d\"\\\n".into())]);
    assert_eq!(settings.as_file(), b"[a]\n\tb = \"c \\\"d\\\"\\\\\\n\"\n");
}

#[test]
fn the_walls_take_over_gits_plain_protocols() {
    let mut case = Case::shell("PATH=/snap/bin");
    case.facts.path_without_snap = Some("/node".into());
    case.gives(
        Scope::GUARD,
        "GIT_ALLOW_PROTOCOL=file:git:http GIT_PROXY_COMMAND=- PATH=/node",
    )
    .gives(
        Scope::FALLBACK,
        "GIT_ALLOW_PROTOCOL=file GIT_PROXY_COMMAND=/bin/false PATH=/snap/bin",
    );
}

#[test]
fn a_home_without_a_drive_is_all_path() {
    assert_eq!(Source::HomeDrive.value(&places()), "");
    assert_eq!(Source::HomeWithoutDrive.value(&places()), places().home);
}

#[test]
fn what_each_scope_includes() {
    // Whether it is a whole floor, has a home, isolates git, and keeps git's settings in a file.
    for (scope, expected) in [
        (Scope::CACHES, [false; 4]),
        (Scope::TRANSPORTS, [false; 4]),
        (Scope::HOME, [false, true, false, false]),
        (Scope::GIT_CONFIG, [false, true, true, false]),
        (Scope::PROCESS, [true, true, true, false]),
        (Scope::FALLBACK, [true; 4]),
    ] {
        let found = [
            scope.is_whole(),
            scope.has_home(),
            scope.has_git_config(),
            scope.keeps_git_settings_in_file(),
        ];
        assert_eq!(found, expected, "{scope:?}");
    }
}

#[test]
fn a_reused_plan_renews_only_what_names_the_home() {
    assert!(Assignment::Setting(Source::InHome(".config")).depends_on_home());
    assert!(placeholder::throwaway("DB_FILE", String::new(), false).depends_on_home());
    assert!(!Assignment::Setting(Source::Text("1")).depends_on_home());
    assert!(!Assignment::Removed.depends_on_home());
}
