//! The system's DNS settings. They are read each time, since they change with the network.

use std::fs;
use std::net::{IpAddr, Ipv4Addr};

/// Without any in the file, the C library asks this machine.
pub fn name_servers() -> Vec<IpAddr> {
    let address = |word: &String| word.split('%').next()?.parse().ok();
    let listed: Vec<_> = values(&["nameserver"]).iter().filter_map(address).collect();
    if listed.is_empty() {
        return vec![Ipv4Addr::LOCALHOST.into()];
    }
    listed
}

/// What a resolver appends to a short name. Without any in the file, that is the domain of this machine's name.
pub fn search_domains() -> Vec<String> {
    let mut domains = values(&["search", "domain"]);
    let host_name = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
    domains.extend(host_name.split_once('.').map(|(_, domain)| domain.into()));
    let plain = |domain: &String| domain.trim().trim_end_matches('.').to_ascii_lowercase();
    domains.iter().map(plain).collect()
}

fn values(keys: &[&str]) -> Vec<String> {
    let settings = fs::read_to_string("/etc/resolv.conf").unwrap_or_default();
    let mut values = Vec::new();
    for mut words in settings.lines().map(str::split_whitespace) {
        if words.next().is_some_and(|key| keys.contains(&key)) {
            values.extend(words.map(String::from));
        }
    }
    values
}
