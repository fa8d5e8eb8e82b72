//! What the developer named with `--connect`, and the few sockets that every run needs.

use std::collections::HashSet;
use std::fs;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::lookups::is_resolver;
use super::services::{looks_up_hosts, looks_up_users};
use crate::base::target::{Host, Target};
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
    pub fn new(named: &[Target]) -> Self {
        let mut targets = Self::default();
        for target in named {
            match target {
                Target::Socket(path) => targets.sockets.push(path.clone()),
                Target::Ports { host, ports } if ports.start() == ports.end() => {
                    targets.add(host, *ports.start());
                }
                _ => {}
            }
        }
        targets
    }

    fn add(&mut self, host: &Host, port: u16) {
        match host {
            Host::Local => self.local_ports.push(port),
            Host::Address(address) => self.addresses.push(SocketAddr::new(*address, port)),
            Host::Name(name) => self.hosts.push(NamedHost {
                name: name.clone(),
                port,
                seen: Mutex::default(),
            }),
            Host::AnyRemote => {}
        }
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
