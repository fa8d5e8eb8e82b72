//! Copies trees with their modes, times and links, on all cores.

use std::collections::HashMap;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use walkdir::WalkDir;

use crate::base::error::{At, Error, Result, notice};
use crate::launch::signals;

const QUIET_FOR: Duration = Duration::from_millis(400);
const REDRAW_EVERY: Duration = Duration::from_millis(100);
const MOST_THREADS: usize = 8;

/// Enough to tell that a copy has been written to, since it starts with the old time of its original.
#[derive(PartialEq)]
pub struct Stamp(u64, u32, i64, i64);

impl Stamp {
    pub fn of(found: &Metadata) -> Self {
        Self(
            found.size(),
            found.mode(),
            found.mtime(),
            found.mtime_nsec(),
        )
    }
}

pub struct Copier {
    /// Each copied file and link, by its real path.
    pub stamps: HashMap<PathBuf, Stamp>,
    next_redraw: Option<Instant>,
    has_drawn: bool,
}

impl Copier {
    pub fn new() -> Self {
        Self {
            stamps: HashMap::new(),
            next_redraw: io::stderr()
                .is_terminal()
                .then(|| Instant::now() + QUIET_FOR),
            has_drawn: false,
        }
    }

    /// `leave_empty` is asked about each folder. Sockets, pipes and devices are left out.
    pub fn copy(
        &mut self,
        real: &Path,
        copy: &Path,
        mut leave_empty: impl FnMut(&Path) -> bool,
    ) -> Result<()> {
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        let mut walk = WalkDir::new(real).into_iter();
        while let Some(entry) = walk.next() {
            self.report(&format!("reading {}", real.display()))?;
            let place = entry
                .as_ref()
                .err()
                .and_then(|error| error.path())
                .unwrap_or(real)
                .to_owned();
            let Some(entry) = if_readable(entry.map_err(io::Error::from), &place)? else {
                continue;
            };
            let (from, kind) = (entry.path(), entry.file_type());
            let to = if entry.depth() == 0 {
                copy.to_owned()
            } else {
                copy.join(entry.relative_path())
            };
            if kind.is_dir() {
                fs::create_dir_all(&to).at("copy", from)?;
                folders.extend(
                    if_readable(fs::metadata(from), from)?.map(|found| (to, found.permissions())),
                );
                if leave_empty(from) {
                    walk.skip_current_dir();
                }
            } else if kind.is_file() || kind.is_symlink() {
                files.push((from.to_owned(), to, kind.is_symlink()));
            }
        }
        self.copy_files(&files)?;
        // Last, because a folder may be read-only.
        let restore = |(folder, permissions): (PathBuf, Permissions)| {
            fs::set_permissions(&folder, permissions).at("set the mode of", &folder)
        };
        folders.into_iter().rev().try_for_each(restore)
    }

    fn copy_files(&mut self, files: &[(PathBuf, PathBuf, bool)]) -> Result<()> {
        let next = AtomicUsize::new(0);
        let work = |report: &mut dyn FnMut(usize) -> Result<()>| {
            let mut stamps = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some((from, to, is_link)) = files.get(index) else {
                    return Ok(stamps);
                };
                let copied = report(index).and_then(|()| {
                    if *is_link {
                        copy_link(from, to)
                    } else {
                        copy_file(from, to)
                    }
                });
                // Sends the other threads home.
                let copied = copied.inspect_err(|_| next.store(files.len(), Ordering::Relaxed))?;
                stamps.extend(copied.map(|stamp| (from.clone(), stamp)));
            }
        };
        let helpers = thread::available_parallelism()
            .map_or(1, usize::from)
            .min(MOST_THREADS)
            .min(files.len() / 32 + 1)
            - 1;
        let batches: Vec<Result<Vec<_>>> = thread::scope(|scope| {
            let threads: Vec<_> = (0..helpers)
                .map(|_| scope.spawn(|| work(&mut |_| Ok(()))))
                .collect();
            let own = work(&mut |index| {
                self.report(&format!("copying, {index} of {} files", files.len()))
            });
            threads
                .into_iter()
                .map(|thread| {
                    thread
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .chain([own])
                .collect()
        });
        batches
            .into_iter()
            .try_for_each(|batch| batch.map(|stamps| self.stamps.extend(stamps)))
    }

    /// Shows progress on a terminal, and stops at Ctrl-C.
    fn report(&mut self, progress: &str) -> Result<()> {
        if signals::received().is_some() {
            return Err(Error::Unsupported(
                "Interrupted before the command started.".into(),
            ));
        }
        if self.next_redraw.is_some_and(|due| Instant::now() >= due) {
            let _ = write!(io::stderr(), "\r\x1b[Kstricttest: {progress:.66}");
            (self.next_redraw, self.has_drawn) = (Some(Instant::now() + REDRAW_EVERY), true);
        }
        Ok(())
    }

    pub fn clear_progress(&mut self) {
        if std::mem::take(&mut self.has_drawn) {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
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

fn copy_link(from: &Path, to: &Path) -> Result<Option<Stamp>> {
    let Some(target) = if_readable(fs::read_link(from), from)? else {
        return Ok(None);
    };
    symlink(target, to)
        .and_then(|()| fs::symlink_metadata(to))
        .map(|made| Some(Stamp::of(&made)))
        .at("copy", from)
}

fn copy_file(from: &Path, to: &Path) -> Result<Option<Stamp>> {
    let Some(mut source) = if_readable(File::open(from), from)? else {
        return Ok(None);
    };
    File::create_new(to)
        .and_then(|mut target| fill(&mut source, &mut target))
        .map(Some)
        .at("copy", from)
}

/// Git and make trust modification times, so those are kept.
pub fn fill(source: &mut File, target: &mut File) -> io::Result<Stamp> {
    let original = source.metadata()?;
    io::copy(source, target)?;
    target.set_permissions(original.permissions())?;
    target.set_modified(original.modified()?)?;
    Ok(Stamp::of(&target.metadata()?))
}
