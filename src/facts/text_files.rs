//! Reading the small text files of a project and of its tools.

use std::path::Path;
use std::{fs, io};

use crate::base::error::{At, Result};
use crate::base::secrets::mentions_secret;

/// Nothing for what is not a file that this user can read: `.env` may be a Python environment or a named pipe.
pub fn read_text(file: &Path) -> Result<Option<String>> {
    if !file.is_file() {
        return Ok(None);
    }
    let bytes = match fs::read(file) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Ok(None),
        read => read.at("read", file)?,
    };
    Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
}

/// For another tool's settings: that tool, not a floor, is the one to say that they cannot be read.
pub fn text_or_nothing(file: &Path) -> String {
    let text = read_text(file).ok().flatten().unwrap_or_default();
    text.trim_start_matches('\u{feff}').to_owned()
}

/// A file that cannot be read may hold one.
pub fn has_secret_text(file: &Path) -> bool {
    let is_clean = |bytes: Vec<u8>| !mentions_secret(&String::from_utf8_lossy(&bytes));
    file.is_file() && !fs::read(file).is_ok_and(is_clean)
}

/// Jest's and vitest's matchers all end in this way, as `toThrowErrorMatchingInlineSnapshot` does.
pub fn has_inline_snapshots(file: &Path) -> bool {
    // Nobody writes a longer source file, and a longer bundle is not read.
    const LONGEST_SOURCE: u64 = 8 << 20;
    let is_source = |found: fs::Metadata| found.is_file() && found.len() <= LONGEST_SOURCE;
    file.symlink_metadata().is_ok_and(is_source)
        && text_or_nothing(file).contains("InlineSnapshot(")
}
