//! URLs inside a value. Read leniently, because a strict parser rejects just the ones that matter here: passwords
//! that nobody escaped, lists of hosts, `jdbc:` prefixes.

use std::net::IpAddr;

pub struct Url<'a> {
    scheme: &'a str,
    user: &'a str,
    hosts: &'a str,
    /// The path and the query.
    pub rest: &'a str,
}

pub fn find_all(value: &str) -> impl Iterator<Item = Url<'_>> {
    let words = value
        .contains("://")
        .then(|| value.split_whitespace())
        .into_iter()
        .flatten();
    words.flat_map(|word| {
        let pieces = || word.split("://");
        pieces()
            .zip(pieces().skip(1))
            .map(|(before, after)| Url::new(before, after))
    })
}

/// The scheme, if the whole value is a URL.
pub fn scheme_of(value: &str) -> Option<&str> {
    let scheme = value.trim_start().split_once("://")?.0;
    let is_scheme = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphabetic()) && part.chars().all(in_scheme)
    };
    (scheme.split(':').all(is_scheme)).then_some(scheme)
}

/// Loopback, or a name without dots, as the service containers of CI have.
pub fn is_local_host(host_and_port: &str) -> bool {
    let host = match host_and_port.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next(),
        None => host_and_port
            .strip_prefix("tcp:")
            .unwrap_or(host_and_port)
            .split([':', ','])
            .next(),
    };
    let host = host.unwrap_or_default();
    match host.parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || address.is_unspecified(),
        Err(_) => !host.contains(['.', ':']) || host.ends_with(".localhost"),
    }
}

fn in_scheme(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '+' | '-' | '.' | '_')
}

impl<'a> Url<'a> {
    fn new(before: &'a str, after: &'a str) -> Self {
        let scheme = before
            .rsplit(|letter| !in_scheme(letter))
            .next()
            .unwrap_or_default();
        let end_of_hosts = |text: &str| text.find(['/', '?', '#', ';']).unwrap_or(text.len());
        let authority = &after[..end_of_hosts(after)];
        // `user:pa/ss@host` looks like a host and a port up to the slash, so a colon there makes a later @ count.
        let at = after.rmatch_indices('@').map(|(at, _)| at).find(|&at| {
            let (user, host) = (&after[..at], &after[at + 1..]);
            let in_path_or_query = user.ends_with('/')
                || user
                    .rsplit_once(['?', '&'])
                    .is_some_and(|(_, key)| key.contains('='));
            at < authority.len()
                || (authority.contains(':')
                    && !in_path_or_query
                    && host[..end_of_hosts(host)].contains('.'))
        });
        let (user, address) = at.map_or(("", after), |at| (&after[..at], &after[at + 1..]));
        let (hosts, rest) = address.split_at(end_of_hosts(address));
        Self {
            scheme,
            user,
            hosts,
            rest,
        }
    }

    pub fn is_local(&self) -> bool {
        self.hosts.split(',').all(is_local_host)
    }

    pub fn carries_password(&self) -> bool {
        // Web services take a token in the place of the user's name.
        const SHORTEST_TOKEN: usize = 20;
        match self.user.split_once(':') {
            Some((user, "")) => self.scheme.contains("http") && user.len() >= SHORTEST_TOKEN,
            Some(_) => true,
            None => self.scheme.contains("http") && self.user.len() >= SHORTEST_TOKEN,
        }
    }
}
