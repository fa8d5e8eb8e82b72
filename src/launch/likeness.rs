//! Whether a copy is still like its file. Only the bytes tell: a file's times can miss a write.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

const CHUNK: u64 = 64 << 10;

/// Compares the content and the permissions, or the targets of two symlinks. What cannot be read counts as different.
pub fn is_like_copy(file: &Path, copy: &Path) -> bool {
    compare(file, copy).unwrap_or(false)
}

fn compare(file: &Path, copy: &Path) -> io::Result<bool> {
    let (now, kept) = (file.symlink_metadata()?, copy.symlink_metadata()?);
    if now.is_symlink() {
        let target = fs::read_link(file)?;
        return Ok(match kept.is_symlink() {
            true => fs::read_link(copy)? == target,
            // There the copy of a link is a file that holds its target.
            false => cfg!(windows) && fs::read(copy)? == target.as_os_str().as_encoded_bytes(),
        });
    }
    let is_alike = now.is_file()
        && kept.is_file()
        && now.len() == kept.len()
        && now.permissions() == kept.permissions();
    Ok(is_alike && have_same_bytes(File::open(file)?, File::open(copy)?, now.len())?)
}

fn have_same_bytes(mut one: File, mut other: File, length: u64) -> io::Result<bool> {
    let (mut of_one, mut of_other) = (Vec::new(), Vec::new());
    for start in (0..length).step_by(CHUNK as usize) {
        let size = CHUNK.min(length - start) as usize;
        of_one.resize(size, 0);
        of_other.resize(size, 0);
        one.read_exact(&mut of_one)?;
        other.read_exact(&mut of_other)?;
        if of_one != of_other {
            return Ok(false);
        }
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_different_byte_is_found_wherever_it_lies() {
        let folder = tempfile::tempdir().unwrap();
        let (file, copy) = (folder.path().join("file"), folder.path().join("copy"));
        let chunk = CHUNK as usize;
        let content = vec![7; 2 * chunk + 1];
        fs::write(&copy, &content).unwrap();
        assert!(!is_like_copy(&file, &copy));
        fs::write(&file, &content).unwrap();
        assert!(is_like_copy(&file, &copy));
        for place in [0, chunk - 1, chunk, 2 * chunk] {
            let mut changed = content.clone();
            changed[place] = 8;
            fs::write(&file, changed).unwrap();
            assert!(!is_like_copy(&file, &copy), "{place}");
        }
        fs::write(&file, &content[1..]).unwrap();
        assert!(!is_like_copy(&file, &copy));
    }
}
