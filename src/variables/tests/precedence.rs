//! What each layer does with a variable of the shell, and with a setting of an env file.

use super::*;

const LAYERS: [Scope; 4] = [Scope::TEST, Scope::PROCESS, Scope::FALLBACK, Scope::GUARD];
const FLOORS: [Scope; 3] = [Scope::TEST, Scope::PROCESS, Scope::FALLBACK];

#[test]
fn each_layer_judges_the_shell() {
    let token = format!("A={TOKEN}");
    // Under isolate, the process floor, and the guard with its fallback: it stays, is removed, or is replaced.
    for (variables, fates) in [
        (
            "APP_ENV=test ENV=e2e DRY_RUN=yes DOTENV_CONFIG_PATH=.env.test REDIS_DB=15 RESET_DB=false",
            "===",
        ),
        (
            "TZ=UTC VITEST_POOL_ID=7Hq2Lm9Xc4Vb NODE_PATH=/home/dev/.lib NYC_CWD=/home/dev/.a",
            "===",
        ),
        (
            "VITEST_WS_ADDRESS=ws://localhost:1 PW_TEST_REPORTER=/home/dev/.a _JETBRAINS_A=/home/dev/.a",
            "===",
        ),
        (
            "APP_ENV=staging PORT=3000 VERBOSE=on BASE=/no-such-folder/test LOG=/dev/null CONFIG=/app/a",
            "=-=",
        ),
        ("TEST_ID=7Hq2Lm9Xc4Vb", "=-="),
        ("CLAUDECODE=1 CODEX_THREAD_ID=7Hq2Lm9Xc4Vb", "--="),
        ("CLAUDE_CONFIG_DIR=/usr", "--?"),
        ("TEST_SECRET=tulip", "--="),
        (
            "ID=7Hq2Lm9Xc4Vb ID=test-7Hq2Lm9Xc4Vb HTTPS_PROXY=http://localhost:1 OLDPWD=/usr VSCODE_IPC_HOOK=a",
            "=--",
        ),
        (
            "PGDATABASE=a_test A=postgres://a:b@localhost/a DB_FILE=dev.db",
            "=??",
        ),
        (
            "API=http://localhost/test TEST_DB=postgres://stage/a",
            "=?=",
        ),
        (
            "A=postgres://a:b@db.example.invalid/a DB_PATH=/home/dev/.app/test.db",
            "???",
        ),
        (
            "A_KEY=tulip GH_TOKEN=1 VITEST_TOKEN=a NYC_TOKEN=a CLAUDE_API_KEY=a TEST_API_KEY=abcdefghij-klmnopqr1",
            "---",
        ),
        (
            "GIT_DIR=a npm_config_registry=http://localhost VAULT_ADDR=a BASH_FUNC_a%%=a ENV=./rc A=/home/dev/.a",
            "---",
        ),
        (&token, "---"),
    ] {
        let fates: Vec<_> = fates.chars().collect();
        for (name, value) in pairs(variables) {
            for (scope, fate) in LAYERS
                .into_iter()
                .zip([fates[0], fates[1], fates[2], fates[2]])
            {
                let expected = if fate == '=' {
                    value.to_owned()
                } else {
                    fate.to_string()
                };
                Case::shell(&format!("{name}={value}")).gives(scope, &format!("{name}={expected}"));
            }
        }
    }
}

#[test]
fn under_the_guard_a_path_outside_the_project_goes_unless_it_is_a_program() {
    let outside = tempfile::tempdir().unwrap();
    let project = outside.path().join("7Hq2Lm9Xc4Vb");
    std::fs::write(outside.path().join("file"), "").unwrap();
    let (at, inside) = (outside.path().display(), project.display());
    let mut case = Case::shell(&format!(
        "FOLDER={at} NEW={at}/new FILE={at}/file LIST={at}:/usr ROOT=/ SH=/bin/sh REDIS_SERVER=/bin/sh A_ASKPASS=/bin/sh \
         INSIDE={inside}/a DB={inside}/dev.db PGHOST={at} UPLOADS={at}"
    ))
    .committed(".env.test", "UPLOADS=tmp");
    case.facts.project_folders = vec![project.clone()];
    let expected = format!(
        "FOLDER=~/{PLACEHOLDER}-FOLDER NEW=~/{PLACEHOLDER}-NEW FILE=- LIST=- ROOT=/ SH=/bin/sh REDIS_SERVER=/bin/sh \
         A_ASKPASS=- INSIDE={inside}/a DB=? PGHOST={PLACEHOLDER} UPLOADS=tmp"
    );
    let plan = case.gives(Scope::GUARD, &expected).plan(Scope::GUARD);
    let folder = places().tools.join(format!("{PLACEHOLDER}-FOLDER"));
    assert_eq!(plan.folders(&places()), [folder]);
    assert!(plan.withheld.in_shell.contains("FILE"));
}

#[test]
fn a_prefix_in_keep_lets_no_secret_in() {
    let variables = format!("A_KEY=the-real-one A_BOT={TOKEN} A_DB=shop A_ID=7Hq2Lm9Xc4Vb B_KEY=b");
    for scope in FLOORS {
        let options = "keep=A_* keep=B_KEY";
        let in_shell = "A_KEY=- A_BOT=- A_DB=shop A_ID=7Hq2Lm9Xc4Vb B_KEY=b";
        Case::shell(&variables).with(options).gives(scope, in_shell);
        Case::shell(&variables)
            .with_config(options)
            .gives(scope, in_shell);
        // A variable that is not set beforehand loads from the file.
        let in_file = "A_KEY=? A_BOT=? A_DB=- A_ID=- B_KEY=-";
        Case::shell("")
            .file(".env", &variables)
            .with(options)
            .gives(scope, in_file);
    }
}

#[test]
fn the_options_of_a_call_win_over_the_projects() {
    let config = "unset=A unset=B keep=C keep=D unset=E_* keep=E_1";
    let options = "keep=A unset=C";
    let variables = "A=a B=b C=c D=d E_1=e E_2=e";
    let case = Case::shell(variables).with_config(config).with(options);
    case.gives(Scope::PROCESS, "A=a B=- C=- D=d E_1=e E_2=-");
    let case = Case::shell("")
        .file(".env", variables)
        .with_config(config)
        .with(options);
    case.gives(Scope::PROCESS, "A=- B= C= D=- E_1=- E_2=");
}

#[test]
fn unset_never_leaves_an_address_to_its_default() {
    let case = Case::shell("PGDATABASE=a DB_URL=postgres://localhost/a A_KEY=a");
    let case = case
        .file(".env", "REDIS_HOST=a")
        .with("unset=PG* unset=DB_URL unset=A_KEY unset=REDIS_*");
    case.gives(Scope::TEST, "PGDATABASE=? DB_URL=? A_KEY=- REDIS_HOST=?");
}

#[test]
fn the_developers_env_file_loads_only_what_is_plain_or_for_tests() {
    let loads = "PORT=1 EMPTY_KEY= NPM_TOKEN= TEST_DB=postgres://stage/a NODE_OPTIONS=/home/dev/.a HOME=/home/dev/.a \
                 PGHOST=localhost DB_NAME=a_test";
    let withheld = format!(
        "A_KEY=the-real-one B_KEY=1#the-real-one DB=shop ID=7Hq2Lm9Xc4Vx TEST_BOT={TOKEN} GH_TOKEN=the-real-one \
         TEST_STATE=/home/dev/.a AWS_PROFILE=work"
    );
    for scope in FLOORS {
        let case = Case::shell("").file(
            ".env",
            &format!("{loads} {withheld} HTTPS_PROXY=http://a:b@proxy"),
        );
        let case = case.with("connect=postgres://localhost/a_test");
        let case = case.gives(
            scope,
            "PORT=- EMPTY_KEY=- NPM_TOKEN=- TEST_DB=- NODE_OPTIONS=- HOME=~ PGHOST=- DB_NAME=-",
        );
        case.gives(scope, "A_KEY=? B_KEY=? DB=? ID=? TEST_BOT=? GH_TOKEN=? TEST_STATE=? AWS_PROFILE=? HTTPS_PROXY=");
    }
}

#[test]
fn the_last_four_lines_for_a_variable_count() {
    let case = |later| {
        Case::shell("")
            .file(".env.local", "A=1 A=1")
            .file(".env", &format!("A=redis://a {later}"))
    };
    case("A=1 A=1 A=1").gives(Scope::TEST, "A=?");
    case("A=1 A=1 A=1 A=1").gives(Scope::TEST, "A=-");
}

#[test]
fn what_is_committed_loads_unless_it_is_real() {
    let settings = format!(
        "A_KEY=a DB=shop GH_TOKEN=1 BOT={TOKEN} B_KEY=encrypted:the-real-one STATE=/home/dev/.a"
    );
    let case = Case::shell("").committed(".env", &settings);
    case.gives(
        Scope::PROCESS,
        "A_KEY=- DB=- GH_TOKEN=- BOT=? B_KEY=? STATE=?",
    );
    let case = Case::shell("").file("e2e/.env", "A_KEY=a DB=shop GH_TOKEN=the-real-one");
    case.gives(Scope::PROCESS, "A_KEY=- DB=- GH_TOKEN=?");
}

#[test]
fn a_committed_example_vouches_for_a_secret_but_for_no_address() {
    Case::shell("")
        .file(
            ".env",
            "A_KEY=change-me B_KEY=the-real-one C_KEY=the-real-one D_KEY=the-real-one DB=shop",
        )
        .committed(
            ".env.example",
            "A_KEY=change-me B_KEY=change-me DB=shop E_KEY=a",
        )
        .file(".env.sample", "C_KEY=the-real-one")
        .committed(".env.production", "D_KEY=the-real-one")
        .gives(
            Scope::PROCESS,
            "A_KEY=- B_KEY=? C_KEY=? D_KEY=? DB=? E_KEY=-",
        );
}

#[test]
fn the_suites_own_settings_stay() {
    for scope in LAYERS {
        Case::shell("A_KEY=a NPM_TOKEN=a B_KEY=b")
            .committed(".env.test", "A_KEY=a NPM_TOKEN=a")
            .committed(".env.production", "B_KEY=b")
            .in_script("GH_TOKEN=a npm_config_offline=true GIT_DIR=a")
            .set("C_KEY=c GITHUB_TOKEN=c npm_config_cache=c CLAUDECODE=1")
            .gives(
                scope,
                "A_KEY=a NPM_TOKEN=a B_KEY=- GH_TOKEN=a npm_config_offline=true GIT_DIR=-",
            )
            .gives(
                scope,
                "C_KEY=c GITHUB_TOKEN=- npm_config_cache=- CLAUDECODE=1",
            );
    }
}

#[test]
fn what_a_loader_took_from_the_developers_file_goes() {
    let case = || Case::shell("").file(".env", "A_KEY=the-real-one DB=${APP}_dev");
    let loaded = "A_KEY=the-real-one DB=shop_dev";
    case().set(loaded).gives(Scope::TEST, "A_KEY=? DB=?");
    // Inside a floor no loader could have set it.
    case()
        .inside(Scope::TEST)
        .set(loaded)
        .gives(Scope::TEST, "A_KEY=? DB=shop_dev");
}

#[test]
fn a_variable_that_an_env_file_could_supply_does_not_vanish() {
    Case::shell("MODE=a SEND=false A_KEY=a AWS_PROFILE=a HTTP_PROXY=a GH_TOKEN=a GIT_DIR=a B=b")
        .file(
            ".env",
            "MODE=dev SEND=true A_KEY=the-real-one HTTP_PROXY=dev",
        )
        .committed(
            ".env.development",
            "AWS_PROFILE=dev GH_TOKEN=1 GIT_DIR=a B=b",
        )
        .gives(
            Scope::PROCESS,
            "MODE=? SEND=false A_KEY=? AWS_PROFILE=? HTTP_PROXY=- GH_TOKEN=- GIT_DIR=- B=-",
        );
}

#[test]
fn the_files_for_tests_win_over_the_developers() {
    for scope in FLOORS {
        Case::shell("OWN=shell LOADED=dev F_KEY=shell KEPT=dev")
            .file(".env.test.local", "A_KEY=local GH_TOKEN=the-real-one")
            .committed(".env.test", "A_KEY=a B_KEY= DIR=tmp S3_BUCKET=b OWN=t LOADED=t KEPT=t F_KEY=f SAME=a ONLY=a")
            .file(".env", "A_KEY=x B_KEY=x DIR=uploads S3_BUCKET=dev OWN=dev LOADED=dev KEPT=dev SAME=a GH_TOKEN=the-real-one")
            .with("keep=KEPT")
            .gives(scope, "A_KEY=local B_KEY= DIR=tmp S3_BUCKET=b LOADED=t KEPT=dev F_KEY=f SAME=- ONLY=- GH_TOKEN=?")
            .gives(scope, if scope == Scope::PROCESS { "OWN=t" } else { "OWN=shell" });
    }
    Case::shell("")
        .committed(".env.test", "A=t B=t C=t HOME=t")
        .committed(".env", "A=a")
        .file("test/.env", "B=b")
        .file(".env.local", "C=c HOME=c")
        .in_script("C=c")
        .gives(Scope::TEST, "A=- B=- C=c HOME=~");
}

#[test]
fn no_address_of_another_machine_is_taken_from_them() {
    Case::shell("")
        .committed(
            ".env.test",
            "A_DB=redis://stage B_DB=postgres://ci/a C_DB=file:a.db D_DB= E=$(id) F=encrypted:a G=",
        )
        .file(
            ".env",
            "A_DB=x B_DB=x C_DB=x D_DB=x E=a F=a G=redis://localhost",
        )
        .with("connect=postgres://ci/a")
        .gives(
            Scope::PROCESS,
            "A_DB=? B_DB=postgres://ci/a C_DB=file:a.db D_DB=? E=- F=- G=?",
        );
}

#[test]
fn other_files_give_only_a_committed_secret_or_an_allowed_database() {
    let real = "A_KEY=the-real-one B_KEY=the-real-one C_KEY=the-real-one GH_TOKEN=the-real-one";
    Case::shell("MODE=a")
        .file(".env.local", &format!("{real} A_DB=x B_DB=x"))
        .committed(".env", "A_KEY=default B_KEY= GH_TOKEN= A_DB=postgres://localhost/a B_DB=postgres://localhost/b MODE=dev")
        .committed(".env.production", "C_KEY=c")
        .with("connect=postgres://localhost/a")
        .gives(Scope::PROCESS, "A_KEY=default B_KEY=? C_KEY=? GH_TOKEN=? A_DB=postgres://localhost/a B_DB=? MODE=?");
}

#[test]
fn a_reference_expands_to_what_the_run_gets() {
    for (reference, expected) in [
        ("${NAME}_${PLAIN}", "local_plain"),
        ("${NESTED}", "local!"),
        ("${SHELLS}", "shell"),
        ("${LOADED}", "test"),
        ("${GIVEN}", "given"),
        (
            "a${MISSING}${OF_PRODUCTION}${MISSING:-b}${PLAIN:-c}",
            "abplain",
        ),
        ("${A_KEY}:${B_KEY}", &format!("{PLACEHOLDER}:{PLACEHOLDER}")),
        (
            r"${HOME}/\${NAME}/$NAME/${open",
            r"${HOME}/\${NAME}/$NAME/${open",
        ),
        ("${A}!", "dev!"),
        ("${CIRCLE}", "-"),
        (&"${PLAIN}".repeat(64), &"plain".repeat(64)),
        (&"${PLAIN}".repeat(65), "-"),
    ] {
        Case::shell("SHELLS=shell LOADED=dev B_KEY=the-real-one")
            .file(".env.local", "NAME=dev")
            .file(".env.test.local", "NAME=local")
            .committed(
                ".env.test",
                &format!("A=<{reference}> NAME=test LOADED=test NESTED=${{NAME}}! CIRCLE=${{A}}"),
            )
            .file(".env", "A=dev PLAIN=plain LOADED=dev A_KEY=the-real-one")
            .file(".env.production", "OF_PRODUCTION=p")
            .with("env=GIVEN:given")
            .gives(
                Scope::FALLBACK,
                &if expected == "-" {
                    "A=-".into()
                } else {
                    format!("A=<{expected}>")
                },
            );
    }
}

#[test]
fn the_packages_of_a_workspace_have_to_agree() {
    let mut root = Case::shell("")
        .committed(".env.test", "C_KEY=root D_KEY=root")
        .committed(
            "packages/a/.env.test",
            "A_KEY=a B_KEY=a D_KEY=a DIR=a PORT=1 URL=${NAME} NAME=a",
        )
        .file(
            "packages/a/.env",
            "A_KEY=the-real-one B_KEY=the-real-one C_KEY=x D_KEY=x DIR=dev PORT=2 URL=dev",
        )
        .committed("packages/b/.env.test", "B_KEY=b NAME=b")
        .file("packages/b/.env", "A_KEY=the-real-one PORT=3")
        .gives(
            Scope::FALLBACK,
            "A_KEY=a B_KEY=? C_KEY=root DIR=a PORT=- URL=a",
        )
        .inside(Scope::FALLBACK);
    root.facts.env_files.clear();
    let package = root.committed(".env.test", "B_KEY=a");
    package
        .gives(Scope::TEST, "B_KEY=?")
        .gives(Scope::PROCESS, "B_KEY=a");
}

#[test]
fn a_login_stays_only_behind_walls_and_where_the_tests_have_no_other() {
    let case = || {
        Case::shell("PGHOST=localhost PGUSER=me PGPASSWORD=tulip DB_PASSWORD=tulip")
            .with_config("connect=postgres://localhost/a_test")
    };
    case().gives(
        Scope::GUARD,
        "PGHOST=localhost PGUSER=me PGPASSWORD=tulip DB_PASSWORD=-",
    );
    case().gives(Scope::FALLBACK, "PGHOST=localhost PGUSER=? PGPASSWORD=-");
    case()
        .committed(".env.test", "PGPASSWORD=test")
        .gives(Scope::GUARD, "PGPASSWORD=test");
}

#[test]
fn the_guard_sets_beforehand_only_what_it_does_not_serve() {
    let case = |options| {
        Case::shell("")
            .file(".env", "A_KEY=the-real-one")
            .committed(".env.ci", &format!("BOT={TOKEN}"))
            .file("/other/.env", "B_KEY=the-real-one")
            .with(options)
    };
    case("write=.venv write=*").gives(Scope::GUARD, "A_KEY=- BOT=? B_KEY=?");
    case("write=.env*").gives(Scope::GUARD, "A_KEY=?");
    case("hide=.env.c?").gives(Scope::GUARD, "BOT=-");

    // The name of a link's target counts too.
    let mut linked = case("write=shared.env");
    linked.facts.env_files[0].target = "/app/shared.env".into();
    linked.gives(Scope::GUARD, "A_KEY=?");
}

#[test]
fn no_value_is_copied_from_a_file_that_the_run_may_not_read() {
    let case = |file, options| Case::shell("A_KEY=z").file(file, "A_KEY=b").with(options);
    case(".env.test", "hide=*/.env.test").gives(Scope::GUARD, "A_KEY=b");
    case(".env.test", "hide=*.test").gives(Scope::GUARD, "A_KEY=s");
    case("/other/.env.test", "")
        .gives(Scope::FALLBACK, "A_KEY=b")
        .gives(Scope::GUARD, "A_KEY=s");
}

#[test]
fn a_floor_keeps_what_the_guard_let_in_apart_from_agents_markers() {
    for outer in [Scope::GUARD, Scope::FALLBACK] {
        let inside = Case::shell("PORT=1 CLAUDECODE=1 BROWSER=firefox").inside(outer);
        inside.gives(Scope::PROCESS, "PORT=1 CLAUDECODE=- BROWSER=true");
    }
    // What a process inherits there comes from the suite's set-up, and a file reads as the guard has judged it.
    let mut inside = Case::shell("B_KEY=b")
        .file(".env", "A_KEY=a B_KEY=the-real-one")
        .inside(Scope::GUARD);
    inside = inside.set(&format!(
        "GH_TOKEN=a KUBECONFIG=b npm_config_cache={}",
        places().home.display()
    ));
    inside.facts.inherited = inside.env.clone();
    let inside = inside.gives(
        Scope::PROCESS,
        "GH_TOKEN=a KUBECONFIG=b npm_config_cache=- A_KEY=- B_KEY=?",
    );
    inside.with("unset=A_KEY").gives(Scope::TEST, "A_KEY=");
}

#[test]
fn a_failed_run_names_what_an_application_may_miss() {
    let shell = "A_KEY=a PGHOST=localhost PGDATABASE=test_shop F_KEY=a B_KEY=a U_KEY=a UNKNOWN=a SSH_AUTH_SOCK=a \
                 npm_package_token=a npm_config__authToken=a OLDPWD=/usr";
    let case = Case::shell(shell)
        .committed(
            ".env.test",
            "F_KEY=f G_KEY=g CACHE=redis://localhost/1 DB_NAME=b_test",
        )
        .file(
            ".env",
            "Z_KEY=z G_KEY=z STORE=mysql://localhost/dev DB_NAME=dev DB_PORT=3306 B_KEY=b",
        )
        .file(".env.production", "OTHER=mysql://localhost/production")
        .with("unset=U_KEY");
    let mut withheld = case.plan(Scope::PROCESS).withheld;
    assert_eq!(
        withheld.names().join(" "),
        "OTHER STORE Z_KEY A_KEY B_KEY PGDATABASE PGHOST"
    );
    assert_eq!(
        Vec::from_iter(&withheld.hosts),
        ["OTHER", "PGHOST", "STORE"]
    );

    withheld.add(case.plan(Scope::GUARD).withheld);
    withheld.add(case.plan(Scope::GUARD).withheld);
    let show = |(database, is_for_tests): &(_, bool)| {
        format!(
            "{} {is_for_tests}",
            Target::Database(Clone::clone(database))
        )
    };
    let found: Vec<_> = withheld.databases.iter().map(show).collect();
    let expected = [
        "postgres://localhost/test_shop false",
        "redis://localhost/1 true",
        "mysql://localhost/b_test true",
        "mysql://localhost/dev false",
    ];
    assert_eq!(found, expected);
}

#[test]
fn the_worst_risk_is_named() {
    let case = Case::shell("GIT_TOKEN=a GIT_DIR=a CLAUDECODE=1 OTHER=a TZ=UTC");
    let plan = case.plan(Scope::PROCESS);
    let dangers: Vec<_> = plan
        .dangers()
        .map(|(name, edit)| (name.text(), edit.risk))
        .collect();
    assert_eq!(
        dangers,
        [
            ("GIT_DIR".into(), Risk::Redirects),
            ("GIT_TOKEN".into(), Risk::Secret)
        ]
    );
    let reasons = case.request(Scope::PROCESS).reasons(&case.env);
    assert_eq!(
        reasons[4..],
        [
            "not on the allowlist",
            "locale, time zone, terminal or colour"
        ]
    );
}

#[test]
fn a_packages_value_for_tests_may_refer_to_the_workspaces() {
    Case::shell("")
        .file(".env.test", "NAME=root")
        .file("packages/a/.env.test", "A_KEY=${NAME}")
        .file("packages/a/.env", "A_KEY=the-real-one")
        .gives(Scope::FALLBACK, "A_KEY=root");
}
