//! The variables that select a database. Without one, a client takes its default, which is the developer's own.

use super::secrets::{is_secret, words_of};
use super::urls;
use crate::options::target::{self, Target};

/// Without `PGDATABASE`, the user's name is the database's too.
const OF_POSTGRES: &[&str] = &[
    "PGDATABASE",
    "PGHOST",
    "PGHOSTADDR",
    "PGPORT",
    "PGSERVICE",
    "PGUSER",
];

const DATABASES: &[&str] = &[
    "DB",
    "DATABASE",
    "DBNAME",
    "DBHOST",
    "DBPORT",
    "DSN",
    "PG",
    "POSTGRES",
    "POSTGRESQL",
    "MYSQL",
    "MARIADB",
    "MSSQL",
    "SQLITE",
    "MONGO",
    "MONGODB",
    "REDIS",
    "VALKEY",
    "CASSANDRA",
    "CLICKHOUSE",
    "COUCHDB",
    "DYNAMODB",
    "ELASTICSEARCH",
    "OPENSEARCH",
    "EMULATOR",
];

/// Schemes of URLs whose name is not among those.
#[rustfmt::skip]
const SCHEMES: &[&str] = &[
    "REDISS", "VALKEYS", "SQLSERVER", "LIBSQL", "PRISMA", "COCKROACHDB", "ORACLE", "NEO", "BOLT",
];

// The words that say which database, unlike `DB_POOL_SIZE` or `DB_LOGGING`.
#[rustfmt::skip]
const HOSTS: &[&str] = &[
    "HOST", "HOSTS", "HOSTNAME", "SERVER", "ADDR", "ADDRESS", "ENDPOINT", "DBHOST", "PGHOST", "PGHOSTADDR",
];
const URLS: &[&str] = &["URL", "URI", "DSN", "CONNECTION"];
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "NAME", "PORT", "SOCKET", "PATH", "FILE", "FILENAME", "DIR", "STORAGE", "SCHEMA", "KEYSPACE", "INDEX", "NUMBER",
    "PREFIX", "SUFFIX", "TEST",
];

/// Whether a variable says which database to use, by its name or because it holds a database's URL.
pub fn is_address(name: &str, value: &str) -> bool {
    let is_databases =
        |url: urls::Url| has_word(url.scheme, DATABASES) || has_word(url.scheme, SCHEMES);
    // `DB_CONNECTION=pg` chooses a driver.
    let is_driver =
        name.ends_with("_CONNECTION") && value.bytes().all(|it| it.is_ascii_alphanumeric());
    (is_selected_by(name) && !is_driver)
        || (value.contains("://") && urls::find_all(value).any(is_databases))
}

fn is_selected_by(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    if !words_of(&name).any(|word| DATABASES.contains(&word)) {
        return OF_POSTGRES.contains(&&*name);
    }
    let last = words_of(&name).last().unwrap_or_default();
    let says_which =
        DATABASES.contains(&last) || [HOSTS, URLS, NAMES].iter().any(|it| has_word(&name, it));
    says_which && !is_secret(&name, "")
}

/// Whether an address is the URL, the host, the port or the name of a database that `connect` allows.
pub fn is_allowed(targets: &[Target], name: &str, value: &str) -> bool {
    // What a loader will expand is not known. Before the `@` it can only change the login.
    let is_expanded = value.rsplit('@').next().is_some_and(|it| it.contains('$'));
    if targets.is_empty() || is_expanded || !is_address(name, value) {
        false
    } else if value.contains("://") {
        target::allows_url(targets, value)
    } else if has_word(name, HOSTS) || has_word(name, URLS) {
        target::allows_host(targets, name, value)
    } else {
        target::allows_name(targets, name, value) || target::allows_port(targets, name, value)
    }
}

/// Whether an address names a file, a server on this machine, or no server at all.
pub fn is_local(name: &str, value: &str) -> bool {
    let pairs = value.split(['?', '&', ';', ' ']);
    let mut hosts: Vec<_> = pairs.filter_map(urls::host_in_pair).collect();
    let is_file = ["file:", "sqlite:", "sqlite3:", ":memory:", "./", "../"];
    if is_file.iter().any(|start| value.starts_with(start)) {
        return true;
    } else if value.contains("://") {
        hosts.extend(urls::find_all(value).flat_map(|url| url.hosts.split(',')));
    } else if hosts.is_empty()
        && (has_word(name, HOSTS) || value.contains([':', '@', '=']) || has_word(name, URLS))
    {
        let is_drive = std::path::Path::new(value).is_absolute();
        hosts.extend(value.split(',').filter(|_| !is_drive));
    }
    !value.is_empty() && hosts.into_iter().all(urls::is_loopback)
}

pub fn is_number(value: &str) -> bool {
    value.parse::<u32>().is_ok()
}

/// Digits part words too, as in `mysql2` and `DB1_HOST`.
fn has_word(text: &str, words: &[&str]) -> bool {
    words_of(text).any(|own| words.iter().any(|word| own.eq_ignore_ascii_case(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_cannot_lead_to_another_machine_is_local() {
        let local = "URL=postgres://a:b@localhost:5433/a URL=postgres:///a URL=redis://[::1]/1 URL=file:./a.db \
            URL=postgres:///a?host=/tmp DB_HOST=127.0.0.1 DB_HOST=::1 PGHOST=/run/postgresql DB_NAME=a.b \
            DB_FILE=test.db DB_URL=Server=localhost;Database=a";
        let others = "URL=postgres://stage/a URL=mongodb://localhost,b.example.invalid/a DB_HOST=stage DB_HOST= \
            URL=postgres://localhost/a?host=stage URL=postgres://${HOST}/a DB_HOST=localhost,stage DB=stage:5432 \
            DB_URL=Server=stage;Database=a DB_URL=stage/a DB_HOST=2001:db8::1";
        for (settings, expected) in [(local, true), (others, false)] {
            for (name, value) in settings
                .split_whitespace()
                .filter_map(|it| it.split_once('='))
            {
                assert_eq!(is_local(name, value), expected, "{name}={value}");
            }
        }
    }

    #[test]
    fn a_wildcard_in_an_allowed_name_lets_no_other_host_in() {
        let targets = [Target::parse_text("postgres://localhost/*test*", "connect").unwrap()];
        for (name, value, expected) in [
            ("DB_NAME", "app_test", true),
            ("DB_HOST", "localhost", true),
            ("ANY", "postgres://${USER}:b@localhost/app_test", true),
            ("ANY", "postgres://localhost/test${REST}", false),
            ("DB_HOST", "test.example.invalid", false),
            ("DB_NAME", "app_dev", false),
            ("APP_NAME", "app_test", false),
        ] {
            assert_eq!(
                is_allowed(&targets, name, value),
                expected,
                "{name}={value}"
            );
        }
    }

    #[test]
    fn names_that_select_a_database() {
        let selecting = "PGDATABASE PGHOST DB DB_NAME TEST_DB DATABASE_URL POSTGRES_DB MYSQL_DATABASE MYSQL_UNIX_PORT \
            REDIS_HOST MONGODB_URI SQLITE_PATH APP_DB_NAME_2 db_name FIRESTORE_EMULATOR_HOST DB_CONNECTION_STRING";
        let others = "PGPASSWORD DB_PASSWORD DB_PASSWORD_FILE DB_LOGGING DB_POOL_SIZE GDB_PATH DBUS_ADDRESS HOSTNAME";
        for name in selecting.split_whitespace() {
            assert!(is_selected_by(name), "{name}");
        }
        for name in others.split_whitespace() {
            assert!(!is_selected_by(name), "{name}");
        }
    }
}
