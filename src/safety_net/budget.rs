//! Which files get a copy: the most valuable first, until the budget is spent.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MOST_FILES: u64 = 5_000;
const MOST_MEGABYTES: u64 = 256;
const MOST_BYTES: u64 = MOST_MEGABYTES << 20;
const BLOCK: u64 = 4096;

/// A file that git could not restore.
pub struct Exposed {
    pub path: PathBuf,
    pub found: Metadata,
    pub rank: Rank,
    /// For a file outside the project, the env file that links to it.
    pub link: Option<PathBuf>,
}

pub enum Rank {
    EnvFileOrDatabase,
    /// Tracked, and edited or staged.
    Edited,
    Untracked,
    /// With its outermost ignored entry.
    Ignored(Arc<Path>),
}

/// Returns the files that fit, and the others with the reason. `free_bytes` is the room on the disk for the copies.
pub fn spend(mut exposed: Vec<Exposed>, free_bytes: u64) -> (Vec<Exposed>, Vec<(Exposed, String)>) {
    sort_by_value(&mut exposed);
    let (mut files_left, mut bytes_left) = (MOST_FILES, MOST_BYTES);
    // The tests need room on that disk too.
    let mut room_left = free_bytes / 2;
    let (mut chosen, mut left_out) = (Vec::new(), Vec::new());
    for file in exposed {
        let size = file.found.len();
        if files_left == 0 || size > bytes_left {
            let reason = format!("over the budget of {MOST_FILES} files and {MOST_MEGABYTES} MB");
            left_out.push((file, reason));
        } else if size.next_multiple_of(BLOCK) > room_left {
            left_out.push((file, "the disk for the copies is too full".to_owned()));
        } else {
            files_left -= 1;
            bytes_left -= size;
            room_left -= size.next_multiple_of(BLOCK);
            chosen.push(file);
        }
    }
    (chosen, left_out)
}

/// Small ignored entries come before large ones, so that a `.venv` does not crowd out `uploads`.
fn sort_by_value(exposed: &mut [Exposed]) {
    let mut weights = HashMap::<Arc<Path>, u64>::new();
    for file in &*exposed {
        if let Rank::Ignored(entry) = &file.rank {
            let weight = weights.entry(Arc::clone(entry)).or_default();
            *weight = weight.saturating_add(file.found.len().max(MOST_BYTES / MOST_FILES));
        }
    }
    exposed.sort_by_cached_key(|file| {
        let rank = match &file.rank {
            Rank::EnvFileOrDatabase => (0, 0),
            Rank::Edited => (1, 0),
            Rank::Untracked => (2, 0),
            Rank::Ignored(entry) => (3, weights[entry]),
        };
        (rank, file.found.len())
    });
}
