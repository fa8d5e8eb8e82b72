//! How the folders that stricttest makes are named, so that any process can recognise one.

use std::path::Path;
use std::sync::LazyLock;

/// Starts the name of a home that belongs to no run: one that is kept, or the one inside the sandbox.
pub const LOOSE_HOME_PREFIX: &str = "stricttest-home-";

/// The folder in the temporary directory that holds everything of this user.
pub static PARENT_NAME: LazyLock<String> = LazyLock::new(|| format!("stricttest-{}", user_id()));

/// Whether a path lies in a folder that stricttest made, in this process or another.
pub fn is_throwaway(path: &Path) -> bool {
    path.iter().any(|name| {
        *name == **PARENT_NAME
            || name
                .as_encoded_bytes()
                .starts_with(LOOSE_HOME_PREFIX.as_bytes())
    })
}

#[cfg(unix)]
fn user_id() -> u32 {
    nix::unistd::geteuid().as_raw()
}

/// Each user has a temporary directory of their own.
#[cfg(windows)]
fn user_id() -> u32 {
    0
}

/// Whether `Folder::create` would give a folder of that kind this name.
pub fn is_of_kind(folder: &Path, kind: &str) -> bool {
    super::paths::file_name(folder).starts_with(kind)
}
