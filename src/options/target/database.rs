//! A target that names some of the databases on one server.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::engine::Engine;
use super::host::Host;
use super::numbers::{number, range, show_range};
use crate::base::text::matches_wildcards;
use crate::base::urls::Url;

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

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Database {
    pub engine: Engine,
    pub host: Host,
    pub port: u16,
    pub names: Names,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Names {
    /// `*` stands for any text.
    Pattern(String),
    /// Redis numbers its databases.
    Numbers(RangeInclusive<u32>),
}

impl Database {
    /// One for each host of the URL, and so at least one. A client takes Redis's 0 where no number is given.
    pub(super) fn each_in(url: &Url, is_clients: bool) -> Result<Vec<Self>, &'static str> {
        let scheme = url.scheme.to_ascii_lowercase();
        if matches!(scheme.as_str(), "rediss" | "valkeys" | "mongodb+srv") {
            return Err("a URL that needs TLS, behind which only a port can be allowed");
        }
        let engine = Engine::of_scheme(&scheme).ok_or("a URL of another kind")?;
        let (path, query) = url.rest.split_once('?').unwrap_or((url.rest, ""));
        let redirects = |pair: &str| {
            let key = percent_decode_str(pair.split('=').next().unwrap_or_default());
            REDIRECTING_KEYS.contains(&key.decode_utf8_lossy().to_ascii_lowercase().as_str())
        };
        if query.split('&').any(redirects) {
            return Err("a URL whose query names a server or a database");
        }
        let name = path.strip_prefix('/').filter(|name| !name.is_empty());
        let name = name.or((is_clients && engine == Engine::Redis).then_some("0"));
        let names = Names::parse(engine, name.ok_or("a URL that names no database")?)?;
        let database = |server: &str| {
            let (host, port) = match server {
                "" => (Host::Local, None),
                _ => Host::with_port(server)?,
            };
            Ok(Self {
                engine,
                host,
                port: port.unwrap_or(engine.usual_port()),
                names: names.clone(),
            })
        };
        url.hosts.split(',').map(database).collect()
    }

    /// Whether `server`, as `HOST` or `HOST:PORT`, is this one's.
    pub fn is_at(&self, server: &str) -> bool {
        let bare_address = server.parse().map(|address| (Host::Address(address), None));
        bare_address
            .or_else(|_| Host::with_port(server))
            .is_ok_and(|(host, port)| {
                self.host.is_same_machine(&host) && port.is_none_or(|port| port == self.port)
            })
    }

    /// `other` is a single database.
    pub fn covers(&self, other: &Self) -> bool {
        (self.engine, self.port) == (other.engine, other.port)
            && self.host.is_same_machine(&other.host)
            && self.names.contains(&other.names.to_string())
    }
}

impl Names {
    fn parse(engine: Engine, text: &str) -> Result<Self, &'static str> {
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

    pub(super) fn is_single(&self) -> bool {
        match self {
            Self::Pattern(name) => !name.contains('*'),
            Self::Numbers(numbers) => numbers.start() == numbers.end(),
        }
    }

    pub fn contains(&self, name: &str) -> bool {
        match self {
            Self::Pattern(pattern) => matches_wildcards(pattern, name),
            Self::Numbers(numbers) => number(name).is_some_and(|it| numbers.contains(&it)),
        }
    }
}

/// As the user writes it in `connect`.
impl Display for Database {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}://{}", self.engine.scheme(), self.host)?;
        if self.port != self.engine.usual_port() {
            write!(out, ":{}", self.port)?;
        }
        let names = self.names.to_string();
        write!(out, "/{}", utf8_percent_encode(&names, ESCAPED_IN_NAMES))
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
