//! Copies the files that git could not restore, the most valuable first, until the budget is spent.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use super::changes::Gap;
use super::files::{self, NotedFile, Source};
use crate::launch::KeptCopies;

const MOST_FILES: u64 = 5_000;
const MOST_MEGABYTES: u64 = 256;
const MOST_BYTES: u64 = MOST_MEGABYTES << 20;

pub struct Exposed {
    pub path: PathBuf,
    pub found: Metadata,
    pub rank: Rank,
}

pub enum Rank {
    /// Tracked, and edited or staged.
    Edited,
    Untracked,
    /// With its outermost ignored entry.
    Ignored(Rc<Path>),
}

pub fn copy(
    mut exposed: Vec<Exposed>,
    project: &Path,
    copies: &mut KeptCopies,
    gaps: &mut Vec<Gap>,
) -> Vec<NotedFile> {
    sort_by_value(&mut exposed);
    let (mut files_left, mut bytes_left) = (MOST_FILES, MOST_BYTES);
    // The tests need room on that disk too.
    let mut room_left = copies.free_bytes().map_or(u64::MAX, |free| free / 2);
    let mut keep = |path: &Path, found: &Metadata| {
        let on_disk = found.len().next_multiple_of(4096);
        if files_left == 0 || found.len() > bytes_left {
            return Err(format!(
                "over the budget of {MOST_FILES} files and {MOST_MEGABYTES} MB"
            ));
        }
        if on_disk > room_left {
            return Err("the disk for the copies is too full".to_owned());
        }
        let relative = Path::new(files::FOLDER).join(path.strip_prefix(project).unwrap_or(path));
        let kept = match found.is_symlink() {
            true => copies.keep_with(&relative, |copy| copy_link(path, copy)),
            false => copies.keep(path, &relative),
        };
        let copy = kept.map_err(|error| error.to_string())?;
        files_left -= 1;
        bytes_left -= found.len();
        room_left -= on_disk;
        Ok(copy)
    };
    let mut noted = Vec::new();
    for Exposed { path, found, .. } in exposed {
        let source = keep(&path, &found).map_or_else(
            |reason| {
                let path = path.clone();
                gaps.push(Gap { path, reason });
                Source::Nowhere
            },
            Source::Copy,
        );
        noted.push(NotedFile::new(path, &found, source));
    }
    noted
}

/// Small ignored entries come before large ones, so that a `.venv` does not crowd out `.env` and `uploads`.
fn sort_by_value(exposed: &mut [Exposed]) {
    let mut weights = HashMap::<Rc<Path>, u64>::new();
    for file in &*exposed {
        if let Rank::Ignored(entry) = &file.rank {
            let weight = weights.entry(Rc::clone(entry)).or_default();
            *weight = weight.saturating_add(file.found.len().max(MOST_BYTES / MOST_FILES));
        }
    }
    exposed.sort_by_cached_key(|file| {
        let rank = match &file.rank {
            Rank::Edited => (0, 0),
            Rank::Untracked => (1, 0),
            Rank::Ignored(entry) => (2, weights[entry]),
        };
        (rank, file.found.len())
    });
}

#[cfg(unix)]
fn copy_link(link: &Path, copy: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(fs::read_link(link)?, copy)
}

/// Making a symlink needs a privilege here, so the copy is a file that holds the target, as in git's checkouts.
#[cfg(windows)]
fn copy_link(link: &Path, copy: &Path) -> io::Result<()> {
    fs::write(copy, fs::read_link(link)?.as_os_str().as_encoded_bytes())
}
