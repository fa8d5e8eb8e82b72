//! The `files` option.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::error::{At, Fault, Result};
use crate::base::paths;

/// Checks every path before it writes any.
pub fn write_files(home: &Path, files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
    let mut checked = Vec::new();
    for (name, content) in files {
        checked.push((target_of(home, name)?, content));
    }
    for (path, content) in checked {
        fs::create_dir_all(path.parent().unwrap_or(home)).at("write", &path)?;
        fs::write(&path, content).at("write", &path)?;
    }
    Ok(())
}

fn target_of(home: &Path, name: &Path) -> Result<PathBuf> {
    // The test may have made a link since the home was created.
    let path = paths::resolve(&home.join(name))?;
    let fault = if !path.starts_with(home) {
        Fault::LeavesHome
    } else if path.is_dir() {
        Fault::IsFolder
    } else if path.ancestors().skip(1).any(Path::is_file) {
        Fault::BelowFile
    } else {
        return Ok(path);
    };
    Err(fault.of(format!("options.files[{name:?}]")))
}
