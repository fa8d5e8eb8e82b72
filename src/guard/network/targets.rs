//! What the developer named with `--connect`, and the few sockets that every run needs.

use std::collections::HashSet;
use std::fs;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::lookups::is_resolver;
use super::services::{looks_up_hosts, looks_up_users};
use crate::base::error::{Mistake, Result};
use crate::base::{lock, paths};

/// A large service answers with other addresses all day.
const MOST_ADDRESSES: usize = 1024;

#[derive(Default)]
pub struct Targets {
    local_ports: Vec<u16>,
    addresses: Vec<SocketAddr>,
    hosts: Vec<NamedHost>,
    sockets: Vec<PathBuf>,
}

struct NamedHost {
    name: String,
    port: u16,
    seen: Mutex<HashSet<IpAddr>>,
}

impl Targets {
    pub fn parse<'a>(named: impl Iterator<Item = &'a String>) -> Result<Self> {
        let mut targets = Self::default();
        for text in named {
            if targets.add(text).is_none() {
                return Err(Mistake::BadTarget.into());
            }
        }
        Ok(targets)
    }

    fn add(&mut self, text: &str) -> Option<()> {
        if text.starts_with('/') {
            self.sockets.push(text.into());
            return Some(());
        }
        let (host, port) = text.rsplit_once(':').unwrap_or(("localhost", text));
        let port = port.parse().ok().filter(|port| *port != 0)?;
        let is_name = |letter: char| letter.is_ascii_alphanumeric() || "-._".contains(letter);
        if let Ok(address) = text.parse::<SocketAddr>() {
            self.addresses
                .push(SocketAddr::new(address.ip().to_canonical(), port));
        } else if host.eq_ignore_ascii_case("localhost") {
            self.local_ports.push(port);
        } else if !host.is_empty() && host.chars().all(is_name) {
            self.hosts.push(NamedHost {
                name: host.to_owned(),
                port,
                seen: Mutex::default(),
            });
        } else {
            return None;
        }
        Some(())
    }

    /// One that cannot be found now may be found later, and the run's own look-up fails as it would without us.
    pub fn resolve_hosts(&self) {
        self.hosts.iter().for_each(NamedHost::resolve);
    }

    pub fn has_address(&self, address: SocketAddr, is_local: bool) -> bool {
        let hosts = || self.hosts.iter().filter(|host| host.port == address.port());
        let was_seen = || hosts().any(|host| lock(&host.seen).contains(&address.ip()));
        let is_named = self.addresses.contains(&address)
            || (is_local && self.local_ports.contains(&address.port()));
        let is_lookup = !self.hosts.is_empty()
            && is_resolver(address)
            && name_servers().contains(&address.ip());
        if is_named || is_lookup || was_seen() {
            return true;
        }
        hosts().for_each(NamedHost::resolve);
        was_seen()
    }

    pub fn has_socket(&self, path: &Path) -> bool {
        // Resolved each time, since the server may have started after the run.
        let is_named = |named: &PathBuf| paths::resolve(named).is_ok_and(|named| named == path);
        self.sockets.iter().any(is_named)
            || looks_up_users(path)
            || (!self.hosts.is_empty() && looks_up_hosts(path))
    }
}

impl NamedHost {
    fn resolve(&self) {
        let found = (self.name.as_str(), self.port).to_socket_addrs();
        let mut seen = lock(&self.seen);
        if seen.len() > MOST_ADDRESSES {
            seen.clear();
        }
        seen.extend(
            found
                .into_iter()
                .flatten()
                .map(|address| address.ip().to_canonical()),
        );
    }
}

/// Without any in the file, the C library asks this machine.
fn name_servers() -> Vec<IpAddr> {
    let settings = fs::read_to_string("/etc/resolv.conf").unwrap_or_default();
    let address = |line: &str| {
        let word = line.strip_prefix("nameserver")?.split_whitespace().next()?;
        word.split('%').next()?.parse().ok()
    };
    let listed: Vec<_> = settings.lines().filter_map(address).collect();
    if listed.is_empty() {
        vec![Ipv4Addr::LOCALHOST.into()]
    } else {
        listed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Targets> {
        Targets::parse([text.to_owned()].iter())
    }

    #[test]
    fn a_target_opens_only_what_it_names() {
        for (named, address, is_local, expected) in [
            ("5432", "127.0.0.1:5432", true, true),
            ("5432", "127.0.0.1:5433", true, false),
            ("5432", "192.0.2.1:5432", false, false),
            ("localhost:5432", "[::1]:5432", true, true),
            ("localhost:5432", "127.0.0.1:53", true, false),
            ("192.0.2.1:80", "192.0.2.1:80", false, true),
            ("192.0.2.1:80", "192.0.2.2:80", false, false),
            ("[2001:db8::1]:80", "[2001:db8::1]:80", false, true),
        ] {
            let found = parse(named)
                .unwrap()
                .has_address(address.parse().unwrap(), is_local);
            assert_eq!(found, expected, "{named} {address}");
        }
    }

    #[test]
    fn what_is_no_target_is_refused() {
        for text in [
            "db",
            "0",
            "70000",
            ":80",
            "db:",
            "*.example.invalid:443",
            "::1:80",
            "a b:1",
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
