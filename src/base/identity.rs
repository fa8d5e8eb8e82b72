//! Which file a path leads to, and which version of it.

use std::fs::Metadata;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// File systems hand out an inode's number again at once, so its time of birth belongs to it. On Windows that time
/// is all that Rust tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileId {
    device: u64,
    inode: u64,
    born: Option<i64>,
}

/// Changes whenever the file is written or replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileVersion {
    pub id: FileId,
    size: u64,
    modified: Option<i64>,
    /// A program can set the time of modification back, but not this one.
    pub changed: Option<i64>,
}

impl FileId {
    pub fn of(found: &Metadata) -> Self {
        let (device, inode, _) = of_platform(found);
        Self {
            device,
            inode,
            born: found.created().ok().map(nanoseconds),
        }
    }

    pub fn without_birth(self) -> Self {
        Self { born: None, ..self }
    }
}

impl FileVersion {
    /// A new mode, or another hard link, does not count.
    pub fn has_content_of(&self, other: &Self) -> bool {
        (self.id, self.size, self.modified) == (other.id, other.size, other.modified)
    }

    pub fn of(found: &Metadata) -> Self {
        Self {
            id: FileId::of(found),
            size: found.len(),
            modified: found.modified().ok().map(nanoseconds),
            changed: of_platform(found).2,
        }
    }
}

/// Since 1970.
fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_nanos() as i64
}

#[cfg(unix)]
fn of_platform(found: &Metadata) -> (u64, u64, Option<i64>) {
    use std::os::unix::fs::MetadataExt;

    let changed = found
        .ctime()
        .wrapping_mul(1_000_000_000)
        .wrapping_add(found.ctime_nsec());
    (found.dev(), found.ino(), Some(changed))
}

#[cfg(windows)]
fn of_platform(_found: &Metadata) -> (u64, u64, Option<i64>) {
    (0, 0, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_gets_the_inode_of_a_removed_one_is_another() {
        let folder = tempfile::tempdir().unwrap();
        let found = folder.path().metadata().unwrap();
        let id = FileId::of(&found);
        assert_eq!(id.born, found.created().ok().map(nanoseconds));
        assert_ne!(
            id,
            FileId {
                born: Some(1),
                ..id
            }
        );
    }
}
