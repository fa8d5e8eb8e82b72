//! The one folder that outlasts its process: the guard keeps tools' caches there between runs.

use std::path::{Path, PathBuf};

use super::run_folder::ensure_private;
use crate::base::error::Result;
use crate::base::throwaway::persistent_cache_path;

/// Creates it if it is missing.
pub fn persistent_cache_dir(temporary_directory: &Path) -> Result<PathBuf> {
    let path = persistent_cache_path(temporary_directory);
    ensure_private(&path)?;
    Ok(path)
}
