//! Makes a run's copies, in trees that mirror the project.
//!
//! Large files have a tree of their own, which passes from run to run as the project's spares. A spare is used only if
//! its bytes are the file's. Times would be quicker to compare, but a clock's step, a write through a memory map and a
//! program that sets them back can each hide a change, and then the only copy would be a wrong one.

use std::collections::HashSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::{DirEntry, WalkDir};

use super::budget::{self, Exposed};
use super::changes::Gap;
use super::files::{NotedFile, OldContent};
use crate::facts::env_files::is_env_file;
use crate::launch::kept_copies::move_to;
use crate::launch::likeness::is_like_copy;
use crate::launch::{KeptCopies, parallel};

pub const FILES: &str = "files";
pub const LARGE_FILES: &str = "large-files";
/// What env files link to, by the path of the link.
const LINKED: &str = "linked";
/// Keys and tokens are smaller than this, so none stays behind as a spare.
pub const LARGEST_SMALL_FILE: u64 = 64 << 10;
/// While this file is there, the run is alive, or was killed and has not been judged.
pub const RECORD: &str = "unfinished.json";
/// While this file is there, the command has not started, and a copy may be half made or out of date.
const STILL_COPYING: &str = "still-copying";

pub fn copy(
    exposed: Vec<Exposed>,
    project: &Path,
    copies: &mut KeptCopies,
    gaps: &mut Vec<Gap>,
) -> Vec<NotedFile> {
    let folder = copies.create();
    let mut spares = Vec::new();
    if let Ok(folder) = &folder {
        let _ = fs::write(folder.join(STILL_COPYING), "");
        copies.take_spares(&folder.join(LARGE_FILES));
        spares = files_in(&folder.join(LARGE_FILES));
    }
    let in_spares: u64 = spares.iter().map(|(_, found)| found.len()).sum();
    let free_bytes = fs4::available_space(&copies.existing).map(|free| free + in_spares);
    let (chosen, mut left_out) = budget::spend(exposed, free_bytes.unwrap_or(u64::MAX));

    let mut noted = Vec::new();
    let outcomes = match folder {
        Ok(folder) => copy_into(&folder, &chosen, project, spares),
        Err(error) => vec![Err(error.to_string()); chosen.len()],
    };
    for (file, outcome) in chosen.into_iter().zip(outcomes) {
        match outcome {
            Ok(source) => noted.push(NotedFile::new(file.path, &file.found, source)),
            Err(reason) => left_out.push((file, reason)),
        }
    }
    for (Exposed { path, found, .. }, reason) in left_out {
        noted.push(NotedFile::new(path.clone(), &found, OldContent::Nowhere));
        gaps.push((path, reason));
    }
    noted
}

fn copy_into(
    folder: &Path,
    files: &[Exposed],
    project: &Path,
    spares: Vec<(PathBuf, Metadata)>,
) -> Vec<Result<OldContent, String>> {
    let copy_of = |file: &Exposed| {
        let path = file.link.as_ref().unwrap_or(&file.path);
        let relative = path.strip_prefix(project).unwrap_or(path);
        folder.join(tree_of(file)).join(relative)
    };
    if !spares.is_empty() {
        let wanted: HashSet<_> = files.iter().map(copy_of).collect();
        for (spare, _) in spares.iter().filter(|(spare, _)| !wanted.contains(spare)) {
            let _ = fs::remove_file(spare);
        }
        // A file may have taken the name of a folder.
        remove_empty_folders_in(&folder.join(LARGE_FILES));
    }
    let outcomes = parallel::map(files, |file| {
        let copy = copy_of(file);
        let copied = match tree_of(file) {
            LARGE_FILES => renew(file, &copy).map(|()| OldContent::Spare(copy)),
            _ => copy_one(file, &copy).map(|()| OldContent::Copy(copy)),
        };
        copied.map_err(|error| error.to_string())
    });
    match fs::remove_file(folder.join(STILL_COPYING)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            vec![Err(error.to_string()); files.len()]
        }
        _ => outcomes,
    }
}

fn tree_of(file: &Exposed) -> &'static str {
    if file.link.is_some() {
        LINKED
    } else if file.found.len() > LARGEST_SMALL_FILE && !is_env_file(&file.path) {
        LARGE_FILES
    } else {
        FILES
    }
}

fn renew(file: &Exposed, spare: &Path) -> io::Result<()> {
    if is_like_copy(&file.path, spare) {
        return Ok(());
    }
    let _ = fs::remove_file(spare);
    copy_one(file, spare)
}

fn copy_one(file: &Exposed, copy: &Path) -> io::Result<()> {
    fs::create_dir_all(copy.parent().unwrap_or(copy))?;
    let copied = match file.found.is_symlink() {
        true => copy_link(&file.path, copy),
        // This clones where the file system can.
        false => fs::copy(&file.path, copy).map(drop),
    };
    // Half a copy must not pass for a whole one.
    copied.inspect_err(|_| _ = fs::remove_file(copy))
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

/// The files of which a killed run had copies. The copied trees are the list.
pub fn noted_by_killed_run(folder: &Path, project: &Path) -> Vec<NotedFile> {
    let never_started = folder.join(STILL_COPYING).exists();
    let mut noted = Vec::new();
    for name in [FILES, LARGE_FILES, LINKED] {
        let tree = folder.join(name);
        if never_started {
            let _ = fs::remove_dir_all(&tree);
            continue;
        }
        for (copy, found) in files_in(&tree) {
            let file = project.join(copy.strip_prefix(&tree).unwrap_or(&copy));
            let (file, source) = match name {
                LARGE_FILES => (file, OldContent::Spare(copy)),
                LINKED => (
                    dunce::canonicalize(&file).unwrap_or(file),
                    OldContent::Copy(copy),
                ),
                _ => (file, OldContent::Copy(copy)),
            };
            noted.push(NotedFile::new(file, &found, source));
        }
    }
    let _ = fs::remove_file(folder.join(STILL_COPYING));
    noted
}

/// Once the copies of unchanged small files are gone. The spares of `changed` files become kept copies, and the
/// others go to the next run.
pub fn put_away(changed: &[&NotedFile], copies: &KeptCopies) {
    let Some(folder) = copies.path() else {
        return;
    };
    let large_files = folder.join(LARGE_FILES);
    let mut holds_only_spares = true;
    for file in changed {
        if let OldContent::Spare(spare) = &file.source {
            let relative = spare.strip_prefix(&large_files).unwrap_or(spare);
            holds_only_spares &= move_to(spare, &folder.join(FILES).join(relative)).is_ok();
        }
    }
    for tree in [FILES, LARGE_FILES, LINKED] {
        remove_empty_folders_in(&folder.join(tree));
    }
    if holds_only_spares {
        copies.leave_as_spares(&large_files);
    }
    // With the run's folder, if that is empty now.
    copies.discard(&folder.join(STILL_COPYING));
}

/// With symlinks, which are not followed.
pub fn files_in(tree: &Path) -> Vec<(PathBuf, Metadata)> {
    let entries = WalkDir::new(tree).into_iter().flatten();
    let files = entries.filter(|entry| !entry.file_type().is_dir());
    let with_metadata = |file: PathBuf| file.symlink_metadata().ok().map(|found| (file, found));
    files
        .map(DirEntry::into_path)
        .filter_map(with_metadata)
        .collect()
}

/// The tree itself too.
fn remove_empty_folders_in(tree: &Path) {
    let entries = WalkDir::new(tree).contents_first(true).into_iter();
    for folder in entries.flatten().filter(|it| it.file_type().is_dir()) {
        let _ = fs::remove_dir(folder.path());
    }
}
