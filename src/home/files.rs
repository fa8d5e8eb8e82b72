//! The `files` option.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::error::{At, Error, Result};
use crate::base::paths;

/// Checks every path before it writes any.
pub fn write_into(home: &Path, files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
    let target = |name: &PathBuf| {
        // The test may have made a link since the home was created.
        let path = paths::resolve(&home.join(name))?;
        let fault = if !path.starts_with(home) {
            "leaves the home through a link"
        } else if path.is_dir() {
            "is a folder in the home"
        } else if path.ancestors().skip(1).any(Path::is_file) {
            "lies below a file in the home"
        } else {
            return Ok(path);
        };
        Err(Error::Argument(format!(
            "options.files[{name:?}] {fault}. Choose another path."
        )))
    };
    let targets = files
        .iter()
        .map(|(name, _)| target(name))
        .collect::<Result<Vec<_>>>()?;
    for (path, (_, content)) in targets.iter().zip(files) {
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(path, content))
            .at("write", path)?;
    }
    Ok(())
}
