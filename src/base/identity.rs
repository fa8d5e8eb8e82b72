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
}

impl FileVersion {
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
pub fn nanoseconds(time: SystemTime) -> i64 {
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
