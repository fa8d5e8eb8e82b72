//! Where a path in a call leads, as the kernel will see it for the caller.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use nix::errno::Errno;
use nix::fcntl::readlink;

use super::Caller;
use crate::base::paths;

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
}

impl Caller {
    /// An absolute path without links, whose end need not exist. Nothing for what has no name on any disk, such as a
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
        if root.as_os_str() == "/" {
            let joined = start.join(path);
            if paths::has_no_links(&joined, follows) {
                return Ok(Some(paths::clean(&joined)));
            }
        }
        self.walk(&root, start, path, follows)
    }

    /// The same path from the root, still with its links. Nothing where the caller's root may not be ours.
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

    fn walk(
        self,
        root: &Path,
        mut reached: PathBuf,
        path: &Path,
        follows: bool,
    ) -> Result<Option<PathBuf>, Errno> {
        let mut ahead = path.to_owned();
        let mut links = 0;
        loop {
            let mut components = ahead.components();
            let Some(component) = components.next() else {
                return Ok(Some(reached));
            };
            let mut rest = components.as_path().to_owned();
            let is_end = rest.as_os_str().is_empty();
            match component {
                Component::RootDir => reached = root.to_owned(),
                Component::ParentDir if reached != root => _ = reached.pop(),
                Component::Normal(name) => reached.push(self.as_caller_sees(&reached, name)),
                _ => {}
            }
            let may_be_link = matches!(component, Component::Normal(_)) && (follows || !is_end);
            if may_be_link && let Ok(target) = fs::read_link(&reached) {
                links += 1;
                if links > paths::MOST_LINKS {
                    return Err(Errno::ELOOP);
                }
                if is_of_process(&reached) {
                    // Such a link leads to an open file, and is not read again as a path.
                    match behind(&reached, is_end)? {
                        Some(file) => reached = file,
                        None => return Ok(None),
                    }
                } else {
                    reached.pop();
                    rest = target.join(rest);
                }
            }
            ahead = rest;
        }
    }

    /// The caller's `/proc/self` is not ours.
    fn as_caller_sees(self, folder: &Path, name: &OsStr) -> PathBuf {
        if folder == Path::new("/proc") && (name == "self" || name == "thread-self") {
            return self.thread.to_string().into();
        }
        name.into()
    }
}

fn is_of_process(link: &Path) -> bool {
    let rest = link.strip_prefix("/proc").ok();
    let process = rest.and_then(|rest| rest.iter().next());
    process.is_some_and(|name| name.as_bytes().iter().all(u8::is_ascii_digit))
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
    let inode = |found: fs::Metadata| (found.dev(), found.ino());
    if fs::symlink_metadata(&target)
        .is_ok_and(|named| fs::metadata(link).ok().map(inode) == Some(inode(named)))
    {
        return Ok(Some(target.into()));
    }
    Ok((!is_end).then(|| OsStr::from_bytes(old_name).into()))
}
