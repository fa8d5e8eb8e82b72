//! The variables that select a database. Without one, a client takes its default, which is the developer's own.

use crate::base::secrets::{name_reads_as_secret, words_of};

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

/// The words that say which one, unlike `DB_POOL_SIZE` or `DB_LOGGING`.
const ADDRESSES: &[&str] = &[
    "NAME",
    "HOST",
    "HOSTS",
    "HOSTNAME",
    "SERVER",
    "ADDR",
    "ADDRESS",
    "ENDPOINT",
    "PORT",
    "SOCKET",
    "URL",
    "URI",
    "CONNECTION",
    "PATH",
    "FILE",
    "FILENAME",
    "DIR",
    "STORAGE",
    "SCHEMA",
    "KEYSPACE",
    "INDEX",
    "NUMBER",
    "PREFIX",
    "SUFFIX",
    "TEST",
];

pub fn is_selected_by(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    if !words_of(&name).any(|word| DATABASES.contains(&word)) {
        return OF_POSTGRES.contains(&&*name);
    }
    let last = words_of(&name).last().unwrap_or_default();
    let says_which =
        DATABASES.contains(&last) || words_of(&name).any(|word| ADDRESSES.contains(&word));
    says_which && !name_reads_as_secret(&name)
}

pub fn is_number(value: &str) -> bool {
    value.parse::<u32>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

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
