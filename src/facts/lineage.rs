//! What a floor tells the floors inside it, in this process and in its children: where the developer's home and
//! caches are, and which settings it let in. It travels in one variable, and holds paths and hashes, never a secret.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hash, Hasher};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;

use crate::base::env::{Snapshot, fold};
use crate::base::secrets::is_secret;

pub const VARIABLE: &str = "STRICTTEST_FLOOR";

/// Keeps the variable below Windows' limit of 32,767 characters. An inner floor judges a variable without a grant
/// afresh, which matters for a secret, so those always get one.
const MOST_GRANTS: usize = 2048;

/// The variables that say where the developer's things are.
pub fn origin(env: &Snapshot) -> Option<Snapshot> {
    let text = String::from_utf8(part(env, 0)?).ok()?;
    Some(Snapshot::of_block(&text))
}

/// Settings that a floor let in. A grant is for one value: it lapses when the variable changes.
#[derive(Clone, Debug, Default)]
pub struct Grants {
    /// From the options `env` and `preserve`. These always fit.
    given: BTreeSet<u64>,
    /// Left alone, because of `keep` or because the suite set them.
    kept: BTreeSet<u64>,
    is_inside_floor: bool,
}

impl Grants {
    pub fn of(env: &Snapshot) -> Self {
        let hashes = |index| {
            let bytes = part(env, index).unwrap_or_default();
            let (chunks, _) = bytes.as_chunks();
            chunks.iter().copied().map(u64::from_le_bytes).collect()
        };
        Self {
            given: hashes(1),
            kept: hashes(2),
            is_inside_floor: env.get(VARIABLE).is_some(),
        }
    }

    pub fn is_inside_floor(&self) -> bool {
        self.is_inside_floor
    }

    pub fn was_given(&self, name: &str, value: Option<&OsStr>) -> bool {
        !self.given.is_empty() && self.given.contains(&fingerprint(name, value))
    }

    pub fn lets_in(&self, name: &str, value: &OsStr) -> bool {
        if self.given.is_empty() && self.kept.is_empty() {
            return false;
        }
        let hash = fingerprint(name, Some(value));
        self.given.contains(&hash) || self.kept.contains(&hash)
    }

    pub fn give(&mut self, name: &str, value: Option<&OsStr>) {
        self.given.insert(fingerprint(name, value));
    }

    pub fn keep(&mut self, name: &str, value: &OsStr) {
        if self.kept.len() < MOST_GRANTS || is_secret(name, &value.to_string_lossy()) {
            self.kept.insert(fingerprint(name, Some(value)));
        }
    }

    pub fn encode(&self, origin: &Snapshot) -> String {
        let mut entries = String::new();
        for (name, value) in origin.iter() {
            entries.extend([&name.text(), "=", &value.to_string_lossy(), "\0"]);
        }
        let bytes = |hashes: &BTreeSet<u64>| -> Vec<u8> {
            hashes.iter().flat_map(|hash| hash.to_le_bytes()).collect()
        };
        let parts = [entries.into_bytes(), bytes(&self.given), bytes(&self.kept)];
        parts.map(|part| BASE64.encode(part)).join(".")
    }
}

fn part(env: &Snapshot, index: usize) -> Option<Vec<u8>> {
    let text = env.get(VARIABLE)?.to_str()?;
    BASE64.decode(text.split('.').nth(index)?).ok()
}

fn fingerprint(name: &str, value: Option<&OsStr>) -> u64 {
    let mut hasher = DefaultHasher::new();
    // As text, because that is how Node hands a value to a child.
    (fold(name), value.map(OsStr::to_string_lossy)).hash(&mut hasher);
    hasher.finish()
}
