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
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let place = error.path().unwrap_or(folder).to_owned();
                return Err(error).at("list", &place);
            }
        };
        let name = entry.relative_path().to_string_lossy();
        entries.push(name.replace(MAIN_SEPARATOR, "/"));
    }
    entries.sort_unstable();
    Ok(entries)
}
