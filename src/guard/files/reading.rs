//! Reading, listing and running. Landlock refuses what is private too, but tells nobody and knows no stand-in.

use std::fs::File;
use std::io::{Seek, Write};
use std::os::fd::OwnedFd;
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::{self, OFlag};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::stat::Mode;

use super::{Files, entry_at, errno_of};
use crate::guard::kernel::{Answer, Caller, PathArg};
use crate::guard::report::{Blocked, is_yarn};
use crate::policy::files::Cause;
use crate::policy::files::{Standin, standin_for};
use crate::policy::run::Access;

pub struct Reading<'a> {
    pub files: &'a Files,
    pub caller: Caller,
}

impl Reading<'_> {
    pub fn open(&self, argument: &PathArg, path: &Path, flags: OFlag) -> Result<Answer, Errno> {
        let access = self.files.policy.explain(path).access;
        if access.is_private() {
            return self.open_private(argument, path, flags, access);
        }
        if let Some(cause) = self.files.objection_to_reading_system(path) {
            return self.refuse(path, cause);
        }
        if self.files.coverage.covers(path) {
            return Ok(Answer::Proceed);
        }
        self.open_for_caller(path, flags)
    }

    pub fn execute(&self, path: &Path) -> Result<Answer, Errno> {
        self.inspect(path)?;
        // Landlock would refuse a program that has appeared beside something private since the start.
        if !self.files.coverage.lets_run(path) && entry_at(path)?.is_file() {
            return self.refuse(path, Cause::Private);
        }
        Ok(Answer::Proceed)
    }

    pub fn inspect(&self, path: &Path) -> Result<Answer, Errno> {
        if self.files.policy.explain(path).access.is_private() {
            return self.refuse(path, Cause::Private);
        }
        Ok(Answer::Proceed)
    }

    fn open_private(
        &self,
        argument: &PathArg,
        path: &Path,
        flags: OFlag,
        access: Access,
    ) -> Result<Answer, Errno> {
        let found = entry_at(path)?;
        if self.files.streams.has(&found) {
            return Ok(Answer::Proceed);
        }
        if flags.contains(OFlag::O_DIRECTORY) && !found.is_dir() {
            return Err(Errno::ENOTDIR);
        }
        // Yarn 1 lists each folder above the project that has a `package.json`, and gives up if it cannot.
        let project = &self.files.policy.project;
        if found.is_dir() && project.starts_with(path) && is_yarn(self.caller.thread) {
            return Ok(hand(self.empty_folder()?, flags));
        }
        // A dotfile is often a link into a repository of them, and counts where the link is.
        let link = PathArg {
            follows_last_link: false,
            ..argument.clone()
        };
        let named = self
            .caller
            .resolve(&link)?
            .unwrap_or_else(|| path.to_owned());
        let standin = match access {
            _ if !found.is_file() => None,
            Access::Blank => Some(Standin::Text("")),
            _ if named.file_name() == path.file_name() => {
                standin_for(path, project).or(standin_for(&named, project))
            }
            // No name makes a file of another name harmless.
            _ => standin_for(&named, project).map(|standin| match standin {
                Standin::Itself => Standin::Text(""),
                text => text,
            }),
        };
        match standin {
            Some(Standin::Itself) => self.open_for_caller(path, flags),
            Some(Standin::Text(text)) => {
                let blocked = Blocked::read(&named, Cause::ServedEmpty);
                self.files.report.note(self.caller, blocked);
                Ok(hand(file_holding(text)?, flags))
            }
            None => self.refuse(path, Cause::Private),
        }
    }

    /// Landlock cannot let a folder be listed without all that lies below it, nor allow a file before it exists.
    fn open_for_caller(&self, path: &Path, flags: OFlag) -> Result<Answer, Errno> {
        let kind = entry_at(path)?.file_type();
        if kind.is_symlink() {
            return Err(Errno::ELOOP);
        }
        // Opening a pipe could wait for ever.
        if !kind.is_file() && !kind.is_dir() {
            return self.refuse(path, Cause::Private);
        }
        let own_flags = OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC | (flags & OFlag::O_DIRECTORY);
        Ok(hand(fcntl::open(path, own_flags, Mode::empty())?, flags))
    }

    /// It is removed at once, and the C library lists a removed folder as empty.
    fn empty_folder(&self) -> Result<OwnedFd, Errno> {
        let folder = tempfile::tempdir_in(&self.files.temporary_directory).map_err(errno_of)?;
        Ok(File::open(folder.path()).map_err(errno_of)?.into())
    }

    /// Where nothing is, nothing was blocked.
    fn refuse(&self, path: &Path, cause: Cause) -> Result<Answer, Errno> {
        entry_at(path)?;
        self.files
            .report
            .note(self.caller, Blocked::read(path, cause));
        Err(Errno::EACCES)
    }
}

fn hand(file: OwnedFd, flags: OFlag) -> Answer {
    let closes_on_exec = flags.contains(OFlag::O_CLOEXEC);
    Answer::Hand {
        file,
        closes_on_exec,
    }
}

fn file_holding(text: &str) -> Result<OwnedFd, Errno> {
    let mut file = File::from(memfd_create("stricttest", MFdFlags::MFD_CLOEXEC)?);
    file.write_all(text.as_bytes()).map_err(errno_of)?;
    file.rewind().map_err(errno_of)?;
    Ok(file.into())
}
