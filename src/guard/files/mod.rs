//! The calls that name a file. Each goes the same way: its path is resolved, `policy::files::decide` judges it with
//! the facts of `observed`, and `carry_out` turns the verdict into the answer.

mod created;
mod earlier_runs;
mod env_files;
mod inline_snapshots;
mod observed;
mod rename;
mod serving;
mod shortcuts;

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use nix::errno::Errno;
use nix::fcntl::OFlag;

use super::calls::operation::FileOperation;
use super::kernel::{Answer, Caller, PathArg};
use super::landlock_rules::Coverage;
use super::streams::Streams;
use crate::base::paths::{self, Lookup};
use crate::facts::git::Worktree;
use crate::launch::ProjectFiles;
use crate::launch::processes::ProcessTree;
use crate::policy::files::{Cause, Operation, Verdict, decide, is_env_file};
use crate::policy::run::RunPolicy;
use crate::report::{Blocked, Report};
use observed::Observed;

pub use created::CreatedFiles;
pub use earlier_runs::EarlierRuns;
pub use env_files::EnvFiles;
pub use inline_snapshots::InlineSnapshots;
pub use shortcuts::Shortcuts;

pub struct Files {
    pub policy: Arc<RunPolicy>,
    pub report: Arc<Report>,
    /// `None` without Landlock.
    pub coverage: Option<Coverage>,
    pub worktree: Arc<Worktree>,
    pub created: Arc<CreatedFiles>,
    pub inline_snapshots: InlineSnapshots,
    pub env_files: EnvFiles,
    pub shortcuts: Shortcuts,
    pub streams: Streams,
    pub tree: ProcessTree,
    /// The run's own.
    pub temporary_directory: PathBuf,
    /// A rename holds this for writing, so that no path changes its meaning while another change is judged.
    pub renaming: RwLock<()>,
}

impl Files {
    pub fn answer(&self, caller: Caller, operation: &FileOperation) -> Result<Answer, Errno> {
        match operation {
            FileOperation::Open(file, flags)
                if !flags.intersects(OFlag::O_ACCMODE | OFlag::O_TRUNC | OFlag::O_CREAT) =>
            {
                self.read(caller, file, *flags)
            }
            FileOperation::Open(file, flags) => self.change(caller, file, |path| {
                if flags.contains(OFlag::O_TMPFILE) {
                    self.judge(caller, Operation::CreateUnnamed(path))
                } else if flags.contains(OFlag::O_CREAT | OFlag::O_EXCL) {
                    self.judge(caller, Operation::Create(path))
                } else if flags.intersects(OFlag::O_ACCMODE | OFlag::O_TRUNC)
                    || entry_at(path).is_err()
                {
                    let creates = flags.contains(OFlag::O_CREAT);
                    self.judge(caller, Operation::Write { path, creates })
                } else {
                    self.read(caller, file, *flags)
                }
            }),
            FileOperation::Locate(file) => match caller.resolve(file) {
                Err(Errno::EACCES) => Err(Errno::EACCES),
                _ => Ok(Answer::Proceed),
            },
            FileOperation::Execute(file) => self.execute(caller, file),
            FileOperation::Inspect(file) => with_resolved_path(caller, file, |path| {
                self.judge(caller, Operation::Inspect(path))
            }),
            FileOperation::AskToWrite(file) => with_resolved_path(caller, file, |path| {
                self.judge(caller, Operation::AskToWrite(path))
            }),
            FileOperation::Create(entry) => self.change(caller, entry, |path| {
                self.judge(caller, Operation::Create(path))
            }),
            FileOperation::Symlink { link, target } => self.change(caller, link, |link| {
                self.shortcuts.note_link(link, target);
                self.judge(caller, Operation::Create(link))
            }),
            FileOperation::Remove(entry) => self.change(caller, entry, |path| {
                self.judge(caller, Operation::Remove(path))
            }),
            FileOperation::Alter(file, how) => self.change(caller, file, |path| {
                self.judge(caller, Operation::Alter(path, *how))
            }),
            FileOperation::Rename { from, to, flags } => self.rename(caller, from, to, *flags),
            FileOperation::HardLink { from, to } => self.change(caller, to, |to| {
                // A file of `O_TMPFILE` has no name yet.
                if let Some(from) = caller.resolve(from)? {
                    let verdict = self.with_facts(caller, |facts| {
                        decide(&self.policy, Operation::HardLink(&from), facts)
                    });
                    if verdict == Verdict::Lend {
                        self.created.lend(to);
                    }
                    self.carry_out(caller, Operation::HardLink(&from), verdict)?;
                    self.shortcuts.note_move(&from, to);
                }
                self.judge(caller, Operation::Create(to))
            }),
        }
    }

    pub fn is_runs_own(&self, path: &Path) -> bool {
        let mut own_folders = self.policy.own_folders.iter();
        own_folders.any(|folder| path.starts_with(folder)) || self.created.has(path)
    }

    /// Binding a unix socket makes a file, which is recorded wherever it lies: that is how its owner is known.
    pub fn bind(&self, caller: Caller, path: &Path) -> Result<Answer, Errno> {
        match self.judge(caller, Operation::Create(path)) {
            Err(Errno::EEXIST) => return Err(Errno::EADDRINUSE),
            answer => answer?,
        };
        if entry_at(path).is_err() {
            self.created.expect(path, caller);
        }
        Ok(Answer::Proceed)
    }

    /// When the command and all that it started have ended.
    pub fn finish(&self) {
        self.inline_snapshots.finish(&self.report);
        self.created.save();
    }

    fn read(&self, caller: Caller, file: &PathArg, flags: OFlag) -> Result<Answer, Errno> {
        let absolute = caller.made_absolute(file);
        let file = absolute.as_ref().unwrap_or(file);
        // Landlock knows nothing of these, so only the full judgement keeps them closed.
        let is_special = !self.policy.hidden.is_empty() || is_env_file(&file.path);
        let has_second_wall = absolute.is_some() && self.coverage.is_some() && !is_special;
        if has_second_wall && self.shortcuts.is_harmless(&file.path) {
            return Ok(Answer::Proceed);
        }
        let path = match absolute.as_ref().map(|it| paths::look_up(&it.path, true)) {
            Some(Lookup::Missing) if !is_special => return Err(Errno::ENOENT),
            Some(Lookup::Missing | Lookup::Plain) => paths::clean(&file.path),
            Some(Lookup::Unsure) | None => match caller.resolve(file)? {
                Some(path) => path,
                None => return Ok(Answer::Proceed),
            },
        };
        let link = match path == file.path {
            true => None,
            false => caller
                .resolve(&file.without_following())?
                .filter(|link| *link != path),
        };
        let operation = Operation::Read {
            path: &path,
            link: link.as_deref(),
            wants_folder: flags.contains(OFlag::O_DIRECTORY),
        };
        match self.with_facts(caller, |facts| decide(&self.policy, operation, facts)) {
            Verdict::Serve(content) => self.serve(caller, &path, content, flags),
            Verdict::Allow => self.let_read(caller, &path, flags),
            verdict => self.carry_out(caller, operation, verdict),
        }
    }

    fn execute(&self, caller: Caller, file: &PathArg) -> Result<Answer, Errno> {
        let program = caller.resolve(file);
        self.report
            .note_exec(caller, program.as_ref().ok().and_then(Option::as_deref));
        let Some(path) = &program? else {
            return Ok(Answer::Proceed);
        };
        self.judge(caller, Operation::Inspect(path))?;
        match &self.coverage {
            // Landlock would refuse a program that has appeared beside something private since the start.
            Some(coverage) if !coverage.lets_run(path) && entry_at(path)?.is_file() => {
                Err(self.refuse(caller, Blocked::read(path, Cause::Private)))
            }
            Some(_) => Ok(Answer::Proceed),
            // The kernel opens a script's interpreter without a call.
            None => match interpreter_of(path) {
                Some(interpreter) => self.answer(caller, &FileOperation::Inspect(interpreter)),
                None => Ok(Answer::Proceed),
            },
        }
    }

    fn change(
        &self,
        caller: Caller,
        file: &PathArg,
        answer: impl FnOnce(&Path) -> Result<Answer, Errno>,
    ) -> Result<Answer, Errno> {
        let _paths_stay = self.renaming.read().unwrap_or_else(PoisonError::into_inner);
        with_resolved_path(caller, file, answer)
    }

    fn judge(&self, caller: Caller, operation: Operation) -> Result<Answer, Errno> {
        let verdict = self.with_facts(caller, |facts| decide(&self.policy, operation, facts));
        self.carry_out(caller, operation, verdict)
    }

    fn with_facts<T>(&self, caller: Caller, ask: impl FnOnce(&Observed) -> T) -> T {
        let is_runs = |path: &Path| self.created.has(path);
        ask(&Observed {
            files: self,
            caller,
            project: ProjectFiles::with_record(&self.policy, &self.worktree, &is_runs),
        })
    }

    fn carry_out(
        &self,
        caller: Caller,
        operation: Operation,
        verdict: Verdict,
    ) -> Result<Answer, Errno> {
        let path = operation.path();
        match verdict {
            Verdict::Allow => {}
            Verdict::AllowAndRecord => match operation {
                Operation::Write { creates: false, .. } | Operation::Alter(..) => {
                    self.created.note_change(path, caller)
                }
                // Another process of the run may remove an existing file first, and then this call makes it anew.
                _ => self.created.expect(path, caller),
            },
            Verdict::Lend => {
                self.created.lend(path);
                if matches!(operation, Operation::Write { .. } | Operation::Alter(..)) {
                    self.created.note_change(path, caller);
                }
            }
            Verdict::AllowAndHold => {
                if self
                    .inline_snapshots
                    .hold(caller, path, &self.policy.project)
                    .is_err()
                {
                    return Err(self.refuse(caller, Blocked::write(path, Cause::Tracked)));
                }
            }
            Verdict::Skip => return Ok(Answer::Return(0)),
            Verdict::Fail(errno) => return Err(Errno::from_raw(errno)),
            // Only a read is served, and `read` does that itself.
            Verdict::Serve(_) => return Err(Errno::EACCES),
            Verdict::Block { cause, target } => {
                let blocked = match operation {
                    Operation::Read { .. } | Operation::Inspect(_) => Blocked::read(&target, cause),
                    _ => Blocked::write(&target, cause),
                };
                let errno = self.refuse(caller, blocked);
                // A program that cannot link a file across disks copies it instead.
                return Err(if cause == Cause::HardLink {
                    Errno::EXDEV
                } else {
                    errno
                });
            }
        }
        Ok(Answer::Proceed)
    }

    fn refuse(&self, caller: Caller, blocked: Blocked) -> Errno {
        self.report.note(caller, blocked);
        Errno::EACCES
    }
}

/// What has no name on any disk, such as a pipe, is nobody's to lose.
fn with_resolved_path(
    caller: Caller,
    file: &PathArg,
    answer: impl FnOnce(&Path) -> Result<Answer, Errno>,
) -> Result<Answer, Errno> {
    match caller.resolve(file)? {
        Some(path) => answer(&path),
        None => Ok(Answer::Proceed),
    }
}

/// The program that a script names after `#!`.
fn interpreter_of(script: &Path) -> Option<PathArg> {
    // The kernel reads no more than this.
    let mut start = [0; 256];
    // Opening a pipe could wait for ever.
    let mut file = script.is_file().then(|| File::open(script))?.ok()?;
    let length = file.read(&mut start).ok()?;
    let line = start[..length].strip_prefix(b"#!")?.trim_ascii_start();
    let name = line.split(|byte| b" \t\n\0".contains(byte)).next()?;
    Some(PathArg::new(libc::AT_FDCWD, OsStr::from_bytes(name), true))
}

fn entry_at(path: &Path) -> Result<Metadata, Errno> {
    fs::symlink_metadata(path).map_err(errno_of)
}

fn errno_of(error: io::Error) -> Errno {
    error.raw_os_error().map_or(Errno::EIO, Errno::from_raw)
}
