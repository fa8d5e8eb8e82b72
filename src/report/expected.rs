//! The option `expect`: blocks that stay blocked, but are not shown and fail nothing.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::Path;

use super::{Action, Blocked};
use crate::base::error::{Error, Mistake, Result};
use crate::base::path_glob::PathGlob;
use crate::base::paths;
use crate::base::text::matches_wildcards;

const LABEL: &str = "expect";
const FORMS: &str = "an action and a target as the report shows them, such as \"read ~/.cache/tool/**\", \
    \"write out.log\", \"connect telemetry.example.com\", \"connect localhost:5432\" or \"signal redis-server\"";
const LOOPBACK: [&str; 2] = ["127.0.0.1", "[::1]"];

pub enum Expected {
    Path(Action, PathGlob),
    Address {
        /// In small letters. `*` stands for any text.
        host: String,
        port: Option<u16>,
        database: Option<String>,
    },
    /// The name of the program that would get it.
    Signal(String),
}

impl Expected {
    /// A relative path starts at `folder`.
    pub fn parse(text: &str, folder: &Path, home: &Path) -> Result<Self> {
        let (action, target) = text
            .trim()
            .split_once(' ')
            .ok_or(mistake("only one word"))?;
        let target = target.trim_start();
        let path = |action| {
            // The report has each target with its symlinks resolved.
            let path = paths::resolve(&paths::anchored(target.as_ref(), folder, home))?;
            Ok(Self::Path(action, PathGlob::new(path, LABEL)?))
        };
        match action {
            _ if target.starts_with('!') => Err(mistake("a pattern that starts with !")),
            "read" => path(Action::Read),
            "write" => path(Action::Write),
            "connect" if target.contains("://") => Err(mistake("a URL")),
            "connect" if target.starts_with(['/', '.', '~']) => path(Action::Connect),
            "connect" => Self::parse_address(target).ok_or(mistake("no host or port")),
            "signal" => Ok(Self::Signal(target.to_owned())),
            _ => Err(mistake("another action")),
        }
    }

    fn parse_address(text: &str) -> Option<Self> {
        let (host, port, database) = match text.parse() {
            Ok(port) => ("localhost", Some(port), None),
            Err(_) => split_address(text),
        };
        let is_name = |letter: char| letter.is_alphanumeric() || "*.-_".contains(letter);
        let is_host = host.chars().all(is_name) && host.parse::<u64>().is_err();
        // The first is an IPv6 address, and the second an abstract unix socket.
        if host.is_empty() || !(is_host || host.starts_with(['[', '@'])) {
            return None;
        }
        Some(Self::Address {
            host: host.to_lowercase(),
            port,
            database: database.map(String::from),
        })
    }

    /// Where the run may look names up, a block has only the address that the name led to.
    pub fn covers(&self, blocked: &Blocked, may_look_up: bool) -> bool {
        match self {
            Self::Path(action, glob) => blocked.action == *action && glob.covers(blocked.path()),
            Self::Signal(program) => {
                blocked.action == Action::Signal && blocked.detail.as_ref() == Some(program)
            }
            Self::Address { .. } if blocked.action != Action::Connect => false,
            Self::Address {
                host,
                port,
                database,
            } => {
                let (its_host, its_port, its_database) = split_address(&blocked.target);
                let is_host = || {
                    matches_wildcards(host, &its_host.to_lowercase())
                        || (LOOPBACK.contains(&its_host) && matches_wildcards(host, "localhost"))
                        || (may_look_up && leads_to(host, &blocked.target))
                };
                // A refused look-up has no port.
                port.zip(its_port).is_none_or(|(port, its)| port == its)
                    && (database.is_none() || database.as_deref() == its_database)
                    && is_host()
            }
        }
    }
}

/// `HOST`, `HOST:PORT` or `HOST:PORT/DATABASE`.
fn split_address(text: &str) -> (&str, Option<u16>, Option<&str>) {
    let (address, database) = match text.split_once('/') {
        Some((address, database)) => (address, Some(database)),
        None => (text, None),
    };
    match address
        .rsplit_once(':')
        .map(|(host, port)| (host, port.parse()))
    {
        Some((host, Ok(port))) => (host, Some(port), database),
        _ => (text, None, None),
    }
}

fn leads_to(name: &str, address: &str) -> bool {
    let Ok(address) = address.parse::<SocketAddr>() else {
        return false;
    };
    let resolve = || {
        (name, address.port())
            .to_socket_addrs()
            .into_iter()
            .flatten()
    };
    !name.contains('*') && resolve().any(|found| found == address)
}

/// The text itself is left out, since it may be a URL with its password.
fn mistake(found: &str) -> Error {
    Error::from(Mistake::Expected {
        label: format!("Each item of {LABEL}"),
        expected: FORMS.to_owned(),
        found: found.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Cause;

    fn parse(text: &str) -> Result<Expected> {
        Expected::parse(text, "/no/app".as_ref(), "/no/home".as_ref())
    }

    #[test]
    fn an_item_covers_what_it_names_and_no_more() {
        use Action::{Connect, Read, Write};
        #[rustfmt::skip]
        let rows = [
            ("read ~/.tool/**", Read, "/no/home/.tool/a/b", true),
            ("read ~/.tool/**", Write, "/no/home/.tool/a", false),
            ("read ~/.tool", Read, "/no/home/.tools", false),
            ("write ../a b", Write, "/no/a b/c", true),
            ("connect ./db.sock", Connect, "/no/app/db.sock", true),
            ("connect Example.com", Connect, "example.com", true),
            ("connect example.com", Connect, "a.example.com", false),
            ("connect *.example.com", Connect, "a.example.com", true),
            ("connect *", Read, "/no/home/a", false),
            ("connect example.com:443", Connect, "example.com", true),
            ("connect 10.0.0.1", Connect, "10.0.0.1:80", true),
            ("connect 10.0.0.1:443", Connect, "10.0.0.1:80", false),
            ("connect 5432", Connect, "[::1]:5432", true),
            ("connect 5432", Connect, "10.0.0.1:5432", false),
            ("connect [fd00::1]", Connect, "[fd00::1]:80", true),
            ("connect localhost:5432/a", Connect, "127.0.0.1:5432/a", true),
            ("connect localhost:5432/a", Connect, "127.0.0.1:5432/b", false),
            ("connect @/tmp/.X11-unix/X*", Connect, "@/tmp/.X11-unix/X0", true),
        ];
        for (text, action, target, is_covered) in rows {
            let blocked = Blocked::new(action, target, Cause::Unreadable);
            let covers = parse(text).unwrap().covers(&blocked, false);
            assert_eq!(covers, is_covered, "{text}: {target}");
        }
    }

    #[test]
    fn a_mistake_is_refused_without_its_text() {
        for text in [
            "hunter2",
            "open hunter2",
            "read !hunter2",
            "connect postgres://me:hunter2@db/a",
            "connect me:hunter2@db",
            "connect db:99999",
            "connect 99999",
        ] {
            let error = parse(text).err().expect(text).to_string();
            assert!(error.contains("an action and a target") && !error.contains("hunter2"));
        }
    }
}
