//! Decides the calls that name a file.

mod changing;

mod created;
mod developers_work;
mod env_files;
mod reading;
mod shortcuts;
mod system;
mod writable;

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nix::errno::Errno;
use nix::fcntl::OFlag;

use super::calls::operation::FileOperation;
use super::kernel::{Answer, Caller, PathArg};
use super::processes::ProcessTree;
use super::report::Report;
use super::walls::Coverage;
use crate::policy::run::RunPolicy;
use changing::Changing;
use reading::Reading;

pub use created::CreatedFiles;
pub use developers_work::ProjectFiles;
pub use env_files::EnvFiles;
pub use shortcuts::Shortcuts;
pub use system::{HARMLESS_DEVICES, Streams};
pub use writable::Writable;

/// What the decisions about files rest on.
pub struct Files {
    pub policy: Arc<RunPolicy>,
    #[allow(dead_code)]
    pub env_files: EnvFiles,
    pub coverage: Coverage,
    pub writable: Writable,
    /// The machine's temporary folders, in which the run may make entries.
    pub shared_folders: Vec<PathBuf>,
    /// The run's own.
    pub temporary_directory: PathBuf,
    /// That, the run's home and its links to caches.
    pub own_folders: Vec<PathBuf>,
    pub shortcuts: Shortcuts,
    pub streams: Streams,
    pub project: ProjectFiles,
    pub made: Arc<CreatedFiles>,
    pub tree: ProcessTree,
    pub report: Arc<Report>,
}

impl Files {
    pub fn decide(&self, caller: Caller, operation: &FileOperation) -> Result<Answer, Errno> {
        let reading = Reading {
            files: self,
            caller,
        };
        let changing = Changing {
            files: self,
            caller,
        };
        // What has no name on any disk is nobody's to lose.
        let on = |argument: &PathArg, decide: &dyn Fn(&Path) -> Result<Answer, Errno>| match caller
            .resolve(argument)?
        {
            Some(path) => decide(&path),
            None => Ok(Answer::Proceed),
        };
        match operation {
            FileOperation::Open(file, flags) if only_reads(*flags) => {
                let absolute = caller.made_absolute(file);
                if absolute
                    .as_ref()
                    .is_some_and(|it| self.shortcuts.lets_read(&it.path))
                {
                    return Ok(Answer::Proceed);
                }
                let file = absolute.as_ref().unwrap_or(file);
                on(file, &|path| reading.open(file, path, *flags))
            }
            FileOperation::Open(file, flags) => on(file, &|path| {
                if changing.open(path, *flags)? {
                    return Ok(Answer::Proceed);
                }
                reading.open(file, path, *flags)
            }),
            FileOperation::Execute(file) => on(file, &|path| reading.execute(path)),
            FileOperation::Inspect(file) => on(file, &|path| reading.inspect(path)),
            FileOperation::Create(entry) => on(entry, &|path| changing.create(path)),
            FileOperation::Symlink { link, target } => on(link, &|link| {
                self.shortcuts.note_link(link, target);
                changing.create(link)
            }),
            FileOperation::Remove(entry) => on(entry, &|path| changing.remove(path)),
            FileOperation::Alter(file, how) => on(file, &|path| changing.alter(path, *how)),
            FileOperation::Rename {
                from,
                to,
                swaps,
                replaces,
            } => on(from, &|from| {
                on(to, &|to| changing.rename(from, to, *swaps, *replaces))
            }),
            FileOperation::HardLink { from, to } => {
                let from = caller.resolve(from)?;
                on(to, &|to| changing.hard_link(from.as_deref(), to))
            }
        }
    }

    pub fn is_runs_own(&self, path: &Path, found: &Metadata) -> bool {
        self.own_folders
            .iter()
            .any(|folder| path.starts_with(folder))
            || self.made.has(path, found)
    }

    /// Binding a unix socket makes a file, which is noted wherever it lies: that is how its owner is known.
    pub fn bind(&self, caller: Caller, path: &Path) -> Result<Answer, Errno> {
        let changing = Changing {
            files: self,
            caller,
        };
        let answer = changing.create(path).map_err(|errno| match errno {
            Errno::EEXIST => Errno::EADDRINUSE,
            other => other,
        })?;
        if entry_at(path).is_err() {
            self.made.expect(path, caller);
        }
        Ok(answer)
    }
}

fn only_reads(flags: OFlag) -> bool {
    !flags.intersects(OFlag::O_ACCMODE | OFlag::O_TRUNC | OFlag::O_CREAT)
}

fn entry_at(path: &Path) -> Result<Metadata, Errno> {
    fs::symlink_metadata(path).map_err(errno_of)
}

fn errno_of(error: io::Error) -> Errno {
    error.raw_os_error().map_or(Errno::EIO, Errno::from_raw)
}
