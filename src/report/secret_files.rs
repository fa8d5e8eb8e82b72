//! Whether a place outside the project may hold a secret, so that the report must not offer to open it.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use super::folders::Folders;
use crate::base::secrets::mentions_secret;
use crate::base::words::has_word;
use crate::policy::files;

/// In the path of a program's settings, these words mark a secret. In source code they do not.
#[rustfmt::skip]
const SECRET_WORDS: [&str; 18] = [
    "auth", "cookies", "credential", "credentials", "history", "key", "keys", "login", "logins", "passwd", "password",
    "passwords", "secret", "secrets", "session", "token", "tokens", "wallet",
];
const MOST_ENTRIES_TO_CHECK: usize = 500;
const MOST_BYTES_TO_CHECK: u64 = 256 * 1024;

/// No table knows every program's credentials. A folder that is too large to check may hold one.
pub fn may_hold_secret(place: &Path, folders: &Folders) -> bool {
    let walk = WalkDir::new(place).into_iter();
    let mut entries = walk.filter_entry(|it| it.depth() == 0 || it.file_name() != "node_modules");
    let mut checked = entries.by_ref().take(MOST_ENTRIES_TO_CHECK).flatten();
    is_secret_file(place, folders)
        || checked.any(|entry| is_secret_file(entry.path(), folders))
        || entries.next().is_some()
}

fn is_secret_file(path: &Path, folders: &Folders) -> bool {
    if files::has_key_ending(path) || files::is_env_file(path) {
        return true;
    }
    let in_home = folders.below_home(path).unwrap_or(Path::new(""));
    let in_home = in_home.to_string_lossy();
    let is_setting = in_home.starts_with('.') || in_home.contains("/.");
    let is_small_file =
        fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() <= MOST_BYTES_TO_CHECK);
    let has_secret_text =
        || fs::read(path).is_ok_and(|it| mentions_secret(&String::from_utf8_lossy(&it)));
    is_setting && (has_word(&in_home, &SECRET_WORDS) || (is_small_file && has_secret_text()))
}
