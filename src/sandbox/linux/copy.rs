//! Copies trees with their modes, times, links and holes, on all cores.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::unistd::{Whence, lseek};
use walkdir::WalkDir;

use crate::base::error::{At, Result, SandboxError, notice};
use crate::base::identity::FileVersion;
use crate::base::paths::{moved, take_apart};
use crate::launch::{parallel, signals};

/// An entry as it was when it was copied.
#[derive(Clone, Copy, PartialEq)]
pub enum Copied {
    Folder,
    /// Or a link.
    File {
        real: FileVersion,
        copy: FileVersion,
    },
}

/// Returns the entries by their real paths. `leave_empty` is asked about each folder. Sockets, pipes and devices are
/// left out.
pub fn copy_tree(
    real: &Path,
    copy: &Path,
    mut leave_empty: impl FnMut(&Path) -> bool,
) -> Result<Vec<(PathBuf, Copied)>> {
    fs::create_dir_all(copy.parent().unwrap_or(copy)).at("copy", real)?;
    let copy_of = |path: &Path| moved(path, real, copy).unwrap_or(copy.to_owned());
    let (mut copied, mut modes, mut files) = (Vec::new(), Vec::new(), Vec::new());
    let mut walk = WalkDir::new(real).follow_root_links(false).into_iter();
    while let Some(entry) = walk.next() {
        stop_if_interrupted()?;
        let (path, kind) = match entry.map_err(take_apart) {
            Ok(entry) => (entry.path().to_owned(), entry.file_type()),
            Err((path, cause)) => {
                if_readable::<()>(Err(cause), &path)?;
                continue;
            }
        };
        if kind.is_dir() {
            fs::create_dir_all(copy_of(&path)).at("copy", &path)?;
            if let Some(found) = if_readable(fs::metadata(&path), &path)? {
                modes.push((copy_of(&path), found.permissions()));
            }
            if leave_empty(&path) {
                walk.skip_current_dir();
            }
            copied.push((path, Copied::Folder));
        } else if kind.is_file() || kind.is_symlink() {
            files.push(path);
        }
    }
    let outcomes = parallel::map(&files, |path| copy_file(path, &copy_of(path)));
    for (path, outcome) in files.into_iter().zip(outcomes) {
        copied.extend(outcome?.map(|file| (path, file)));
    }
    // Last, because a folder may be read-only.
    for (folder, permissions) in modes.into_iter().rev() {
        fs::set_permissions(&folder, permissions).at("set the mode of", &folder)?;
    }
    Ok(copied)
}

fn stop_if_interrupted() -> Result<()> {
    match signals::received() {
        Some(_) => Err(SandboxError::Interrupted.into()),
        None => Ok(()),
    }
}

/// Or a link.
fn copy_file(path: &Path, to: &Path) -> Result<Option<Copied>> {
    stop_if_interrupted()?;
    let real = if let Ok(target) = fs::read_link(path) {
        symlink(target, to).and_then(|()| path.symlink_metadata())
    } else if let Some(source) = if_readable(File::open(path), path)? {
        File::create_new(to).and_then(|target| fill(&source, &target))
    } else {
        return Ok(None);
    };
    Ok(Some(Copied::File {
        real: FileVersion::of(&real.at("copy", path)?),
        copy: FileVersion::of(&to.symlink_metadata().at("copy", path)?),
    }))
}

/// Git and make trust modification times, so those are kept. Returns what the source was before.
pub fn fill(mut source: &File, mut target: &File) -> io::Result<fs::Metadata> {
    let original = source.metadata()?;
    let has_holes = original.blocks() * 512 < original.len();
    if has_holes {
        copy_around_holes(source, target)?;
        target.set_len(original.len())?;
    } else {
        io::copy(&mut source, &mut target)?;
    }
    target.set_permissions(original.permissions())?;
    target.set_modified(original.modified()?)?;
    Ok(original)
}

fn copy_around_holes(mut source: &File, mut target: &File) -> io::Result<()> {
    let mut end = 0;
    loop {
        let start = match lseek(source, end, Whence::SeekData) {
            Err(Errno::ENXIO) => return Ok(()),
            start => start?,
        };
        end = lseek(source, start, Whence::SeekHole)?;
        source.seek(SeekFrom::Start(start as u64))?;
        target.seek(SeekFrom::Start(start as u64))?;
        io::copy(&mut source.take((end - start) as u64), &mut target)?;
    }
}

/// What has just vanished, or what this user cannot read, is not there for the tests either.
fn if_readable<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            notice(format_args!(
                "{} is left out of the copy: you may not read it.",
                path.display()
            ));
            Ok(None)
        }
        result => result.map(Some).at("copy", path),
    }
}
