//! What a name and a value say by themselves, and their placeholders.

use super::*;
use crate::facts::env_syntax;
use crate::variables::plan::Assignment;

#[test]
fn the_first_row_that_fits_decides() {
    use Reading::*;
    for (expected, settings) in [
        // Empty, a switch or `:memory:`, whatever the name.
        (
            Plain,
            "DB_HOST= API_KEY= RESET_DB=False DB_PASSWORD=off SQLITE_PATH=:memory: ADMIN_PIN=1",
        ),
        // A number, before the rows for addresses, secret words and random runs.
        (
            Plain,
            "REDIS_DB=15 PGPORT=5432 TOKEN_MAX_AGE=15m KEY_UPLOAD=2.5MB ACCESS_TOKENS=4096 KEY_SKEW=-30s",
        ),
        (Plain, "CACHE_KEY=77 BUILD=123456789012345678901234"),
        (
            Secret,
            "ADMIN_PIN=4821 PGPASSWORD=123456 OTP=123456 KEY_AGE=15q KEY_AGE=1.x KEY_AGE=.5 KEY_AGE=ms",
        ),
        // An address, before a password in it.
        (
            Address,
            "JOBS=amqp://localhost/dev MEDIA=cloudinary://key:secret@cloud A=jdbc:mysql://localhost/a",
        ),
        (
            Address,
            "DATA=dev.sqlite DATA=file:./dev.db?mode=rw DATA=sqlite://dev DATA=/test/dev.db DATA=latest.db",
        ),
        (
            Address,
            "PGUSER=me DB=a S3_BUCKET=a mailQueue=a DB_NAME=a_test DB1_HOST=a APP_DB_NAME_2=a KAFKA_BROKERS=a",
        ),
        (
            Address,
            "MEILI_HOST=http://localhost:7700 SQLITE_PATH=data DB_PASSWORD_FILE=secret DB_HOST=test.db",
        ),
        (
            Plain,
            "DATA=test.db DB_URL=file:./app-test.db DB_PATH=test/data DATA=/var/e2e.sqlite DB=./test",
        ),
        (
            Plain,
            "DB_SCHEMA=a REDIS_PREFIX=a DB_USER=me DB_CONNECTION=pg HOSTNAME=a GDB_PATH=a DBUS_ADDRESS=a",
        ),
        (Plain, "API=https://example.invalid/a.db API=WS://localhost"),
        (Secret, "DB_HOST_PASSWORD=tulip"),
        // A secret in the value, before the name of a public key.
        (
            Secret,
            "A=http://me:tulip@localhost/ A=https://example.invalid/?key=tulip A_PUBLIC_KEY=password=tulip",
        ),
        // A public key, before secret words and random runs.
        (
            Plain,
            "AUTH_TOKEN_PUBLIC_KEY=tulip STRIPE_PUBLISHABLE_KEY=pk_7Hq2Lm9Xc4Vb8Nd1",
        ),
        (
            Secret,
            "DB_PASS_PROD=tulip mailerApiKey=tulip PUBLIC_TOKEN=tulip A_WEBHOOK_URL=https://example.invalid/",
        ),
        (Secret, "A_KEY=localhost A_KEY=7Hq2Lm9Xc4Vb8Nd1"),
        (
            Plain,
            "RESET_PASSWORD_URL=http://localhost:3000/reset TOKEN_TYPE=Bearer",
        ),
        (
            Random,
            "TOKEN_NAME=7Hq2Lm9Xc4Vb A=mk_abcdefghijk1 A=abcdefghijklmnopqrstuvwx",
        ),
        (Random, "A=id:12345678-1234-1234-1234-123456789012"),
        (
            Plain,
            "A=abcdefghij1 A=abcdefghijklmnopqrstuvw A=v-123456789012 A=parrot-3.1-70b-instruct-20240620",
        ),
        (
            Plain,
            "A=12345678-1234-1234-1234_123456789012 A=zzzzzzzz-zzzz-zzzz-zzzz-zzzzzzzzzzzz",
        ),
    ] {
        for (name, value) in pairs(settings) {
            assert_eq!(table::read(name, value), expected, "{name}={value}");
        }
    }
    assert_eq!(table::read("KEY_AGE", "7 days"), Plain);
}

#[track_caller]
fn check(holds: impl Fn(&str, &str) -> bool, yes: &str, no: &str) {
    for (settings, expected) in [(yes, true), (no, false)] {
        for (name, value) in pairs(settings) {
            assert_eq!(holds(name, value), expected, "{name}={value}");
        }
    }
}

#[test]
fn a_secret_is_neither_a_mere_address_nor_a_mere_random_run() {
    check(
        table::is_secret,
        "A_KEY=a NPM_TOKEN=1 TWINE_USERNAME=me A=postgres://a:b@db.example.invalid/a",
        "A_KEY=off PGDATABASE=a A=7Hq2Lm9Xc4Vb8Nd1 A=postgres://a:b@localhost/a",
    );
    check(
        table::is_credential,
        &format!(
            "GH_TOKEN=a A={TOKEN} MAIL_API_KEY=abcdefghij-klmnopqr1 botToken=abcdefghij-klmnopqr1"
        ),
        "A_TOKEN=abcdefghij-klmnopq1 A_TOKEN=abcdefghij-klmnopqrs A_SECRET=abcdefghij-klmnopqr1",
    );
    assert!(!table::is_credential(
        "A_TOKEN",
        "the 1 token that tests use"
    ));
}

#[test]
fn only_what_cannot_lead_to_another_machine_is_local() {
    check(
        addresses::is_local,
        "URL=postgres://a:b@localhost:5433/a URL=postgres:///a URL=redis://[::1]/1 URL=file:./a.db DB_URL=:memory: \
         URL=postgres:///a?host=/tmp DB_HOST=127.0.0.1 DB_HOST=::1 PGHOST=/run/postgresql DB_NAME=a.b \
         DB_FILE=a.db DB_URL=data/a.db DB_URL=Server=localhost;Database=a S3_BUCKET=a",
        "URL=postgres://stage/a URL=mongodb://localhost,b.example.invalid/a DB_HOST=stage DB_HOST= DB_HOST=stage.db \
         URL=postgres://localhost/a?host=stage URL=postgres://${HOST}/a DB_HOST=localhost,stage DB=stage:5432 \
         DB_URL=Server=stage;Database=a DB_URL=stage/a DB_HOST=2001:db8::1 KAFKA_BROKERS=stage DB_FILE=s3://stage/a",
    );
}

#[test]
fn an_allowed_database_lets_only_its_own_parts_in() {
    let allowed = targets("postgres://localhost/*test*");
    check(
        |name, value| addresses::is_allowed(&allowed, name, value),
        "DB_NAME=app_test DB_HOST=localhost PGHOST=/run/postgresql TYPEORM_DATABASE=test \
         ANY=postgres://${USER}:b@localhost/app_test",
        "ANY=postgres://localhost/test${REST} DB_HOST=test.example.invalid DB_NAME=app_dev APP_NAME=app_test \
         REDIS_HOST=localhost MYSQL_DATABASE=test MONGO_DB=test S3_BUCKET=test DB=stage/test DB=test.db",
    );
}

fn beside(settings: &str) -> impl Fn(&str) -> Option<String> {
    |wanted| {
        Some(
            pairs(settings)
                .find(|(name, _)| *name == wanted)?
                .1
                .to_owned(),
        )
    }
}

#[test]
fn a_login_belongs_to_the_local_host_and_port_beside_it() {
    let allowed = targets("postgres://localhost/a_test 1025 mysql://db.example.invalid/a_test");
    for (name, others, expected) in [
        ("PGPASSWORD", "PGHOST=localhost", true),
        ("DB_USER", "DB_HOST=127.0.0.1 DB_PORT=5432", true),
        ("SMTP_PASS", "SMTP_HOST=localhost:1025", true),
        ("DB_PASSWORD", "DB_URL=postgres://localhost/a_test", true),
        ("DB_PASSWORD", "DB_URL=postgres://localhost/a_dev", false),
        (
            "DB_PASSWORD",
            "DB_URL=mysql://db.example.invalid/a_test",
            false,
        ),
        ("DB_PASSWORD", "DB_HOST=db.example.invalid", false),
        ("DB_PASSWORD", "DB_HOST=localhost DB_PORT=5433", false),
        ("MYSQL_PWD", "MYSQL_HOST=localhost", false),
        ("SMTP_PASS", "SMTP_HOST=localhost", false),
        ("PROD_DB_PASSWORD", "DB_HOST=localhost", false),
        ("DB_SECRET", "DB_HOST=localhost", false),
    ] {
        let found = addresses::is_allowed_login(&allowed, name, &beside(others));
        assert_eq!(found, expected, "{name} {others}");
    }
}

#[test]
fn variables_that_stand_together_name_one_database() {
    for (settings, expected) in [
        ("A=postgresql://me:pw@localhost/a", "postgres://localhost/a"),
        ("PGDATABASE=a", "postgres://localhost/a"),
        (
            "PGDATABASE=a PGHOST=/run/postgresql PGPORT=5433",
            "postgres://localhost:5433/a",
        ),
        (
            "DB_NAME=a DB_HOST=stage DB_DIALECT=mariadb",
            "mysql://stage/a",
        ),
        ("DB_NAME=a DB_PORT=27017", "mongodb://localhost/a"),
        ("REDIS_DB=2", "redis://localhost/2"),
        ("DB_NAME=a", ""),
        ("PGHOST=localhost", ""),
    ] {
        let (name, value) = pairs(settings).next().unwrap();
        let found = addresses::database_named_by(name, value, &beside(settings));
        assert_eq!(
            found.map(Target::Database),
            targets(expected).pop(),
            "{settings}"
        );
    }
}

fn stand_in(name: &str, value: &str) -> String {
    let value = placeholder::instead_of(name, value).value(&places());
    value.unwrap().into_string().unwrap()
}

#[test]
fn an_address_becomes_a_host_that_never_resolves_or_a_throwaway_file() {
    let file = format!("{}/{PLACEHOLDER}-DB", places().tools.display());
    for (name, value, expected, is_host) in [
        ("DB", "shop", PLACEHOLDER.to_owned(), false),
        ("DB_HOST", "localhost", PLACEHOLDER.to_owned(), true),
        ("PGHOST", "/run/postgresql", PLACEHOLDER.to_owned(), true),
        (
            "API_HOST",
            "a1b2c3d4e5f6.example.invalid",
            PLACEHOLDER.to_owned(),
            true,
        ),
        (
            "DB",
            "mysql://a:b@localhost/a",
            format!("mysql://{PLACEHOLDER}/"),
            true,
        ),
        (
            "A_WEBHOOK",
            "https://example.invalid/a",
            format!("https://{PLACEHOLDER}/"),
            true,
        ),
        ("DB", "dev.db", file.clone(), false),
        ("DB", "./data", file.clone(), false),
        ("DB", "file:./dev.db", format!("file:{file}"), false),
        ("DB", "sqlite://dev.db", format!("sqlite://{file}"), false),
        ("DB/..", "dev.db", format!("{file}___"), false),
        ("A_KEY", &"k".repeat(8193), PLACEHOLDER.to_owned(), false),
    ] {
        assert_eq!(stand_in(name, value), expected);
        assert!(placeholder::is_placeholder(&expected), "{expected}");
        let new = placeholder::instead_of(name, value);
        assert_eq!(placeholder::is_host(name, &new), is_host, "{name}={value}");
        assert_eq!(
            new.depends_on_home(),
            !matches!(new, Assignment::Placeholder(_))
        );
    }
    assert!(!placeholder::is_placeholder(&format!(
        "mysql://a:b@stage/{PLACEHOLDER}"
    )));
    assert!(!placeholder::is_host(
        "DB_HOST",
        &Assignment::Fixed("localhost".into())
    ));
}

#[test]
fn a_secrets_placeholder_has_its_length_alphabet_and_prefix() {
    const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
    let base32 = format!("{}234567", LOWER.to_uppercase());
    let any = format!("{LOWER}{base32}");
    for (real, start, alphabet, end) in [
        ("90210755", "", "123456789", ""),
        (&"9e8b41c7".repeat(8), "", "0123456789abcdef", ""),
        ("0x9E8B41C79E8B41C7", "0x", "0123456789ABCDEF", ""),
        ("correct horse battery staple", "stricttest", LOWER, ""),
        ("JBSWY3DPEHPK3PXPJBSWY3DP", "STRICTTEST2", &base32, ""),
        ("/7Hq2Lm9Xc4Vb8Nd1Zr5+w==", "stricttest2X", &any, "A=="),
        (
            "sk_test_q7Hq2Lm9Xc4Vb8Nd1Zr5",
            "sk_test_stricttest2X",
            &any,
            "",
        ),
        (
            &format!("ghp_{}", "0".repeat(36)),
            "ghp_STRICTTEST2",
            &base32,
            "",
        ),
        (
            &format!("shpat_{}", "a1".repeat(16)),
            "shpat_stricttest2",
            &any,
            "",
        ),
        (&"k".repeat(8192), "stricttest", LOWER, ""),
        ("tülip", "strict", "", ""),
    ] {
        let fake = stand_in("A_KEY", real);
        let middle = fake.strip_prefix(start).and_then(|it| it.strip_suffix(end));
        assert!(
            middle.is_some_and(|it| it.chars().all(|it| alphabet.contains(it))),
            "{fake}"
        );
        assert!(fake.len() == real.len() && fake != real, "{fake}");
    }
    let uuid = stand_in("TENANT", "9e8b41c7-1c7e-11ee-be56-0242ac120002");
    assert!(
        table::is_uuid(uuid.as_bytes())
            && uuid[14..].starts_with('4')
            && uuid[19..].starts_with('8')
    );
}

#[test]
fn a_secrets_placeholder_is_made_from_the_name() {
    let (one, other) = ("9e8b41c7".repeat(4), "0a1b2c3d".repeat(4));
    let fake = stand_in("A_KEY", &one);
    assert_eq!(fake, stand_in("A_KEY", &other));
    assert_ne!(fake, stand_in("B_KEY", &one));
    assert!(
        std::collections::BTreeSet::from_iter(fake.chars()).len() > 8,
        "{fake}"
    );
}

#[test]
fn a_quoted_value_reads_back() {
    for value in [
        "a", "", "a b", "a#b", " a", "it's", "\"it's\"", "a\nb", r"a\nb",
    ] {
        let text = format!("A={}\nB=1", env_syntax::quoted(value));
        assert_eq!(env_syntax::settings(&text)[0].value, value);
    }
    assert_eq!(
        env_syntax::quoted("redis://localhost:1/2"),
        "redis://localhost:1/2"
    );
}

#[test]
fn a_loader_may_change_a_value_only_from_its_first_special_letter() {
    for (written, actual, expected) in [
        ("a${B}", "ax", true),
        ("\"a\\\"b\"", "a\"b", true),
        ("encrypted:x", "anything", true),
        ("a${B}", "bx", false),
        ("'ab'", "abc", false),
        ("ab", "abc", false),
    ] {
        let setting = &env_syntax::settings(&format!("A={written}"))[0];
        assert_eq!(setting.may_become(actual), expected, "{written} {actual}");
    }
}

#[test]
fn where_the_comments_and_stray_lines_of_a_file_are() {
    let text = "#a\r\n  ## b\nA=1 # c\nB=2#d\nC='#e'#f\nstray\n\nx/y=\nD=";
    let comments = env_syntax::comments(text);
    let mut found: Vec<_> = comments.into_iter().map(|it| &text[it]).collect();
    found.sort_unstable();
    assert_eq!(found, ["a", "b", "c", "f"]);
    let after_value = text.find("#f").unwrap();
    assert_eq!(
        &text[env_syntax::end_of_stray_lines(text, after_value)..],
        "\nD="
    );
}

#[test]
fn a_value_ends_where_the_last_loader_stops() {
    for (text, written, value) in [
        ("A= #b\nB=1", "", ""),
        ("A=\nB=1", "", ""),
        ("A=\"a\\\"b\" c\nB=1", "\"a\\\"b\" c", "\"a\\\"b\" c"),
        ("A=\"a\\\"\nb\" # c\nB=1", "\"a\\\"\nb\"", "a\\\"\nb"),
        ("A=\"a\\\"\nb\"", "\"a\\\"\nb\"", "a\\\"\nb"),
        ("A=\"a\\n\\r\"\nB=\"b\"", "\"a\\n\\r\"", "a\n\r"),
        (
            "A=-----BEGIN A-----END A\n-----END B",
            "-----BEGIN A-----END A",
            "-----BEGIN A-----END A",
        ),
        ("A=a\n-----END B", "a", "a"),
        (
            "A=-----BEGIN A\n-----BEGIN B",
            "-----BEGIN A",
            "-----BEGIN A",
        ),
    ] {
        let setting = &env_syntax::settings(text)[0];
        assert_eq!(
            [&*setting.written, &*setting.value],
            [written, value],
            "{text:?}"
        );
    }
}
