//! One attempt to remove a tree. The standard library's would empty whatever is mounted in it.
//!
//! A folder is entered only after `rmdir` has said that it is not empty. For a mount point the kernel says `EBUSY`
//! instead, also for a bind mount from the same disk, which looks like any other folder to `stat`.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::dir::{Dir, Type};
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, renameat};
use nix::sys::stat::{FchmodatFlags, Mode, fchmod, fchmodat, fstat};
use nix::unistd::{UnlinkatFlags, unlinkat};

/// What could not be removed, and why.
type Remnant = (PathBuf, Errno);

/// Deeper folders are moved to the top first, so that no depth exhausts the stack or the descriptors.
const DEEPEST: usize = 12;

pub fn try_removal(top: &Path) -> Result<(), (PathBuf, io::Error)> {
    let mut removal = Removal {
        top,
        device: None,
        has_moved: false,
    };
    loop {
        let result = removal.remove(AT_FDCWD, top, 0);
        if !std::mem::take(&mut removal.has_moved) {
            return result.map_err(|(path, errno)| (path, errno.into()));
        }
    }
}

struct Removal<'a> {
    top: &'a Path,
    device: Option<libc::dev_t>,
    has_moved: bool,
}

impl Removal<'_> {
    /// For an entry that may be a folder.
    fn remove(&mut self, parent: BorrowedFd, name: &Path, depth: usize) -> Result<(), Remnant> {
        let remove_folder = || unlinkat(parent, name, UnlinkatFlags::RemoveDir);
        match remove_folder() {
            Err(Errno::ENOTEMPTY | Errno::EEXIST) => {}
            Err(Errno::ENOTDIR) => return remove_file(parent, name),
            result => return settle(result, name),
        }
        let folder = match self.open(parent, name) {
            Ok(folder) => folder,
            Err(errno) => return settle(Err(errno), name),
        };
        if depth == DEEPEST {
            return settle(self.move_to_top(parent, name), name);
        }
        self.empty(folder, depth)
            .map_err(|(path, errno)| (name.join(path), errno))?;
        settle(remove_folder(), name)
    }

    /// Removes all that it can, and returns the first that stays.
    fn empty(&mut self, mut folder: Dir, depth: usize) -> Result<(), Remnant> {
        // An entry that cannot be listed stays, and so fails the removal of its folder.
        let entries: Vec<_> = folder
            .iter()
            .map_while(Result::ok)
            .map(|entry| (name_of(&entry), entry.file_type()))
            .collect();
        let mut result = Ok(());
        for (name, kind) in entries {
            if name == Path::new(".") || name == Path::new("..") {
                continue;
            }
            result = result.and(match kind {
                Some(Type::Directory) | None => self.remove(folder.as_fd(), &name, depth + 1),
                Some(_) => remove_file(folder.as_fd(), &name),
            });
        }
        result
    }

    /// Go's module cache is read-only, and an overlay's work folder has no permissions at all.
    fn open(&mut self, parent: BorrowedFd, name: &Path) -> nix::Result<Dir> {
        let flags = OFlag::O_RDONLY | OFlag::O_DIRECTORY | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC;
        let folder = match Dir::openat(parent, name, flags, Mode::empty()) {
            Err(Errno::EACCES) => {
                fchmodat(parent, name, Mode::S_IRWXU, FchmodatFlags::FollowSymlink)?;
                Dir::openat(parent, name, flags, Mode::empty())?
            }
            opened => opened?,
        };
        let found = fstat(&folder)?;
        if found.st_dev != *self.device.get_or_insert(found.st_dev) {
            return Err(Errno::EBUSY);
        }
        if !Mode::from_bits_truncate(found.st_mode).contains(Mode::S_IRWXU) {
            fchmod(&folder, Mode::S_IRWXU)?;
        }
        Ok(folder)
    }

    fn move_to_top(&mut self, parent: BorrowedFd, name: &Path) -> nix::Result<()> {
        let shallow = self.top.join(format!("{:x}", fastrand::u64(..)));
        renameat(parent, name, AT_FDCWD, &shallow)?;
        self.has_moved = true;
        Ok(())
    }
}

fn name_of(entry: &nix::dir::Entry) -> PathBuf {
    OsStr::from_bytes(entry.file_name().to_bytes()).into()
}

fn remove_file(parent: BorrowedFd, name: &Path) -> Result<(), Remnant> {
    settle(unlinkat(parent, name, UnlinkatFlags::NoRemoveDir), name)
}

/// What somebody else has removed meanwhile is no failure.
fn settle(result: nix::Result<()>, name: &Path) -> Result<(), Remnant> {
    match result {
        Ok(()) | Err(Errno::ENOENT) => Ok(()),
        Err(errno) => Err((name.to_owned(), errno)),
    }
}
