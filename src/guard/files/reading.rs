//! Reading and running a file. A read may be answered with a descriptor that the supervisor has opened.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::{self, OFlag};
use nix::sys::stat::Mode;

use super::{Files, entry_at, errno_of};
use crate::base::paths::{self, Lookup};
use crate::facts::env_files::is_env_file;
use crate::guard::calls::operation::FileOperation;
use crate::guard::kernel::file_holding;
use crate::guard::kernel::{Answer, Caller, PathArg};
use crate::policy::files::{Content, FileCause, Operation, Verdict, decide};
use crate::report::Blocked;

/// No file of settings is longer, and the memory is the supervisor's.
const MOST_BLANK_LINES: u64 = 16 << 20;

impl Files {
    pub(super) fn read(
        &self,
        caller: Caller,
        file: &PathArg,
        flags: OFlag,
    ) -> Result<Answer, Errno> {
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

    pub(super) fn execute(&self, caller: Caller, file: &PathArg) -> Result<Answer, Errno> {
        self.report.labels.note_exec(caller.thread);
        let Some(path) = &caller.resolve(file)? else {
            return Ok(Answer::Proceed);
        };
        self.judge(caller, Operation::Inspect(path))?;
        match &self.coverage {
            // Landlock would refuse a program that has appeared beside something private since the start.
            Some(coverage) if !coverage.lets_run(path) && entry_at(path)?.is_file() => {
                Err(self.refuse(caller, Blocked::read(path, FileCause::Private)))
            }
            Some(_) => Ok(Answer::Proceed),
            // The kernel opens a script's interpreter without a call.
            None => match interpreter_of(path) {
                Some(interpreter) => self.answer(caller, &FileOperation::Inspect(interpreter)),
                None => Ok(Answer::Proceed),
            },
        }
    }

    fn serve(
        &self,
        caller: Caller,
        path: &Path,
        content: Content,
        flags: OFlag,
    ) -> Result<Answer, Errno> {
        let file = match content {
            Content::Real => self.open_real(caller, path, flags)?,
            Content::Text { text, named } => {
                self.report
                    .note(caller, Blocked::read(&named, FileCause::ServedEmpty));
                file_holding(text.as_bytes())?
            }
            Content::BlankLines(count) => {
                file_holding(io::repeat(b'\n').take(count.min(MOST_BLANK_LINES)))?
            }
            Content::EmptyFolder => {
                // It is removed at once, and the C library lists a removed folder as empty.
                let folder = tempfile::tempdir_in(&self.temporary_directory).map_err(errno_of)?;
                File::open(folder.path()).map_err(errno_of)?.into()
            }
            Content::EnvFile(name) => match self.env_files.served(&name) {
                Some(text) => file_holding(&text[..])?,
                None => return self.let_read(caller, path, flags),
            },
        };
        Ok(Answer::Hand {
            in_place_of: None,
            file,
            closes_on_exec: flags.contains(OFlag::O_CLOEXEC),
        })
    }

    /// Landlock cannot let a folder be listed without all that lies below it, nor allow a file before it exists. The
    /// supervisor opens those.
    fn let_read(&self, caller: Caller, path: &Path, flags: OFlag) -> Result<Answer, Errno> {
        let is_open = self.coverage.as_ref().is_none_or(|it| it.covers(path));
        if is_open || self.streams.has(path, false) {
            return Ok(Answer::Proceed);
        }
        self.serve(caller, path, Content::Real, flags)
    }

    fn open_real(&self, caller: Caller, path: &Path, flags: OFlag) -> Result<OwnedFd, Errno> {
        let kind = entry_at(path)?.file_type();
        if kind.is_symlink() {
            return Err(Errno::ELOOP);
        }
        // Opening a pipe could wait for ever.
        if !kind.is_file() && !kind.is_dir() {
            return Err(self.refuse(caller, Blocked::read(path, FileCause::Private)));
        }
        let own_flags = OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC | (flags & OFlag::O_DIRECTORY);
        fcntl::open(path, own_flags, Mode::empty())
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
