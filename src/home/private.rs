//! Folders in the temporary directory that only this user can enter.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::base::error::{At, Result};
use crate::base::throwaway::users_folder_in;

pub const CHOOSE_ANOTHER: &str =
    "Set TMPDIR (TEMP on Windows) to a folder that exists and that you can write to.";

/// On Windows each user has a temporary directory of their own.
pub fn create(path: &Path) -> io::Result<()> {
    let builder = &mut fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
    builder.create(path)
}

/// Makes the user's folder in a temporary directory, and returns that directory with its links resolved.
pub fn prepare(asked_for: &Path) -> Result<PathBuf> {
    let resolved =
        resolve(asked_for).at_with("use the temporary directory", asked_for, CHOOSE_ANOTHER)?;
    ensure(users_folder_in(&resolved)).map(|_| resolved)
}

/// The one folder that outlasts its process: the guard keeps tools' caches there between runs.
#[cfg(target_os = "linux")]
pub fn persistent_cache_dir(temporary_directory: &Path) -> Result<PathBuf> {
    ensure(crate::base::throwaway::persistent_cache_path(
        temporary_directory,
    ))
}

/// Creates the folder, or checks that the one there is this user's.
fn ensure(folder: PathBuf) -> Result<PathBuf> {
    let usable = match create(&folder) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => check_owner(&folder),
        created => created,
    };
    usable.at_with("create", &folder, CHOOSE_ANOTHER)?;
    Ok(folder)
}

/// The name is predictable, so another user could have got there first.
fn check_owner(path: &Path) -> io::Result<()> {
    let found = fs::symlink_metadata(path)?;
    let is_own = found.is_dir();
    #[cfg(unix)]
    let is_own =
        is_own && std::os::unix::fs::MetadataExt::uid(&found) == nix::unistd::geteuid().as_raw();
    if !is_own {
        return Err(io::Error::other("it exists and is not a folder of yours"));
    }
    Ok(())
}

fn resolve(temporary_directory: &Path) -> io::Result<PathBuf> {
    let resolved = dunce::canonicalize(temporary_directory)?;
    // GIT_CEILING_DIRECTORIES is a list, and cannot hold its own separator.
    let separator = if cfg!(windows) { ';' } else { ':' };
    let is_checkout = |folder: &Path| folder.join(".git").exists();
    let fault = match resolved.to_str() {
        None => "its name is not UTF-8, so Node cannot reach it",
        Some(name) if name.contains(separator) && resolved.ancestors().any(is_checkout) => {
            "it is inside a git repository, and its name is one that git cannot be told to stop at"
        }
        Some(_) => return Ok(resolved),
    };
    Err(io::Error::other(fault))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_folder_of_another_user_is_refused() {
        let own = tempfile::tempdir().unwrap();
        assert!(check_owner(own.path()).is_ok());
        // Only root can give a folder away, and for anyone else `/` is another user's.
        let foreign = match std::os::unix::fs::chown(own.path(), Some(12345), None) {
            Ok(()) => own.path(),
            Err(_) => Path::new("/"),
        };
        assert!(check_owner(foreign).is_err());
    }
}
