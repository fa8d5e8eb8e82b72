//! Answers a read with a descriptor that the supervisor has opened.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::OwnedFd;
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::{self, OFlag};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::stat::Mode;

use super::{Files, entry_at, errno_of};
use crate::guard::kernel::{Answer, Caller};
use crate::policy::files::{Cause, Content};
use crate::report::Blocked;

/// No file of settings is longer, and the memory is the supervisor's.
const MOST_BLANK_LINES: u64 = 16 << 20;

impl Files {
    pub(super) fn serve(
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
                    .note(caller, Blocked::read(&named, Cause::ServedEmpty));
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
            file,
            closes_on_exec: flags.contains(OFlag::O_CLOEXEC),
        })
    }

    /// Landlock cannot let a folder be listed without all that lies below it, nor allow a file before it exists. The
    /// supervisor opens those.
    pub(super) fn let_read(
        &self,
        caller: Caller,
        path: &Path,
        flags: OFlag,
    ) -> Result<Answer, Errno> {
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
            return Err(self.refuse(caller, Blocked::read(path, Cause::Private)));
        }
        let own_flags = OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC | (flags & OFlag::O_DIRECTORY);
        fcntl::open(path, own_flags, Mode::empty())
    }
}

fn file_holding(mut content: impl Read) -> Result<OwnedFd, Errno> {
    let mut file = File::from(memfd_create("stricttest", MFdFlags::MFD_CLOEXEC)?);
    io::copy(&mut content, &mut file).map_err(errno_of)?;
    file.rewind().map_err(errno_of)?;
    Ok(file.into())
}
