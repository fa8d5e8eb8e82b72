//! The targets of `connect`: what a run may reach besides its own servers.
//!
//! Where a text is no target, the error says what it is instead. It never quotes the text, which may hold a password.

mod database;
mod engine;
mod host;
mod numbers;
mod suggestions;

use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::value::{Value, unexpected};
use crate::base::error;
use crate::base::paths;
use crate::base::urls::{self, Url};
use numbers::{range, show_range};

pub use database::{Database, Names};
pub use engine::Engine;
pub use host::Host;
pub use suggestions::Suggestions;

const FORMS: &str = "a local port (5432), a range of them (32768-60999), HOST:PORT, HOST:*, *:PORT, *, \
    the path of a socket (./db.sock), http://HOST, https://HOST, or one database \
    (postgres://HOST/NAME, mysql://HOST/NAME, mongodb://HOST/NAME, redis://HOST/1)";

const ALL_PORTS: RangeInclusive<u16> = 1..=u16::MAX;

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

impl Target {
    /// A port may be written as a number.
    pub fn parse(value: &Value, label: &str) -> error::Result<Self> {
        match value {
            Value::Number(_) => Self::parse_text(&value.integer(label, 1)?.to_string(), label),
            _ => Self::parse_text(value.word(label)?, label),
        }
    }

    /// `label` is the place where the user wrote it.
    pub fn parse_text(text: &str, label: &str) -> error::Result<Self> {
        Self::from_text(text).map_err(|found| unexpected(label, FORMS, found))
    }

    fn from_text(text: &str) -> Result<Self, &'static str> {
        if text.contains("://") {
            return Self::from_url(&whole_url(text)?);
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
            _ => range(ports).ok_or("something else")?,
        };
        if *ports.start() == 0 {
            return Err("port 0");
        }
        Ok(Self::Ports { host, ports })
    }

    fn from_url(url: &Url) -> Result<Self, &'static str> {
        let default_port = match url.scheme.to_ascii_lowercase().as_str() {
            "http" => 80,
            "https" => 443,
            _ => {
                let several = "a URL with several hosts. Name each in a target of its own";
                let [database] = Database::each_in(url, false)?.try_into().or(Err(several))?;
                return Ok(Self::Database(database));
            }
        };
        if !matches!(url.rest, "" | "/") {
            return Err("a URL with a path. A host can only be opened as a whole");
        }
        let (host, port) = Host::with_port(url.hosts)?;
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
    let allowed = || targets.iter().filter_map(Target::database);
    let is_allowed = |wanted: &Database| allowed().any(|it| it.covers(wanted));
    databases_of_url(value).is_some_and(|wanted| wanted.iter().all(is_allowed))
}

impl Engine {
    /// A target to show in advice.
    pub fn example(self) -> String {
        let name = if self == Self::Redis { "1" } else { "app_test" };
        format!("{}://localhost/{name}", self.scheme())
    }
}

/// One for each host. In a client's URL a name is no pattern, and Redis's may be left out.
fn databases_of_url(value: &str) -> Option<Vec<Database>> {
    let url = whole_url(value.trim()).ok()?;
    let databases = Database::each_in(&url, true).ok()?;
    databases[0].names.is_single().then_some(databases)
}

/// The text must be one URL and nothing else.
fn whole_url(text: &str) -> Result<Url<'_>, &'static str> {
    let mut found = urls::find_all(text);
    let url = found.next().filter(|url| {
        let is_at_start = text.find("://") == Some(url.scheme.len());
        is_at_start && found.next().is_none() && !text.contains(char::is_whitespace)
    });
    let url = url.ok_or("something else")?;
    // A password with a bare `/` would be taken for the host and the name, and printed.
    if url.rest.contains(['@', '#']) {
        return Err("a URL with @ or # after its host. Leave out the user and the password");
    }
    Ok(url)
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
            Self::Database(database) => write!(out, "{database}"),
        }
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
            redis://db redis://db/* redis://db/a redis://db/2-1 redis://db/1?db=0 jdbc:mysql://db/a mysql://db/a,mysql://db/b";
        for text in texts
            .split_whitespace()
            .chain(["", "a b:1", "mysql://db/a b"])
        {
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
            let names = Names::Pattern(pattern.into());
            assert_eq!(names.contains(name), expected, "{pattern}");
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
    fn a_server_is_known_by_its_host_with_or_without_the_port() {
        let is_at = |url, server| parse(url).database().unwrap().is_at(server);
        assert!(is_at("postgres://localhost/a", "127.0.0.1"));
        assert!(is_at("postgres://localhost/a", "::1"));
        assert!(is_at("redis://cache/1", "cache:6379"));
        assert!(!is_at("redis://cache/1", "cache:6380"));
        assert!(!is_at("redis://cache/1", "localhost"));
    }

    #[test]
    #[rustfmt::skip]
    fn only_a_database_that_is_named_for_tests_is_advised() {
        for (url, expected) in [
            ("postgres://me:pw@localhost/app_test", "postgres://localhost/app_test*"),
            ("mysql://db:3307/testdb", "mysql://db:3307/testdb"),
            ("mysql://db/app_test_3_8f3a", "mysql://db/app_test*"),
            ("mysql://db/test_shop_orders", "mysql://db/test_shop_orders*"),
            ("mysql://db/test_3", "mysql://db/test_3*"),
            ("mongodb://localhost/appTest", "mongodb://localhost/appTest*"),
            ("postgres://localhost/app_dev", ""),
            ("postgres://localhost/app_latest", ""),
            ("postgres://localhost/testimonials", ""),
            ("redis://localhost/2", "redis://localhost/2-15"),
            ("redis://localhost/20", "redis://localhost/20"),
            ("redis://localhost", ""),
        ] {
            let advised = Suggestions(&[]).for_database(Target::of_url(url).unwrap().database().unwrap());
            assert_eq!(advised.map(|it| it.to_string()).unwrap_or_default(), expected);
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
