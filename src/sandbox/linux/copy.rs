//! Copies trees with their modes, times, links and holes, on all cores.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use nix::errno::Errno;
use nix::unistd::{Whence, lseek};
use walkdir::WalkDir;

use super::progress::Progress;
use crate::base::error::{At, Result, notice};
use crate::base::identity::FileVersion;
use crate::base::lock;
use crate::base::paths::take_apart;

const MOST_THREADS: usize = 8;
const FILES_WORTH_A_THREAD: usize = 32;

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

struct Task {
    from: PathBuf,
    to: PathBuf,
    is_link: bool,
}

#[derive(Default)]
pub struct Copier {
    /// By real path.
    pub copied: BTreeMap<PathBuf, Copied>,
    progress: Mutex<Progress>,
}

impl Copier {
    /// `leave_empty` is asked about each folder. Sockets, pipes and devices are left out.
    pub fn copy(
        &mut self,
        real: &Path,
        copy: &Path,
        leave_empty: impl FnMut(&Path) -> bool,
    ) -> Result<()> {
        let result = self.copy_tree(real, copy, leave_empty);
        lock(&self.progress).clear();
        result
    }

    fn copy_tree(
        &mut self,
        real: &Path,
        copy: &Path,
        mut leave_empty: impl FnMut(&Path) -> bool,
    ) -> Result<()> {
        fs::create_dir_all(copy.parent().unwrap_or(copy)).at("copy", real)?;
        let mut modes = Vec::new();
        let mut tasks = Vec::new();
        let mut walk = WalkDir::new(real).follow_root_links(false).into_iter();
        while let Some(entry) = walk.next() {
            lock(&self.progress).report(format_args!("reading {}", real.display()))?;
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let (path, cause) = take_apart(error);
                    if_readable::<()>(Err(cause), &path)?;
                    continue;
                }
            };
            let from = entry.path().to_owned();
            let mut to = copy.to_owned();
            to.extend(entry.relative_path().iter().filter(|_| entry.depth() > 0));
            let kind = entry.file_type();
            if kind.is_dir() {
                fs::create_dir_all(&to).at("copy", &from)?;
                if let Some(found) = if_readable(fs::metadata(&from), &from)? {
                    modes.push((to, found.permissions()));
                }
                if leave_empty(&from) {
                    walk.skip_current_dir();
                }
                self.copied.insert(from, Copied::Folder);
            } else if kind.is_file() || kind.is_symlink() {
                let is_link = kind.is_symlink();
                tasks.push(Task { from, to, is_link });
            }
        }
        let files = self.copy_files(&tasks)?;
        self.copied.extend(files);
        // Last, because a folder may be read-only.
        for (folder, permissions) in modes.into_iter().rev() {
            fs::set_permissions(&folder, permissions).at("set the mode of", &folder)?;
        }
        Ok(())
    }

    fn copy_files(&self, tasks: &[Task]) -> Result<Vec<(PathBuf, Copied)>> {
        let next = AtomicUsize::new(0);
        let work = || -> Result<Vec<_>> {
            let mut done = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(task) = tasks.get(index) else {
                    return Ok(done);
                };
                let total = tasks.len();
                lock(&self.progress).report(format_args!("copying, {index} of {total} files"))?;
                // A failure sends the other threads home.
                let copied = task
                    .carry_out()
                    .inspect_err(|_| next.store(total, Ordering::Relaxed))?;
                done.extend(copied.map(|copied| (task.from.clone(), copied)));
            }
        };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let helpers = (cores.min(MOST_THREADS) - 1).min(tasks.len() / FILES_WORTH_A_THREAD);
        thread::scope(|scope| {
            let helpers: Vec<_> = (0..helpers)
                .flat_map(|_| thread::Builder::new().spawn_scoped(scope, work))
                .collect();
            let mut done = work()?;
            for helper in helpers {
                match helper.join() {
                    Ok(batch) => done.extend(batch?),
                    Err(panic) => std::panic::resume_unwind(panic),
                }
            }
            Ok(done)
        })
    }
}

impl Task {
    fn carry_out(&self) -> Result<Option<Copied>> {
        let from = &self.from;
        let copied = if self.is_link {
            if_readable(fs::read_link(from), from)?.map(|target| self.copy_link(&target))
        } else {
            if_readable(File::open(from), from)?.map(|source| self.copy_file(&source))
        };
        copied.transpose().at("copy", from)
    }

    fn copy_link(&self, target: &Path) -> io::Result<Copied> {
        symlink(target, &self.to)?;
        Ok(Copied::File {
            real: FileVersion::of(&self.from.symlink_metadata()?),
            copy: FileVersion::of(&self.to.symlink_metadata()?),
        })
    }

    fn copy_file(&self, source: &File) -> io::Result<Copied> {
        let target = File::create_new(&self.to)?;
        Ok(Copied::File {
            real: fill(source, &target)?,
            copy: FileVersion::of(&target.metadata()?),
        })
    }
}

/// Git and make trust modification times, so those are kept. Returns what the source was before.
pub fn fill(mut source: &File, mut target: &File) -> io::Result<FileVersion> {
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
    Ok(FileVersion::of(&original))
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
