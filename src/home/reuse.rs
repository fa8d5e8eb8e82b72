//! Proves that a used home is as good as new. Making and removing folders is most of a floor's cost.
//!
//! A home is reused only under a new path, when no child process can be holding it, when each entry of the skeleton
//! is the one that was built and is unchanged, when nobody has one of its files open, and after all else is gone.

use std::fs::{self, File, FileTimes, Metadata};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use nix::errno::Errno;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::wait::{Id, WaitPidFlag, waitid};

use crate::policy::{GIT_FILES, XDG_FOLDERS};

/// Clearing more than this is slower than taking a new home.
const MOST_LITTER: usize = 32;

/// Changes whenever a child has ended and been waited for: no process runs without a page fault.
#[derive(PartialEq)]
pub struct ChildActivity(Option<libc::c_long>);

impl ChildActivity {
    pub fn now() -> Self {
        Self(getrusage(UsageWho::RUSAGE_CHILDREN).ok().map(|usage| usage.minor_page_faults()))
    }

    /// No child exists, and none has existed since this was taken, so no grandchild has been left behind either.
    pub fn is_still_none(&self) -> bool {
        let without_reaping = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
        waitid(Id::All, without_reaping) == Err(Errno::ECHILD) && self.0.is_some() && *self == Self::now()
    }
}

/// All that can be seen of an entry, apart from its times and what it holds.
#[derive(PartialEq)]
struct Identity {
    inode: u64,
    born: Option<SystemTime>,
    mode: u32,
    owner: (u32, u32),
    links: u64,
    size: u64,
}

struct Stamp {
    name: &'static str,
    identity: Identity,
    modified: Option<SystemTime>,
}

impl Identity {
    fn of(found: &Metadata) -> Self {
        let (inode, born, owner) = (found.ino(), found.created().ok(), (found.uid(), found.gid()));
        Self { inode, born, mode: found.mode(), owner, links: found.nlink(), size: found.size() }
    }
}

/// The skeleton as it was built, parents first. Empty if it could not be read.
pub struct Stamps(Vec<Stamp>);

impl Stamps {
    pub fn take(home: &Path, with_git_files: bool) -> Self {
        let names = [""].into_iter().chain(XDG_FOLDERS).chain(GIT_FILES.into_iter().filter(|_| with_git_files));
        let stamp = |name| {
            let found = look_at(home, name)?;
            Some(Stamp { name, identity: Identity::of(&found), modified: found.modified().ok() })
        };
        Self(names.map(stamp).collect::<Option<_>>().unwrap_or_default())
    }

    /// Clears away what a test added, and says whether the home is now as it was built.
    pub fn scrub(&mut self, home: &Path, discard_folder: impl Fn(&Path) -> bool) -> bool {
        let names: Vec<_> = self.0.iter().map(|stamp| stamp.name).collect();
        let mut litter = 0;
        let mut clear = |entry: fs::DirEntry| {
            let path = entry.path();
            if names.iter().any(|name| path.strip_prefix(home).is_ok_and(|inside| inside.as_os_str() == *name)) {
                return Some(false);
            }
            litter += 1;
            let is_gone = litter <= MOST_LITTER
                && if entry.file_type().ok()?.is_dir() {
                    discard_folder(&path)
                } else {
                    fs::remove_file(&path).is_ok()
                };
            is_gone.then_some(true)
        };
        let mut restore = |stamp: &mut Stamp| {
            let mut found = look_at(home, stamp.name)?;
            let path = home.join(stamp.name);
            // Checked before anything is removed: a link in a folder's place would lead out of the home.
            if found.mode() != stamp.identity.mode || found.ino() != stamp.identity.inode {
                return None;
            }
            if !found.is_dir() {
                let is_same = Identity::of(&found) == stamp.identity && found.modified().ok() == stamp.modified;
                return (is_same && is_open_nowhere(&path)).then_some(());
            }
            let mut was_changed = found.modified().ok() != stamp.modified;
            for entry in fs::read_dir(&path).ok()? {
                was_changed |= clear(entry.ok()?)?;
            }
            if was_changed {
                let built = stamp.modified?;
                let folder = File::open(&path).ok()?;
                folder.set_times(FileTimes::new().set_accessed(built).set_modified(built)).ok()?;
                found = folder.metadata().ok()?;
            }
            (Identity::of(&found) == stamp.identity).then_some(())
        };
        !names.is_empty() && self.0.iter_mut().all(|stamp| restore(stamp).is_some())
    }
}

fn look_at(home: &Path, name: &str) -> Option<Metadata> {
    // Joining "" would add a slash, and with it a link at the home's own path would be followed.
    if name.is_empty() { fs::symlink_metadata(home) } else { fs::symlink_metadata(home.join(name)) }.ok()
}

/// The kernel grants a write lease only on a file that nobody else has open.
fn is_open_nowhere(file: &Path) -> bool {
    const F_SETSIG: libc::c_int = 10;
    File::open(file).is_ok_and(|file| {
        // SAFETY: the descriptor is open, and both commands take an integer. Whoever opens the file before it is
        // closed again raises SIGURG, which is ignored, instead of SIGIO, which would end the process.
        unsafe {
            libc::fcntl(file.as_raw_fd(), F_SETSIG, libc::SIGURG) == 0
                && libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_WRLCK) == 0
        }
    })
}
