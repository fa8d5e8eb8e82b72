//! Lists a tree.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use crate::base::error::{At, Result};
use crate::base::paths::take_apart;

/// Every file, folder and link below `folder`: relative, with `/` between names, sorted.
pub fn entries_under(folder: &Path) -> Result<Vec<String>> {
    if !fs::metadata(folder).at("list", folder)?.is_dir() {
        return Err(io::Error::from(io::ErrorKind::NotADirectory)).at("list", folder);
    }
    entries_without(folder, |_| false).or_else(|(path, cause)| Err(cause).at("list", &path))
}

/// The same, without the entries that are skipped and all below them.
pub fn entries_without(
    folder: &Path,
    mut is_skipped: impl FnMut(&str) -> bool,
) -> std::result::Result<Vec<String>, (PathBuf, io::Error)> {
    let mut entries = Vec::new();
    let mut walk = WalkDir::new(folder).min_depth(1).into_iter();
    while let Some(entry) = walk.next() {
        let entry = match entry.map_err(take_apart) {
            // A tool may be tidying up meanwhile.
            Err((_, cause)) if cause.kind() == io::ErrorKind::NotFound => continue,
            entry => entry?,
        };
        let name = entry
            .relative_path()
            .to_string_lossy()
            .replace(MAIN_SEPARATOR, "/");
        if !is_skipped(&name) {
            entries.push(name);
        } else if entry.file_type().is_dir() {
            walk.skip_current_dir();
        }
    }
    entries.sort_unstable();
    Ok(entries)
}
