//! Where a path in a call leads, as the kernel will see it for the caller.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use nix::errno::Errno;
use nix::fcntl::readlink;

use super::Caller;
use crate::base::identity::FileId;
use crate::base::paths::{self, Lookup, Step};
use crate::launch::processes::ProcessTree;
use crate::policy::files::process_in;

const DELETED: &[u8] = b" (deleted)";

/// Until then every caller has our root, and is spared the question.
static HAS_ANY_CHANGED_ROOT: AtomicBool = AtomicBool::new(false);

pub fn note_chroot() {
    HAS_ANY_CHANGED_ROOT.store(true, Ordering::SeqCst);
}

/// A path as a call gives it.
#[derive(Clone)]
pub struct PathArg {
    /// The descriptor from which a relative path starts.
    pub from: i32,
    /// Empty for that descriptor's own file.
    pub path: PathBuf,
    pub follows_last_link: bool,
    /// `/` means the descriptor's folder.
    pub is_rooted: bool,
}

impl PathArg {
    pub fn new(from: i32, path: impl Into<PathBuf>, follows_last_link: bool) -> Self {
        Self {
            from,
            path: path.into(),
            follows_last_link,
            is_rooted: false,
        }
    }

    pub fn without_following(&self) -> Self {
        Self {
            follows_last_link: false,
            ..self.clone()
        }
    }
}

impl Caller {
    /// An absolute path without links, whose end need not exist. `None` for what has no name on any disk, such as a
    /// pipe or a deleted file.
    pub fn resolve(self, argument: &PathArg) -> Result<Option<PathBuf>, Errno> {
        let path = &argument.path;
        let is_whole = path.as_os_str().is_empty();
        let root = if argument.is_rooted {
            self.start(argument.from, false)?
        } else if HAS_ANY_CHANGED_ROOT.load(Ordering::SeqCst) {
            behind(format!("/proc/{}/root", self.thread).as_ref(), false)?
        } else {
            Some(PathBuf::from("/"))
        };
        let root = root.ok_or(Errno::ENOTDIR)?;
        let start = match path.is_absolute() {
            true => Some(root.clone()),
            false => self.start(argument.from, is_whole)?,
        };
        if is_whole {
            return Ok(start);
        }
        let start = start.ok_or(Errno::ENOTDIR)?;
        let bytes = path.as_os_str().as_bytes();
        let follows = argument.follows_last_link || bytes.ends_with(b"/") || bytes.ends_with(b"/.");
        // The start has no links, so neither has a single name in it that is not followed. `rm -r` names each so.
        if !follows && !bytes.contains(&b'/') && !matches!(bytes, b"." | b"..") {
            return Ok(Some(start.join(path)));
        }
        if root.as_os_str() == "/" {
            let joined = start.join(path);
            if paths::look_up(&joined, follows) != Lookup::Unsure {
                return Ok(Some(paths::clean(&joined)));
            }
        }
        let look = |entry: &Path, rest: &Path| self.look_at(entry, rest, follows);
        match paths::follow(Some(&root), start, path, look) {
            Ok(resolved) => resolved.ok_or(Errno::ELOOP).map(Some),
            Err(Some(errno)) => Err(errno),
            Err(None) => Ok(None),
        }
    }

    /// The same path from the root, still with its links. `None` where the caller's root may not be ours.
    pub fn made_absolute(self, argument: &PathArg) -> Option<PathArg> {
        if argument.is_rooted || HAS_ANY_CHANGED_ROOT.load(Ordering::SeqCst) {
            return None;
        }
        let mut absolute = argument.clone();
        if argument.path.is_relative() {
            absolute.path = self.start(argument.from, false).ok()??.join(&argument.path);
        }
        Some(absolute)
    }

    fn start(self, descriptor: i32, is_end: bool) -> Result<Option<PathBuf>, Errno> {
        match behind(&self.descriptor(descriptor), is_end) {
            Err(Errno::ENOENT) => Err(Errno::EBADF),
            result => result,
        }
    }

    /// `Err(None)` where the path leads to something that has no name.
    fn look_at(self, entry: &Path, rest: &Path, follows: bool) -> Result<Step, Option<Errno>> {
        let is_end = rest.as_os_str().is_empty();
        if is_end && !follows {
            return Ok(Step::Stay);
        }
        // The caller's `/proc/self` is not ours.
        if entry == Path::new("/proc/self") || entry == Path::new("/proc/thread-self") {
            return Ok(Step::Follow(self.thread.to_string().into()));
        }
        match (readlink(entry), process_in(entry)) {
            // Another process may have other mounts, and its pipes and deleted files have no name to be judged by.
            (Ok(_), Some(process)) if !self.is_in_same_run(process) => Err(Some(Errno::EACCES)),
            // Such a link leads to an open file, and is not read again as a path.
            (Ok(_), Some(_)) => behind(entry, is_end)?.map(Step::Jump).ok_or(None),
            (Ok(target), None) => Ok(Step::Follow(target.into())),
            // The kernel climbs back only out of a folder that is there.
            (Err(Errno::EINVAL), _) if rest.starts_with("..") && !entry.is_dir() => {
                Err(Some(Errno::ENOTDIR))
            }
            (Err(Errno::EINVAL), _) => Ok(Step::Stay),
            (Err(Errno::ENOENT | Errno::ENOTDIR), _) if !rest.starts_with("..") => Ok(Step::Stay),
            // We cannot tell whether this is a link, as when its whole path is too long.
            (Err(errno), _) => Err(Some(errno)),
        }
    }

    fn is_in_same_run(self, process: i32) -> bool {
        process == self.thread || ProcessTree::of_this_process().is_some_and(|run| run.has(process))
    }
}

/// The name of what a link of `/proc/PID` leads to. A deleted folder keeps its old one while the path goes on.
fn behind(link: &Path, is_end: bool) -> Result<Option<PathBuf>, Errno> {
    let target = readlink(link)?;
    let bytes = target.as_bytes();
    if !bytes.starts_with(b"/") {
        return Ok(None);
    }
    let Some(old_name) = bytes.strip_suffix(DELETED) else {
        return Ok(Some(target.into()));
    };
    let inode = |found: fs::Metadata| FileId::of(&found);
    if fs::symlink_metadata(&target)
        .is_ok_and(|named| fs::metadata(link).ok().map(inode) == Some(inode(named)))
    {
        return Ok(Some(target.into()));
    }
    Ok((!is_end).then(|| OsStr::from_bytes(old_name).into()))
}
