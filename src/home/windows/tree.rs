//! One attempt to remove a tree. A mounted volume is a kind of link here, and the standard library follows none.

use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

pub fn try_removal(top: &Path) -> Result<(), (PathBuf, io::Error)> {
    let removed = match fs::symlink_metadata(top) {
        Ok(found) if found.is_file() => fs::remove_file(top),
        _ => fs::remove_dir_all(top),
    };
    match removed {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            make_writable(top);
            Err((top.to_owned(), cause))
        }
        _ => Ok(()),
    }
}

/// For the next attempt: git's objects are read-only, and not every file system lets such a file be removed.
fn make_writable(top: &Path) {
    let entries = WalkDir::new(top).follow_root_links(false);
    for entry in entries.into_iter().flatten() {
        let Ok(found) = fs::symlink_metadata(entry.path()) else {
            continue;
        };
        let mut permissions = found.permissions();
        if permissions.readonly() && !found.is_symlink() {
            #[expect(
                clippy::permissions_set_readonly_false,
                reason = "on Windows this only clears an attribute"
            )]
            permissions.set_readonly(false);
            let _ = fs::set_permissions(entry.path(), permissions);
        }
    }
}
