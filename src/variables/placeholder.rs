//! The value of a variable that must be neither real nor missing. An application that misses one may turn to an env
//! file or to a default, and so to the development database.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::addresses;
use super::plan::Assignment;
use super::table::{self, Reading};
use crate::base::{secrets, urls};

/// The `.invalid` domain never resolves.
pub const PLACEHOLDER: &str = "removed-by-stricttest.invalid";
/// No key is longer, and the system limits the size of an environment.
const LONGEST_SECRET: usize = 8192;
/// Applications check these starts too, though they do not say that a key is real.
#[rustfmt::skip]
const PREFIXES: &[&str] = &[
    "sk_test_", "rk_test_", "pk_test_", "pk_live_", "whsec_", "sk-", "sk_", "pk_", "re_", "SG.", "key-", "GOCSPX-", "phc_",
    "base64:", "0x",
];

pub fn instead_of(name: &str, value: &str) -> Assignment {
    let is_secret = match table::read(name, value) {
        Reading::Address => false,
        Reading::Random => !addresses::names_server(name),
        Reading::Secret => true,
        Reading::Plain => table::is_credential(name, value),
    };
    if !is_secret && let Some(before) = addresses::before_file(name, value) {
        return throwaway(name, before, false);
    }
    // With the scheme, a client fails at the look-up and does not take its default host.
    Assignment::Placeholder(match urls::scheme_of(value) {
        Some(scheme) => format!("{scheme}://{PLACEHOLDER}/"),
        None if is_secret && value.len() <= LONGEST_SECRET => shaped_like(name, value),
        None => PLACEHOLDER.to_owned(),
    })
}

/// A path of this variable's own, in the throwaway folder for tools.
pub fn throwaway(name: &str, before: String, is_folder: bool) -> Assignment {
    let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    Assignment::Throwaway {
        before,
        name: format!("{PLACEHOLDER}-{name}"),
        is_folder,
    }
}

/// Whether it is that of a host or a path. A secret's cannot be told by its text.
pub fn is_placeholder(value: &str) -> bool {
    let mut parts = value.trim_end_matches('/').rsplit(['/', '\\']);
    value.contains(PLACEHOLDER)
        && parts
            .next()
            .is_some_and(|last| last.starts_with(PLACEHOLDER))
        && !secrets::holds_secret(value)
}

/// Whether a client would look this placeholder up.
pub fn is_host(name: &str, placeholder: &Assignment) -> bool {
    matches!(placeholder, Assignment::Placeholder(value)
        if value.contains(PLACEHOLDER) && (value != PLACEHOLDER || addresses::names_server(name)))
}

/// A text with the secret's length, alphabet and known prefix, so that checks of its form pass. All else comes from
/// the name.
fn shaped_like(name: &str, value: &str) -> String {
    let token = secrets::token_prefix(value);
    let known = || PREFIXES.iter().copied().find(|it| value.starts_with(it));
    let prefix = token.or_else(known).unwrap_or("");
    let padded = &value[prefix.len()..];
    let body = padded.trim_end_matches('=');
    let has = |is_of_class: fn(&u8) -> bool| body.as_bytes().iter().any(is_of_class);
    let is_uuid = table::is_uuid(body.as_bytes());

    // Nothing may take this for a real token.
    let (start, alphabet) = if token.is_none() && !has(|byte| !byte.is_ascii_digit()) {
        ("", "123456789")
    } else if is_uuid || (token.is_none() && !has(|byte| !byte.is_ascii_hexdigit())) {
        ("", "0123456789abcdef")
    } else if !has(u8::is_ascii_digit) {
        ("stricttest", "abcdefghijklmnopqrstuvwxyz")
    } else {
        // These digits are also those of base32.
        ("stricttest2", "abcdefghijklmnopqrstuvwxyz234567")
    };
    let mut text = start.to_owned();
    if !start.is_empty() && has(u8::is_ascii_uppercase) {
        text.push('X');
    }
    let seed = BuildHasherDefault::<DefaultHasher>::new().hash_one(name);
    let mut random = fastrand::Rng::with_seed(seed);
    while text.len() < body.len() {
        text.extend(random.choice(alphabet.bytes()).map(char::from));
    }
    text.truncate(body.len());

    if is_uuid {
        // Version 4, of the usual variant.
        for (at, part) in [(8, "-"), (13, "-4"), (18, "-8"), (23, "-")] {
            text.replace_range(at..at + part.len(), part);
        }
    } else if body.len() < padded.len() && text.pop().is_some() {
        // Before its padding, base64 must end in bits that are zero.
        text.push('A');
    }
    if !has(u8::is_ascii_lowercase) {
        text.make_ascii_uppercase();
    }
    format!("{prefix}{text}{}", &padded[body.len()..])
}
