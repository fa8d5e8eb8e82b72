//! The targets of `connect`: what a run may reach besides its own servers.
// Only the guard, which is for Linux, reaches a server.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use std::fmt::{self, Display};
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::value::Value;
use crate::base::error::{Mistake, Result};
use crate::base::paths;

const FORMS: &str = "a local port (5432), a range of them (32768-60999), HOST:PORT, HOST:*, *:PORT, *, \
    the path of a socket (./db.sock), http://HOST, https://HOST, or one database \
    (postgres://HOST/NAME, mysql://HOST/NAME, mongodb://HOST/NAME, redis://HOST/1)";

const ALL_PORTS: RangeInclusive<u16> = 1..=u16::MAX;

/// In a URL's query, these make a client go to another server or database than the rest of the URL names.
const REDIRECTING_KEYS: [&str; 10] = [
    "host",
    "hostaddr",
    "port",
    "dbname",
    "database",
    "db",
    "service",
    "socket",
    "socketpath",
    "path",
];

const ESCAPED_IN_NAMES: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'%')
    .add(b'/')
    .add(b'?')
    .add(b'#')
    .add(b'@');

/// Why a text is no target. It never quotes the text, which may hold a password.
type Parsed<T> = std::result::Result<T, &'static str>;
const UNKNOWN_FORM: &str = "something else";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// All that listens on these ports.
    Ports {
        host: Host,
        ports: RangeInclusive<u16>,
    },
    /// A unix socket.
    Socket(PathBuf),
    Database(Database),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Host {
    /// `localhost`: every address of this machine.
    Local,
    Address(IpAddr),
    /// In lower case.
    Name(String),
    /// `*`: every machine but this one.
    AnyRemote,
}

/// Some of the databases on one server.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Database {
    pub engine: Engine,
    pub host: Host,
    pub port: u16,
    pub names: Names,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Engine {
    Postgres,
    Mysql,
    Mongodb,
    Redis,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Names {
    /// `*` stands for any text.
    Pattern(String),
    /// Redis numbers its databases.
    Numbers(RangeInclusive<u32>),
}

impl Target {
    /// A port may be written as a number.
    pub fn parse(value: &Value, label: &str) -> Result<Self> {
        match value {
            Value::Number(_) => Self::parse_text(&value.integer(label, 1)?.to_string(), label),
            _ => Self::parse_text(value.word(label)?, label),
        }
    }

    /// `label` is the place where the user wrote it.
    pub fn parse_text(text: &str, label: &str) -> Result<Self> {
        Self::from_text(text).map_err(|found| {
            let mistake = Mistake::Expected {
                label: label.to_owned(),
                expected: FORMS.to_owned(),
                found: found.to_owned(),
            };
            mistake.into()
        })
    }

    fn from_text(text: &str) -> Parsed<Self> {
        if text.contains("://") {
            return Self::from_url(&Url::split(text)?);
        }
        if let Some((first, _)) = text.split_once('/') {
            // `localhost:5432/app` and `user:password@host/app` are URLs that lack their scheme.
            if first.contains([':', '@']) {
                return Err("an address with a path but no scheme");
            }
            return Ok(Self::Socket(text.into()));
        }
        let (host, ports) = match text.rsplit_once(':') {
            Some(("*", ports)) => (Host::AnyRemote, ports),
            Some((host, ports)) => (Host::parse(host)?, ports),
            None if text == "*" => (Host::AnyRemote, text),
            None => (Host::Local, text),
        };
        let ports = match ports {
            "*" => ALL_PORTS,
            _ => range(ports).ok_or(UNKNOWN_FORM)?,
        };
        if *ports.start() == 0 {
            return Err("port 0");
        }
        Ok(Self::Ports { host, ports })
    }

    fn from_url(url: &Url) -> Parsed<Self> {
        let default_port = match url.scheme.as_str() {
            "http" => 80,
            "https" => 443,
            _ => {
                let mut databases = url.databases()?;
                if databases.len() > 1 {
                    return Err("a URL with several hosts. Name each in a target of its own");
                }
                return Ok(Self::Database(databases.remove(0)));
            }
        };
        if !url.path.is_empty() || !url.query.is_empty() {
            return Err("a URL with a path. A host can only be opened as a whole");
        }
        let (host, port) = host_and_port(url.hosts)?;
        let port = port.unwrap_or(default_port);
        Ok(Self::Ports {
            host,
            ports: port..=port,
        })
    }

    /// Makes the path of a socket absolute.
    pub fn anchor(&mut self, folder: &Path, home: &Path) {
        if let Self::Socket(path) = self {
            *path = paths::anchored(path, folder, home);
        }
    }

    /// The one database that a client would reach with this URL.
    pub fn of_url(value: &str) -> Option<Self> {
        let [database] = databases_of_url(value)?.try_into().ok()?;
        Some(Self::Database(database))
    }

    /// The host and its ports, unless this is a unix socket.
    pub fn server(&self) -> Option<(&Host, RangeInclusive<u16>)> {
        match self {
            Self::Ports { host, ports } => Some((host, ports.clone())),
            Self::Database(database) => Some((&database.host, database.port..=database.port)),
            Self::Socket(_) => None,
        }
    }

    pub fn database(&self) -> Option<&Database> {
        match self {
            Self::Database(database) => Some(database),
            _ => None,
        }
    }

    /// Whether it is safe to suggest. Redis's 0 is where every client starts, so it holds the developer's keys.
    pub fn is_test_database(&self) -> bool {
        self.database().is_some_and(|it| match &it.names {
            Names::Pattern(name) => has_test_in(name),
            Names::Numbers(numbers) => !numbers.contains(&0),
        })
    }

    /// The engine, if this opens its usual port or socket, and with that every database of the server.
    pub fn bare_database_port(&self) -> Option<Engine> {
        match self {
            Self::Ports { ports, .. } if ports.start() == ports.end() => {
                Engine::of_port(*ports.start())
            }
            Self::Socket(path) => Engine::of_socket(path).map(|(engine, _)| engine),
            _ => None,
        }
    }
}

/// Whether `value` is the URL of an allowed database.
pub fn allows_url(targets: &[Target], value: &str) -> bool {
    let is_allowed = |wanted: &Database| {
        targets.iter().filter_map(Target::database).any(|allowed| {
            allowed.engine == wanted.engine
                && allowed.host.is_same_machine(&wanted.host)
                && allowed.port == wanted.port
                && allowed.names.contains(&wanted.names.to_string())
        })
    };
    databases_of_url(value).is_some_and(|wanted| wanted.iter().all(is_allowed))
}

/// Whether `value`, as `HOST` or `HOST:PORT`, is the server of an allowed database that `variable` could be about.
pub fn allows_host(targets: &[Target], variable: &str, value: &str) -> bool {
    let bare_address = value.parse().map(|address| (Host::Address(address), None));
    let Ok((host, port)) = bare_address.or_else(|_| host_and_port(value)) else {
        return false;
    };
    databases_for(targets, variable)
        .any(|it| it.host.is_same_machine(&host) && port.is_none_or(|port| port == it.port))
}

pub fn allows_name(targets: &[Target], variable: &str, value: &str) -> bool {
    // A wildcard must not take a URL, a path or a connection string for a name.
    !value.contains(['/', '\\', ':', '=', '@'])
        && databases_for(targets, variable).any(|it| it.names.contains(value))
}

pub fn allows_port(targets: &[Target], variable: &str, value: &str) -> bool {
    databases_for(targets, variable).any(|it| number(value) == Some(it.port))
}

/// `REDIS_HOST=localhost` must not stay only because a PostgreSQL database on that host is allowed.
fn databases_for<'a>(targets: &'a [Target], variable: &str) -> impl Iterator<Item = &'a Database> {
    let variable = variable.to_ascii_uppercase();
    let has_word = |starts: &[&str]| {
        let mut words = variable.split(|letter: char| !letter.is_ascii_alphabetic());
        words.any(|word| starts.iter().any(|start| word.starts_with(start)))
    };
    let engines: &[Engine] = if has_word(&["REDIS", "VALKEY"]) {
        &[Engine::Redis]
    } else if has_word(&["PG", "POSTGRES"]) {
        &[Engine::Postgres]
    } else if has_word(&["MYSQL", "MARIADB"]) {
        &[Engine::Mysql]
    } else if has_word(&["MONGO"]) {
        &[Engine::Mongodb]
    } else if has_word(&["DB", "DATABASE"]) {
        &[Engine::Postgres, Engine::Mysql, Engine::Mongodb]
    } else {
        &[]
    };
    let databases = targets.iter().filter_map(Target::database);
    databases.filter(|it| engines.contains(&it.engine))
}

/// One for each host. In a client's URL a name is no pattern, and Redis's may be left out.
fn databases_of_url(value: &str) -> Option<Vec<Database>> {
    let mut url = Url::split(value.trim()).ok()?;
    if url.path.is_empty() && Engine::of_scheme(&url.scheme) == Some(Engine::Redis) {
        url.path = "0";
    }
    let databases = url.databases().ok()?;
    let is_one_name = match &databases[0].names {
        Names::Pattern(name) => !name.contains('*'),
        Names::Numbers(numbers) => numbers.start() == numbers.end(),
    };
    is_one_name.then_some(databases)
}

/// `app_test`, `testdb` and `appTest` have it, and `latest` and `contest` do not.
fn has_test_in(name: &str) -> bool {
    let mut words = name.split(|letter: char| !letter.is_ascii_alphabetic());
    words.any(|word| {
        let is_other_word = word.to_ascii_lowercase().starts_with("testi") && word.len() > 7;
        let starts = word.to_ascii_lowercase().starts_with("test") || word.contains("Test");
        starts && !is_other_word
    })
}

impl Host {
    fn parse(text: &str) -> Parsed<Self> {
        let bracketed = text.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
        let address = match bracketed {
            Some(inner) => inner.parse().ok().map(IpAddr::V6),
            None => text.parse().ok().map(IpAddr::V4),
        };
        let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "-._".contains(letter);
        match address {
            Some(address) => Ok(Self::Address(address.to_canonical())),
            None if text.eq_ignore_ascii_case("localhost") => Ok(Self::Local),
            None if !text.is_empty() && text.chars().all(is_in_name) => {
                Ok(Self::Name(text.to_ascii_lowercase()))
            }
            None => Err("a host that is neither a name nor an address"),
        }
    }

    pub fn is_loopback(&self) -> bool {
        match self {
            Self::Local => true,
            Self::Address(address) => address.is_loopback() || address.is_unspecified(),
            Self::Name(_) | Self::AnyRemote => false,
        }
    }

    fn is_same_machine(&self, other: &Self) -> bool {
        self == other || (self.is_loopback() && other.is_loopback())
    }
}

impl Engine {
    const ALL: [Self; 4] = [Self::Postgres, Self::Mysql, Self::Mongodb, Self::Redis];

    pub fn scheme(self) -> &'static str {
        self.schemes()[0]
    }

    fn schemes(self) -> &'static [&'static str] {
        match self {
            Self::Postgres => &["postgres", "postgresql"],
            Self::Mysql => &["mysql", "mysql2", "mariadb"],
            Self::Mongodb => &["mongodb"],
            Self::Redis => &["redis", "valkey"],
        }
    }

    pub fn usual_port(self) -> u16 {
        match self {
            Self::Postgres => 5432,
            Self::Mysql => 3306,
            Self::Mongodb => 27017,
            Self::Redis => 6379,
        }
    }

    /// A target to show in advice.
    pub fn example(self) -> Target {
        let names = match self {
            Self::Redis => Names::Numbers(1..=1),
            _ => Names::Pattern("app_test".into()),
        };
        Target::Database(Database {
            engine: self,
            host: Host::Local,
            port: self.usual_port(),
            names,
        })
    }

    fn of_scheme(scheme: &str) -> Option<Self> {
        let mut engines = Self::ALL.into_iter();
        engines.find(|engine| engine.schemes().contains(&scheme))
    }

    pub fn of_port(port: u16) -> Option<Self> {
        let mut engines = Self::ALL.into_iter();
        engines.find(|engine| engine.usual_port() == port)
    }

    /// The engine and the port of the server that usually has a unix socket at this path.
    pub fn of_socket(path: &Path) -> Option<(Self, u16)> {
        let name = path.file_name()?.to_str()?;
        if let Some(port) = name.strip_prefix(".s.PGSQL.") {
            return Some((Self::Postgres, number(port)?));
        }
        if let Some(rest) = name.strip_prefix("mongodb-") {
            return Some((Self::Mongodb, number(rest.strip_suffix(".sock")?)?));
        }
        // These names hold no port, so only the system's own folders say which server it is.
        let engine = match path.to_str()?.trim_start_matches("/var") {
            "/run/mysqld/mysqld.sock" | "/lib/mysql/mysql.sock" | "/tmp/mysql.sock" => Self::Mysql,
            "/run/redis/redis-server.sock" | "/run/redis/redis.sock" | "/tmp/redis.sock" => {
                Self::Redis
            }
            _ => return None,
        };
        Some((engine, engine.usual_port()))
    }
}

impl Names {
    fn parse(engine: Engine, text: &str) -> Parsed<Self> {
        if text.is_empty() {
            return Err("a URL that names no database");
        }
        if engine == Engine::Redis {
            let numbers = range(text).ok_or("a Redis URL that ends in no number or range")?;
            return Ok(Self::Numbers(numbers));
        }
        match percent_decode_str(text).decode_utf8() {
            Ok(name) if !text.contains('/') && !name.contains(char::is_control) => {
                Ok(Self::Pattern(name.into_owned()))
            }
            _ => Err("a URL whose path is no name of a database"),
        }
    }

    pub fn contains(&self, name: &str) -> bool {
        match self {
            Self::Pattern(pattern) => matches_wildcards(pattern, name),
            Self::Numbers(numbers) => number(name).is_some_and(|it| numbers.contains(&it)),
        }
    }
}

fn matches_wildcards(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(start).and_then(|it| it.strip_suffix(end));
    let after_parts = |between| {
        let mut parts = middle.split('*');
        parts.try_fold(between, |rest: &str, part| Some(rest.split_once(part)?.1))
    };
    between.and_then(after_parts).is_some()
}

/// A URL without its user and password. Lists of hosts keep a general parser from reading it.
struct Url<'a> {
    scheme: String,
    hosts: &'a str,
    /// Without its first slash.
    path: &'a str,
    query: &'a str,
}

impl<'a> Url<'a> {
    fn split(text: &'a str) -> Parsed<Self> {
        let (scheme, rest) = text.split_once("://").ok_or(UNKNOWN_FORM)?;
        let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        // A password with a bare `/` would be taken for the host and the name, and printed.
        if rest.contains(['@', '#']) {
            return Err("a URL with @ or # after its host. Leave out the user and the password");
        }
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        Ok(Self {
            scheme: scheme.to_ascii_lowercase(),
            hosts: authority.rsplit('@').next().unwrap_or_default(),
            path: path.strip_prefix('/').unwrap_or(path),
            query,
        })
    }

    /// One for each host, and so at least one.
    fn databases(&self) -> Parsed<Vec<Database>> {
        if matches!(self.scheme.as_str(), "rediss" | "valkeys" | "mongodb+srv") {
            return Err("a URL that needs TLS, behind which only a port can be allowed");
        }
        let engine = Engine::of_scheme(&self.scheme).ok_or("a URL of another kind")?;
        let redirects = |pair: &str| {
            let key = percent_decode_str(pair.split('=').next().unwrap_or_default());
            REDIRECTING_KEYS.contains(&key.decode_utf8_lossy().to_ascii_lowercase().as_str())
        };
        if self.query.split('&').any(redirects) {
            return Err("a URL whose query names a server or a database");
        }
        let names = Names::parse(engine, self.path)?;
        let database = |server: &str| {
            let (host, port) = match server {
                "" => (Host::Local, None),
                _ => host_and_port(server)?,
            };
            Ok(Database {
                engine,
                host,
                port: port.unwrap_or(engine.usual_port()),
                names: names.clone(),
            })
        };
        self.hosts.split(',').map(database).collect()
    }
}

fn host_and_port(text: &str) -> Parsed<(Host, Option<u16>)> {
    match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
        Some((host, port)) => {
            let port = number(port).filter(|port| *port != 0);
            let port = port.ok_or("a URL whose port is not from 1 to 65535")?;
            Ok((Host::parse(host)?, Some(port)))
        }
        None => Ok((Host::parse(text)?, None)),
    }
}

/// Digits alone: `parse` would take a plus sign too.
fn number<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

fn range<T: std::str::FromStr + PartialOrd>(text: &str) -> Option<RangeInclusive<T>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(number(first)?..=number(last)?).filter(|range| !range.is_empty())
}

fn show_range<T: Display + PartialEq>(range: &RangeInclusive<T>) -> String {
    match (range.start(), range.end()) {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}-{last}"),
    }
}

/// As the user writes it in `connect`.
impl Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Ports { host, ports } => match (host, *ports == ALL_PORTS) {
                (Host::AnyRemote, true) => write!(out, "*"),
                (_, true) => write!(out, "{host}:*"),
                (Host::Local, false) => write!(out, "{}", show_range(ports)),
                (_, false) => write!(out, "{host}:{}", show_range(ports)),
            },
            Self::Socket(path) => write!(out, "{}", path.display()),
            Self::Database(database) => {
                write!(out, "{}://{}", database.engine.scheme(), database.host)?;
                if database.port != database.engine.usual_port() {
                    write!(out, ":{}", database.port)?;
                }
                let names = database.names.to_string();
                write!(out, "/{}", utf8_percent_encode(&names, ESCAPED_IN_NAMES))
            }
        }
    }
}

impl Display for Host {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Local => write!(out, "localhost"),
            Self::Address(IpAddr::V6(address)) => write!(out, "[{address}]"),
            Self::Address(address) => write!(out, "{address}"),
            Self::Name(name) => write!(out, "{name}"),
            Self::AnyRemote => write!(out, "*"),
        }
    }
}

impl Display for Names {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Pattern(pattern) => write!(out, "{pattern}"),
            Self::Numbers(numbers) => write!(out, "{}", show_range(numbers)),
        }
    }
}

impl Display for Engine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Postgres => "PostgreSQL",
            Self::Mysql => "MySQL",
            Self::Mongodb => "MongoDB",
            Self::Redis => "Redis",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Target {
        Target::parse_text(text, "--connect").unwrap_or_else(|error| panic!("{text}: {error}"))
    }

    #[test]
    fn each_form_is_read_and_printed_without_its_password() {
        for (text, printed) in [
            ("5432", "5432"),
            ("LocalHost:5432", "5432"),
            ("DB.example.com:5432", "db.example.com:5432"),
            ("[::1]:80", "[::1]:80"),
            ("[::ffff:192.0.2.1]:80", "192.0.2.1:80"),
            ("./db.sock", "./db.sock"),
            ("/run/a:b@c", "/run/a:b@c"),
            ("32768-60999", "32768-60999"),
            ("db:*", "db:*"),
            ("localhost:*", "localhost:*"),
            ("*:443", "*:443"),
            ("*", "*"),
            ("http://example.com/", "example.com:80"),
            ("https://me:secret@example.com", "example.com:443"),
            ("http://localhost:3000", "3000"),
            ("postgresql://me:s@cret@db:5432/a*", "postgres://db/a*"),
            ("postgres:///a%20b?ssl=0", "postgres://localhost/a%20b"),
            ("mariadb://[::1]:3307/a", "mysql://[::1]:3307/a"),
            ("MongoDB://[::1]/a", "mongodb://[::1]/a"),
            ("valkey://:secret@cache/1-15", "redis://cache/1-15"),
        ] {
            assert_eq!(parse(text).to_string(), printed);
            assert_eq!(parse(printed), parse(text));
        }
    }

    #[test]
    fn anything_else_is_refused_with_the_list_and_without_the_text() {
        let texts = "db 0 0-5 +80 70000 9-8 :80 db: *.example.invalid:443 ::1:80 me:secret@db:1 \
            localhost:5432/app me:secret@db/app ftp://db http://db/path http://* http:// \
            postgres://db postgres://me:secret@db/ postgres://*/a postgres://db:*/a postgres://db:0/a \
            postgres://me:1/secret@db/a postgres://me:1/secret#@db/a postgres://db/a/b postgres://db/a%00 \
            postgres://db/a?host=other mongodb://a,b/c mongodb+srv://db/a rediss://db/1 \
            redis://db redis://db/* redis://db/a redis://db/2-1 redis://db/1?db=0";
        for text in texts.split_whitespace().chain(["", "a b:1"]) {
            let error = Target::parse_text(text, "--connect").expect_err(text);
            let message = error.to_string();
            assert!(message.contains("postgres://HOST/NAME"), "{text}");
            assert!(!message.contains("secret"), "{text}");
        }
    }

    #[test]
    fn a_wildcard_stands_for_any_text_and_nothing_else_is_special() {
        for (pattern, name, expected) in [
            ("app_test", "app_test", true),
            ("app_test", "app_test2", false),
            ("app_test", "APP_TEST", false),
            ("app_test*", "app_test", true),
            ("app_test*", "my_app_test", false),
            ("*_test", "app_test", true),
            ("*test*", "a_test_1", true),
            ("a*b*c*d", "acbd", false),
            ("ab*ba", "aba", false),
            ("a?[b]", "axb", false),
        ] {
            assert_eq!(matches_wildcards(pattern, name), expected, "{pattern}");
        }
    }

    #[test]
    fn a_url_is_allowed_only_if_all_that_it_reaches_is() {
        let targets = [
            "postgres://localhost/app_test*",
            "redis://cache/1-2",
            "mongodb://a/t",
            "mongodb://b/t",
            "3306",
        ]
        .map(parse);
        for (url, expected) in [
            ("postgresql://me:pw@127.0.0.1:5432/app_test_1?x=y", true),
            ("postgres://localhost/app_dev", false),
            ("postgres://localhost", false),
            ("postgres://localhost:5433/app_test", false),
            ("postgres://db.example.com/app_test", false),
            ("postgres://localhost/app_test?dbname=app_dev", false),
            ("postgres://localhost/app_test?x=y&%68ost=db", false),
            ("mysql://localhost:5432/app_test", false),
            ("mysql://localhost/app_test", false),
            ("redis://cache/2", true),
            ("redis://cache", false),
            ("mongodb://a,b/t", true),
            ("mongodb://a,c/t", false),
        ] {
            assert_eq!(allows_url(&targets, url), expected, "{url}");
        }
    }

    #[test]
    fn a_host_a_port_or_a_name_counts_only_for_its_own_engine() {
        let targets = ["postgres://localhost/*_test", "redis://cache/1"].map(parse);
        assert!(allows_host(&targets, "DB_HOST", "127.0.0.1"));
        assert!(allows_host(&targets, "PGHOST", "::1"));
        assert!(allows_host(&targets, "REDIS_HOST", "cache:6379"));
        assert!(!allows_host(&targets, "REDIS_HOST", "cache:6380"));
        assert!(!allows_host(&targets, "REDIS_HOST", "localhost"));
        assert!(!allows_host(&targets, "ELASTICSEARCH_HOST", "localhost"));
        assert!(allows_name(&targets, "PGDATABASE", "app_test"));
        assert!(allows_name(&targets, "REDIS_DB", "1"));
        assert!(!allows_name(&targets, "DB_NAME", "1"));
        assert!(!allows_name(&targets, "DB", "postgres://stage/app_test"));
        assert!(allows_port(&targets, "DB_PORT", "5432"));
        assert!(!allows_port(&targets, "DB_PORT", "6379"));
    }

    #[test]
    fn only_a_database_that_is_named_for_tests_is_safe_to_suggest() {
        for (url, expected) in [
            ("postgres://me:pw@localhost/app_test", true),
            ("mysql://localhost/testdb", true),
            ("mysql://localhost/app-testing", true),
            ("mongodb://localhost/appTest", true),
            ("postgres://localhost/app_dev", false),
            ("postgres://localhost/app_latest", false),
            ("postgres://localhost/testimonials", false),
            ("redis://localhost/1", true),
            ("redis://localhost", false),
        ] {
            let target = Target::of_url(url).unwrap();
            assert_eq!(target.is_test_database(), expected, "{url}");
        }
    }

    #[test]
    fn a_usual_port_or_socket_is_known_as_a_whole_server() {
        for (text, expected) in [
            ("5432", Some(Engine::Postgres)),
            ("cache:6379", Some(Engine::Redis)),
            ("/tmp/.s.PGSQL.5433", Some(Engine::Postgres)),
            ("/var/run/mysqld/mysqld.sock", Some(Engine::Mysql)),
            ("3000", None),
            ("postgres://localhost/a", None),
        ] {
            assert_eq!(parse(text).bare_database_port(), expected, "{text}");
        }
    }
}
