//! Lists a tree.

use std::path::{MAIN_SEPARATOR, Path};
use std::{fs, io};

use walkdir::WalkDir;

use crate::base::error::{At, Result};

/// Every file, folder and link below `folder`: relative, with `/` between names, sorted.
pub fn entries_under(folder: &Path) -> Result<Vec<String>> {
    if !fs::metadata(folder).at("list", folder)?.is_dir() {
        return Err(io::Error::from(io::ErrorKind::NotADirectory)).at("list", folder);
    }
    let mut entries = Vec::new();
    for entry in WalkDir::new(folder).min_depth(1) {
        let place = entry
            .as_ref()
            .err()
            .and_then(|error| error.path())
            .map(Path::to_owned);
        let entry = entry.at("list", place.as_deref().unwrap_or(folder))?;
        entries.push(
            entry
                .relative_path()
                .to_string_lossy()
                .replace(MAIN_SEPARATOR, "/"),
        );
    }
    entries.sort_unstable();
    Ok(entries)
}
