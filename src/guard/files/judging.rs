//! Each call goes the same way: its path is resolved, `policy::files::decide` judges it with the facts of `observed`,
//! and `carry_out` turns the verdict into the answer.

use std::path::Path;
use std::sync::PoisonError;

use nix::errno::Errno;
use nix::fcntl::OFlag;

use super::observed::Observed;
use super::{Files, entry_at};
use crate::guard::calls::operation::FileOperation;
use crate::guard::kernel::{Answer, Caller, PathArg};
use crate::launch::ProjectFiles;
use crate::policy::files::{FileCause, Operation, Verdict, decide};
use crate::report::Blocked;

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

    pub fn is_made_by_run(&self, path: &Path) -> bool {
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

    fn change(
        &self,
        caller: Caller,
        file: &PathArg,
        answer: impl FnOnce(&Path) -> Result<Answer, Errno>,
    ) -> Result<Answer, Errno> {
        let _paths_stay = self.renaming.read().unwrap_or_else(PoisonError::into_inner);
        with_resolved_path(caller, file, answer)
    }

    pub(super) fn judge(&self, caller: Caller, operation: Operation) -> Result<Answer, Errno> {
        let verdict = self.with_facts(caller, |facts| decide(&self.policy, operation, facts));
        self.carry_out(caller, operation, verdict)
    }

    pub(super) fn with_facts<T>(&self, caller: Caller, ask: impl FnOnce(&Observed) -> T) -> T {
        let made_by_run = |path: &Path| self.created.has(path);
        ask(&Observed {
            files: self,
            caller,
            project: ProjectFiles::with_record(&self.policy, &self.worktree, &made_by_run),
        })
    }

    pub(super) fn carry_out(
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
                    .hold(caller, path, &self.worktree, &self.policy.project)
                    .is_err()
                {
                    return Err(self.refuse(caller, Blocked::write(path, FileCause::Tracked)));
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
                return Err(if cause == FileCause::HardLink {
                    Errno::EXDEV
                } else {
                    errno
                });
            }
        }
        Ok(Answer::Proceed)
    }

    pub(super) fn refuse(&self, caller: Caller, blocked: Blocked) -> Errno {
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
