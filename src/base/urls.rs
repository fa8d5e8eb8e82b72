//! URLs inside a value. Read leniently, because a strict parser rejects just the ones that matter here: passwords
//! that nobody escaped, lists of hosts, `jdbc:` prefixes.

use std::net::IpAddr;

pub struct Url<'a> {
    pub scheme: &'a str,
    user: &'a str,
    /// Separated by commas, each perhaps with a port.
    pub hosts: &'a str,
    /// The path and the query.
    pub rest: &'a str,
}

pub fn find_all(value: &str) -> impl Iterator<Item = Url<'_>> {
    // A search for one character is much quicker to set up, and most values have none.
    let text = if value.contains(':') { value } else { "" };
    text.split_whitespace().flat_map(|word| {
        let befores = word.split("://");
        let afters = word.split("://").skip(1);
        befores.zip(afters).map(Url::new)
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
    is_loopback(host_and_port) || !without_port(host_and_port).contains(['.', ':'])
}

/// This machine: a loopback address or name, a socket's folder, or no host at all.
pub fn is_loopback(host_and_port: &str) -> bool {
    let host = without_port(host_and_port).to_ascii_lowercase();
    match host.parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || address.is_unspecified(),
        Err(_) => {
            let is_socket = host.starts_with('/') || host.starts_with("%2f");
            is_socket || host.is_empty() || host == "localhost" || host.ends_with(".localhost")
        }
    }
}

/// The host that one pair of a connection string or of a query names, as `Server=db` does.
pub fn host_in_pair(pair: &str) -> Option<&str> {
    let (key, host) = pair.split_once('=')?;
    let keys = ["host", "hostaddr", "server", "source"];
    let names_host = keys.iter().any(|it| key.eq_ignore_ascii_case(it));
    names_host.then_some(host)
}

fn without_port(host_and_port: &str) -> &str {
    if host_and_port.parse::<IpAddr>().is_ok() {
        return host_and_port;
    }
    let host = match host_and_port.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next(),
        None => {
            let address = host_and_port.trim_start_matches("tcp:");
            address.split([':', ',']).next()
        }
    };
    host.unwrap_or_default()
}

fn in_scheme(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '+' | '-' | '.' | '_')
}

fn end_of_hosts(text: &str) -> usize {
    text.find(['/', '?', '#', ';']).unwrap_or(text.len())
}

/// The position of the `@` before the host.
fn end_of_user(text: &str) -> Option<usize> {
    let authority = &text[..end_of_hosts(text)];
    let mut found = authority.rfind('@');
    // `user:pa/ss@host` looks like a host and a port up to the slash, so a colon there makes a later @ count.
    if !authority.contains(':') {
        return found;
    }
    let mut in_query = false;
    let mut in_query_value = false;
    for (at, byte) in text.bytes().enumerate().skip(authority.len()) {
        match byte {
            b'?' | b'&' => {
                in_query = true;
                in_query_value = false;
            }
            b'=' => in_query_value = in_query,
            b'@' if !in_query_value && !text[..at].ends_with('/') => {
                let host = text[at + 1..].split(['/', '?', '#', ';', '@']).next();
                if host.is_some_and(|host| host.contains('.')) {
                    found = Some(at);
                }
            }
            _ => {}
        }
    }
    found
}

impl<'a> Url<'a> {
    /// From the texts on either side of `://`.
    fn new((before, after): (&'a str, &'a str)) -> Self {
        let scheme = before.rsplit(|letter| !in_scheme(letter)).next();
        let (user, address) = match end_of_user(after) {
            Some(at) => (&after[..at], &after[at + 1..]),
            None => ("", after),
        };
        let (hosts, rest) = address.split_at(end_of_hosts(address));
        Self {
            scheme: scheme.unwrap_or_default(),
            user,
            hosts,
            rest,
        }
    }

    pub fn carries_password(&self) -> bool {
        // Web services take a token in the place of the user's name.
        const SHORTEST_TOKEN: usize = 20;
        let (user, password) = self.user.split_once(':').unwrap_or((self.user, ""));
        !password.is_empty() || (self.scheme.contains("http") && user.len() >= SHORTEST_TOKEN)
    }
}
