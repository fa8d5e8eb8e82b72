//! How the folders that stricttest makes are named, so that any process can recognise one.
//!
//! They lie at `<tmp>/stricttest-<uid>/abc/h123`: the user's folder, the folder of one process, and a name that starts
//! with the first letter of its kind. The names are short because the path of a socket in a home has about 100 bytes.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::paths::file_name;

/// Starts the name of a home that belongs to no process: one that is kept, or the one inside the sandbox.
pub const LOOSE_HOME_PREFIX: &str = "stricttest-home-";
/// How many characters tell apart the folders of processes, and the folders in one of them.
pub const ID_LENGTH: usize = 3;
/// The guard's temporary directory lies right in the user's folder where it can, under a name of this length.
pub const GUARD_NAME_LENGTH: usize = 6;

#[cfg(unix)]
static USERS_FOLDER: LazyLock<String> =
    LazyLock::new(|| format!("stricttest-{}", nix::unistd::geteuid()));
/// Each user has a temporary directory of their own.
#[cfg(windows)]
static USERS_FOLDER: LazyLock<String> = LazyLock::new(|| "stricttest-0".into());
/// The guard's temporary directory is private, and has the long name in its path already.
const USERS_FOLDER_UNDER_GUARD: &str = "_s";

/// The folder in a temporary directory that holds everything of this user.
pub fn users_folder_in(temporary_directory: &Path) -> PathBuf {
    if is_guards_temporary_directory(temporary_directory) {
        temporary_directory.join(USERS_FOLDER_UNDER_GUARD)
    } else {
        temporary_directory.join(&*USERS_FOLDER)
    }
}

/// Beside the user's folder, for what lasts from one guarded run to the next.
pub fn persistent_cache_path(temporary_directory: &Path) -> PathBuf {
    temporary_directory.join(format!(".{}", *USERS_FOLDER))
}

/// Whether the user has asked for homes to stay on the disk.
pub fn keeps_homes(env: &super::env::Snapshot) -> bool {
    env.get("STRICTTEST_KEEP_HOME")
        .is_some_and(|keep| keep == "1")
}

/// Whether a path lies in a folder that stricttest made, in this process or another. What a suite makes in the
/// guard's temporary directory is the suite's own, as it would be in any other.
pub fn is_throwaway(path: &Path) -> bool {
    for folder in path.ancestors() {
        if is_guards_temporary_directory(folder) {
            return false;
        }
        if is_users_folder(folder) || file_name(folder).starts_with(LOOSE_HOME_PREFIX) {
            return true;
        }
    }
    false
}

/// Whether `Folder::create` would give a folder of that kind this path.
pub fn is_of_kind(folder: &Path, kind: &str) -> bool {
    let name = file_name(folder);
    name.len() == 1 + ID_LENGTH
        && name.starts_with(&kind[..1])
        && folder.ancestors().nth(2).is_some_and(is_users_folder)
}

fn is_users_folder(folder: &Path) -> bool {
    let name = file_name(folder);
    if name == USERS_FOLDER_UNDER_GUARD {
        folder.parent().is_some_and(is_guards_temporary_directory)
    } else {
        name == *USERS_FOLDER
    }
}

fn is_guards_temporary_directory(folder: &Path) -> bool {
    let is_named = file_name(folder).len() == GUARD_NAME_LENGTH;
    (is_named && folder.parent().is_some_and(is_users_folder)) || is_of_kind(folder, "guard")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(text: &str) -> PathBuf {
        text.replace("USER", &USERS_FOLDER).into()
    }

    #[test]
    fn only_our_own_folders_are_throwaways() {
        for (text, expected) in [
            ("/tmp/USER/abc/h123", true),
            ("/tmp/USER/abc/h123/.config/g123", true),
            ("/tmp/stricttest-home-abch123/.config", true),
            ("/tmp/USER/abc/g123/_s/def/h456", true),
            ("/tmp/USER/abc/g123/own/USER/def/h456", true),
            ("/tmp/USER/abc/g123/stricttest-home-defh456", true),
            ("/tmp/USER/a1b2c3/_s/def/h456", true),
            ("/tmp/USER/a1b2c3/own/home", false),
            ("/tmp/USER/abc/g123", false),
            ("/tmp/USER/abc/g123/own/home", false),
            ("/tmp/USER/abc/g123/own/_s/def/h456", false),
            ("/tmp/_s/def/h456", false),
            ("/tmp/USERs/abc/h123", false),
            ("/home/me", false),
            ("", false),
        ] {
            assert_eq!(is_throwaway(&path(text)), expected, "{text}");
        }
    }

    #[test]
    fn the_users_folder_has_a_short_name_under_the_guard_only() {
        for (temporary_directory, expected) in [
            ("/tmp", "/tmp/USER"),
            ("/tmp/USER/a1b2c3", "/tmp/USER/a1b2c3/_s"),
            ("/tmp/abc/g123", "/tmp/abc/g123/USER"),
            ("/tmp/USER/abc/h123", "/tmp/USER/abc/h123/USER"),
            ("/tmp/USER/abc/g123", "/tmp/USER/abc/g123/_s"),
        ] {
            assert_eq!(users_folder_in(&path(temporary_directory)), path(expected));
        }
    }
}
