//! The variables that say which store to use. Without one, a client takes its default, which is the developer's own.

use std::path::Path;

use crate::base::secrets::{Word, ends_in_secret_word, words_of};
use crate::base::urls;
use crate::base::words::is_for_tests;
use crate::options::target::{Database, Engine, Target, allows_url};

/// Without `PGDATABASE`, the user's name is the database's too.
#[rustfmt::skip]
const STORES: &[&str] = &[
    "DB", "DATABASE", "DBNAME", "DBHOST", "DBPORT", "DSN", "PG", "POSTGRES", "POSTGRESQL", "MYSQL", "MARIADB", "MSSQL",
    "SQLITE", "MONGO", "MONGODB", "REDIS", "VALKEY", "CASSANDRA", "CLICKHOUSE", "COUCHDB", "DYNAMODB", "ELASTICSEARCH",
    "OPENSEARCH", "EMULATOR", "PGDATABASE", "PGHOST", "PGHOSTADDR", "PGPORT", "PGSERVICE", "PGUSER", "TYPEORM",
    "SUPABASE", "KV", "BUCKET", "S3", "MEILI", "MEILISEARCH", "QDRANT", "KAFKA", "NATS", "RABBITMQ", "AMQP", "SQS", "QUEUE",
];
// The place words. They say which store, unlike those of `DB_POOL_SIZE` or `DB_SCHEMA`.
#[rustfmt::skip]
const SERVERS: &[&str] = &[
    "HOST", "HOSTS", "HOSTNAME", "SERVER", "SERVERS", "BROKERS", "NODE", "ADDR", "ADDRESS", "ENDPOINT", "URL", "URI",
    "DSN", "STRING", "SOCKET", "DBHOST", "PGHOST", "PGHOSTADDR",
];
const FILES: &[&str] = &["PATH", "FILE", "FILENAME"];
const NAMES: &[&str] = &["NAME"];

pub const STORE_WORD_LISTS: [(&str, &[&str]); 4] = [
    ("Store words", STORES),
    ("Place words, for a server", SERVERS),
    ("Place words, for a file", FILES),
    ("Place words, for a database", NAMES),
];

const FILE_SCHEMES: [&str; 3] = ["file:", "sqlite:", "sqlite3:"];
const FILE_ENDINGS: [&str; 3] = [".db", ".sqlite", ".sqlite3"];
// How the names of one server's variables end. Their start is the same, as in `DB_HOST` and `DB_PASSWORD`.
const LOGINS: [&str; 6] = ["USER", "USERNAME", "PASSWORD", "PASSWD", "PASS", "PWD"];
const DATABASE_NAMES: [&str; 4] = ["DATABASE", "DBNAME", "NAME", "DB"];
const DRIVERS: [&str; 5] = ["CONNECTION", "TYPE", "DIALECT", "CLIENT", "DRIVER"];

/// The value of another variable of the same file or shell.
pub type Beside<'a> = &'a dyn Fn(&str) -> Option<String>;

pub fn is_address(name: &str, value: &str) -> bool {
    reads_as_address(&words_of(name), value)
}

pub fn reads_as_address(words: &[Word], value: &str) -> bool {
    let is_web = |scheme: &str| ["http", "https", "ws", "wss"].contains(&&*scheme.to_lowercase());
    let has_place = || [SERVERS, FILES, NAMES].iter().any(|it| has_any(words, it));
    urls::find_all(value).any(|url| !is_web(url.scheme))
        || is_database_file(value)
        || words.last().is_some_and(|last| STORES.contains(&&**last))
        || (has_any(words, STORES) && has_place() && !ends_in_secret_word(words))
}

pub fn names_store(name: &str) -> bool {
    has_any(&words_of(name), STORES)
}

pub fn names_server(name: &str) -> bool {
    has_any(&words_of(name), SERVERS)
}

fn has_any(words: &[Word], list: &[&str]) -> bool {
    words.iter().any(|word| list.contains(&&**word))
}

pub fn is_database_file(value: &str) -> bool {
    let path = without_query(value);
    FILE_SCHEMES.iter().any(|scheme| value.starts_with(scheme))
        || (FILE_ENDINGS.iter().any(|it| path.ends_with(it)) && !value.contains("://"))
}

fn without_query(value: &str) -> &str {
    value.split('?').next().unwrap_or_default()
}

/// For the address of a file, what stands before its path: a scheme, or nothing.
pub fn before_file(name: &str, value: &str) -> Option<String> {
    if let Some(scheme) = FILE_SCHEMES.iter().find(|it| value.starts_with(**it)) {
        let slashes = if value.contains("://") { "//" } else { "" };
        return Some(format!("{scheme}{slashes}"));
    }
    let is_file = if is_database_file(value) {
        // `DB_HOST=app.db` is a host.
        value.contains(['/', '\\']) || !names_server(name)
    } else {
        let is_spelled_so = value.starts_with('.') || Path::new(value).has_root();
        let is_path = || is_spelled_so || has_any(&words_of(name), FILES);
        !value.contains("://") && is_path() && !names_server(name)
    };
    is_file.then(String::new)
}

/// The folders of an absolute path say nothing: the whole project may lie in one named `test`.
pub fn is_file_for_tests(name: &str, value: &str) -> bool {
    let Some(scheme) = before_file(name, value) else {
        return false;
    };
    let path = without_query(&value[scheme.len()..]);
    match Path::new(path).has_root() {
        true => path.rsplit(['/', '\\']).next().is_some_and(is_for_tests),
        false => is_for_tests(path),
    }
}

/// Whether an address names a file, a server on this machine, or no server at all.
pub fn is_local(name: &str, value: &str) -> bool {
    if before_file(name, value).is_some() || value == ":memory:" {
        return true;
    }
    let pairs = value.split(['?', '&', ';', ' ']);
    let mut hosts: Vec<_> = pairs.filter_map(urls::host_in_pair).collect();
    if value.contains("://") {
        hosts.extend(urls::find_all(value).flat_map(|url| url.hosts.split(',')));
    } else if hosts.is_empty() && (names_server(name) || value.contains([':', '@', '='])) {
        hosts.extend(value.split(','));
    }
    !value.is_empty() && hosts.into_iter().all(urls::is_loopback)
}

/// Whether it is the URL, the host, the port or the name of a database that `connect` allows.
pub fn is_allowed(targets: &[Target], name: &str, value: &str) -> bool {
    // What a loader will expand is not known. Before the `@` it can only change the login.
    let is_expanded = || value.rsplit('@').next().is_some_and(|it| it.contains('$'));
    if targets.is_empty() || is_expanded() || !is_address(name, value) {
        return false;
    }
    if value.contains("://") {
        return allows_url(targets, value);
    }
    // `REDIS_HOST=localhost` must not stay only because a PostgreSQL database on that host is allowed.
    let all = targets.iter().filter_map(Target::database);
    let mut databases = all.filter(|it| engines_of(name).contains(&it.engine));
    if names_server(name) {
        databases.any(|it| it.is_at(host_of(value)))
    } else {
        // A wildcard must not take a path or a connection string for a name.
        let is_name = !value.contains(['/', '\\', ':', '=', '@']) && !is_database_file(value);
        is_name && databases.any(|it| it.names.contains(value))
    }
}

/// The folder of a socket stands for this machine.
fn host_of(value: &str) -> &str {
    match value.starts_with('/') {
        true => "localhost",
        false => value,
    }
}

/// Whether it is the user or the password for a local host and port that `connect` allows.
pub fn is_allowed_login(targets: &[Target], name: &str, beside: Beside) -> bool {
    let Some(start) = LOGINS.iter().find_map(|ending| name.strip_suffix(ending)) else {
        return false;
    };
    let part = |ending: &str| beside(&format!("{start}{ending}"));
    let Some(host) = part("HOST") else {
        return part("URL").is_some_and(|url| is_local("URL", &url) && allows_url(targets, &url));
    };
    let is_allowed_port = |port: u16| {
        let mut servers = targets.iter().filter_map(Target::server);
        servers.any(|(host, ports)| host.is_loopback() && ports.contains(&port))
    };
    let mut usual_ports = engines_of(start).iter().map(|it| it.usual_port());
    let in_host = || Some(host.strip_prefix("localhost:")?.to_owned());
    let is_allowed = match part("PORT").or_else(in_host) {
        Some(port) => port.parse().is_ok_and(is_allowed_port),
        None => usual_ports.any(is_allowed_port),
    };
    is_allowed && urls::is_loopback(&host)
}

/// The database that a URL names, or a variable such as `PGDATABASE` with those beside it.
pub fn database_named_by(name: &str, value: &str, beside: Beside) -> Option<Database> {
    if value.contains("://") {
        return Target::of_url(value)?.database().cloned();
    }
    let start = DATABASE_NAMES.iter().find_map(|it| name.strip_suffix(it))?;
    let part = |ending: &str| beside(&format!("{start}{ending}"));
    let only_engine = |text: &str| match engines_of(text) {
        [engine] => Some(*engine),
        _ => None,
    };
    let engine = only_engine(start)
        .or_else(|| DRIVERS.iter().find_map(|it| only_engine(&part(it)?)))
        .or_else(|| Engine::of_port(part("PORT")?.parse().ok()?))?;
    let host = part("HOST").filter(|host| !host.is_empty());
    let host = host.as_deref().map_or("localhost", host_of);
    let port = part("PORT").map_or(String::new(), |port| format!(":{port}"));
    let url = format!("{}://{host}{port}/{value}", engine.scheme());
    Target::of_url(&url)?.database().cloned()
}

/// Those that a variable, or a driver, of this name could be about.
fn engines_of(name: &str) -> &'static [Engine] {
    let words = words_of(name);
    let has_start = |starts: &[&str]| {
        let mut words = words.iter();
        words.any(|word| starts.iter().any(|start| word.starts_with(start)))
    };
    if has_start(&["REDIS", "VALKEY"]) {
        &[Engine::Redis]
    } else if has_start(&["PG", "POSTGRES"]) {
        &[Engine::Postgres]
    } else if has_start(&["MYSQL", "MARIADB"]) {
        &[Engine::Mysql]
    } else if has_start(&["MONGO"]) {
        &[Engine::Mongodb]
    } else if has_start(&["DB", "DATABASE", "TYPEORM"]) {
        &[Engine::Postgres, Engine::Mysql, Engine::Mongodb]
    } else {
        &[]
    }
}
