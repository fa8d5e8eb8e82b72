//! What a name and a value say by themselves. Every layer, the guard's served files and `doctor` ask this table.

use super::addresses;
use crate::base::secrets::{self, ends_in_secret_word, has_secret_word, holds_secret, words_of};
use crate::base::urls;
use crate::options::CREDENTIAL_VARS;

#[rustfmt::skip]
const SWITCHES: [&str; 10] = ["true", "false", "yes", "no", "on", "off", "none", "null", "0", "1"];
#[rustfmt::skip]
const UNITS: &[&str] = &[
    "", "ms", "s", "sec", "secs", "second", "seconds", "m", "min", "mins", "minute", "minutes", "h", "hr", "hrs", "hour",
    "hours", "d", "day", "days", "w", "week", "weeks", "month", "months", "y", "year", "years", "b", "k", "kb", "kib",
    "mb", "mib", "g", "gb", "gib", "tb",
];

/// All but a plain value are withheld.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reading {
    Plain,
    /// It may be a key or only an id.
    Random,
    Secret,
    /// Of a database, a bucket, a queue or another store.
    Address,
}

/// The first row that fits decides.
pub fn read(name: &str, value: &str) -> Reading {
    if is_switch(value) || value.is_empty() || value == ":memory:" {
        return Reading::Plain;
    }
    let words = words_of(name);
    if is_number(value) {
        return match ends_in_secret_word(&words) {
            true => Reading::Secret,
            false => Reading::Plain,
        };
    }
    if addresses::reads_as_address(&words, value) {
        return match addresses::is_file_for_tests(name, value) {
            true => Reading::Plain,
            false => Reading::Address,
        };
    }
    if holds_secret(value) {
        return Reading::Secret;
    }
    if matches!(&words[..], [.., kind, key] if key == "KEY" && ["PUBLIC", "PUBLISHABLE"].contains(&&**kind))
    {
        return Reading::Plain;
    }
    if has_secret_word(&words) && !is_loopback_url(value) {
        return Reading::Secret;
    }
    match has_random_run(value) {
        true => Reading::Random,
        false => Reading::Plain,
    }
}

/// What `isolate` takes from the shell, and what `keep` lets in only by its full name: neither a mere address nor a
/// mere random run.
pub fn is_secret(name: &str, value: &str) -> bool {
    is_credential(name, value)
        || (secrets::is_secret(name, value) && read(name, value) != Reading::Plain)
}

/// A secret that is real even where it is named for tests: a well-known credential, a service's token, or a machine's
/// text under a name such as `MAIL_API_KEY`.
pub fn is_credential(name: &str, value: &str) -> bool {
    let is_services = || {
        let name = name.to_ascii_uppercase();
        let mut endings = ["TOKEN", "API_KEY", "APIKEY"].iter();
        endings.any(|ending| name.ends_with(ending))
    };
    CREDENTIAL_VARS.contains(&name)
        || secrets::token_prefix(value).is_some()
        || (may_be_key(value) && is_services())
}

pub fn may_be_key(text: &str) -> bool {
    text.len() >= 20 && text.contains(|it: char| it.is_ascii_digit()) && !text.contains(' ')
}

pub fn is_switch(value: &str) -> bool {
    SWITCHES.iter().any(|it| value.eq_ignore_ascii_case(it))
}

/// With or without a unit of time or size.
pub fn is_number(value: &str) -> bool {
    let amount = value.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let unit = &value[amount.len()..];
    let amount = amount.trim_end().trim_start_matches('-');
    let (whole, fraction) = amount.split_once('.').unwrap_or((amount, "0"));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    is_digits(whole) && is_digits(fraction) && UNITS.iter().any(|it| unit.eq_ignore_ascii_case(it))
}

fn is_loopback_url(value: &str) -> bool {
    urls::scheme_of(value).is_some()
        && urls::find_all(value).all(|url| url.hosts.split(',').all(urls::is_loopback))
}

/// 12 unbroken letters and digits with both, any 24, or a UUID.
pub fn has_random_run(value: &str) -> bool {
    let is_random = |run: &str| {
        let digits = run.bytes().filter(u8::is_ascii_digit).count();
        run.len() >= 24 || (run.len() >= 12 && (1..run.len()).contains(&digits))
    };
    let mut runs = value.split(|letter: char| !letter.is_ascii_alphanumeric());
    runs.any(is_random) || value.as_bytes().windows(36).any(is_uuid)
}

pub fn is_uuid(text: &[u8]) -> bool {
    let fits = |(index, byte): (usize, &u8)| match index {
        8 | 13 | 18 | 23 => *byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    text.len() == 36 && text.iter().enumerate().all(fits)
}
