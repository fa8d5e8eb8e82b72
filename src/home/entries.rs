//! Lists a tree.

use std::path::{MAIN_SEPARATOR, Path};
use std::{fs, io};

use walkdir::WalkDir;

use crate::base::error::{At, Result};
use crate::base::paths::take_apart;

/// Every file, folder and link below `folder`: relative, with `/` between names, sorted.
pub fn entries_under(folder: &Path) -> Result<Vec<String>> {
    // The walk would take a file, or a folder that is missing, for an empty one.
    fs::read_dir(folder).at("list", folder)?;
    entries_without(folder, |_| false)
}

/// The same, without the entries that are skipped and all below them.
pub fn entries_without(
    folder: &Path,
    mut is_skipped: impl FnMut(&str) -> bool,
) -> Result<Vec<String>> {
    let mut entries = Vec::new();
    let mut walk = WalkDir::new(folder).min_depth(1).into_iter();
    while let Some(entry) = walk.next() {
        let entry = match entry.map_err(take_apart) {
            // A tool may be tidying up meanwhile.
            Err((_, cause)) if cause.kind() == io::ErrorKind::NotFound => continue,
            Err((path, cause)) => return Err(cause).at("list", &path),
            Ok(entry) => entry,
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
