//! Proves that a used home is as good as new. Making and removing folders is most of a floor's cost.
//!
//! A home is reused only under a new path, when no child process can be holding it, when each entry of the skeleton
//! is the one that was built and is unchanged, when nobody has it open or watches it, and after all else is gone.

use std::fs::{self, DirEntry, File, FileTimes, Metadata};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use nix::errno::Errno;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::wait::{Id, WaitPidFlag, waitid};

use crate::paths::{changed_at, children};
use crate::policy::{GIT_FILES, XDG_FOLDERS};

/// Clearing more than this is slower than taking a new home.
const MOST_LITTER: usize = 32;
/// Of a file system that keeps fractions of a second. The kernel's coarse clock ticks at least every 10 ms.
const LONGEST_TICK: Duration = Duration::from_millis(25);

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

/// Whether this process may still be watching a home, or have one of its folders open. Both outlast a rename.
fn may_be_watched(home: &Path) -> bool {
    static CLEAR_AT: AtomicU64 = AtomicU64::new(0);
    let descriptors = Path::new("/proc/self/fd");
    // Since Linux 6.2 this size is their number, and they are read only when that has changed.
    let Ok(count) = fs::metadata(descriptors).map(|found| found.size()) else { return true };
    if count != 0 && CLEAR_AT.load(Ordering::Relaxed) == count {
        return false;
    }
    let any_home = home.with_file_name("home");
    let is_watch = |target: PathBuf| {
        target == Path::new("anon_inode:inotify")
            || target.as_os_str().as_encoded_bytes().starts_with(any_home.as_os_str().as_encoded_bytes())
    };
    let is_watched = children(descriptors).iter().filter_map(|link| fs::read_link(link).ok()).any(is_watch);
    CLEAR_AT.store(if is_watched { 0 } else { count }, Ordering::Relaxed);
    is_watched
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
    /// The change time of a folder that was found clean. No program can set that time, so while it stands the
    /// folder need not be read again.
    clean_at: Option<SystemTime>,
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
            Some(Stamp { name, identity: Identity::of(&found), modified: found.modified().ok(), clean_at: None })
        };
        Self(names.map(stamp).collect::<Option<_>>().unwrap_or_default())
    }

    /// Clears away what a test added, and says whether the home is now as it was built.
    pub fn scrub(&mut self, home: &Path, discard_folder: impl Fn(&Path) -> bool) -> bool {
        if may_be_watched(home) {
            return false;
        }
        let names: Vec<_> = self.0.iter().map(|stamp| stamp.name).collect();
        let mut litter = 0;
        let mut clear = |entry: DirEntry| {
            let path = entry.path();
            let inside = path.as_os_str().as_encoded_bytes().get(home.as_os_str().len() + 1..)?;
            if names.iter().any(|name| name.as_bytes() == inside) {
                return Some(false);
            }
            litter += 1;
            let remove = |is_folder| if is_folder { discard_folder(&path) } else { fs::remove_file(&path).is_ok() };
            (litter <= MOST_LITTER && remove(entry.file_type().ok()?.is_dir())).then_some(true)
        };
        !names.is_empty() && self.0.iter_mut().all(|stamp| stamp.restore(home, &mut clear) == Some(true))
    }
}

impl Stamp {
    /// `clear` removes an entry unless it belongs to the skeleton, and says whether it did.
    fn restore(&mut self, home: &Path, clear: &mut impl FnMut(DirEntry) -> Option<bool>) -> Option<bool> {
        let (mut found, path) = (look_at(home, self.name)?, home.join(self.name));
        // Checked before anything is removed: a link in a folder's place would lead out of the home.
        if found.mode() != self.identity.mode || found.ino() != self.identity.inode {
            return Some(false);
        }
        let mut was_changed = found.modified().ok() != self.modified;
        if !found.is_dir() {
            return Some(!was_changed && Identity::of(&found) == self.identity && is_open_nowhere(&path));
        }
        let changed_at = changed_at(&found);
        if self.clean_at != Some(changed_at) {
            // A second change within one tick of the file system's clock leaves the same time behind.
            let is_settled = found.ctime_nsec() != 0 && changed_at.elapsed().is_ok_and(|age| age > LONGEST_TICK);
            for entry in fs::read_dir(&path).ok()? {
                was_changed |= clear(entry.ok()?)?;
            }
            self.clean_at = (is_settled && !was_changed).then_some(changed_at);
        }
        if was_changed {
            let (folder, built) = (File::open(&path).ok()?, self.modified?);
            folder.set_times(FileTimes::new().set_accessed(built).set_modified(built)).ok()?;
            found = folder.metadata().ok()?;
        }
        Some(Identity::of(&found) == self.identity)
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
