//! The entries that this run made.
//!
//! A path alone would not do: the developer's editor may put another file there. But an entry is made only after we
//! have answered, so it is first expected, and gets its identity as soon as it is seen.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant, SystemTime};
use std::{io, thread};

use super::entry_at;
use crate::base::lock;
use crate::guard::calls;
use crate::guard::kernel::Caller;

const LOOK_EVERY: Duration = Duration::from_millis(20);
/// A call that has had no effect by then has failed.
const PATIENCE: Duration = Duration::from_secs(2);
const FEWEST_TO_PRUNE: usize = 4096;

/// File systems hand out an inode's number again at once, so its time of birth belongs to it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Identity(u64, u64, Option<SystemTime>);

impl Identity {
    pub fn of(found: &Metadata) -> Self {
        Self(found.dev(), found.ino(), found.created().ok())
    }
}

#[derive(Default)]
pub struct CreatedFiles {
    records: Mutex<Records>,
    has_work: Condvar,
}

/// A call that may make an entry.
#[derive(Clone, Copy)]
struct Claim {
    thread: i32,
    answered: Instant,
}

impl Claim {
    /// It is over once its thread has ended, or sleeps in a call of another kind.
    fn may_be_under_way(&self) -> bool {
        let state = fs::read_to_string(format!("/proc/{}/syscall", self.thread));
        let is_in_it = |state: String| match state.split(' ').next().map(str::parse) {
            Some(Ok(number)) => calls::may_be_held(number),
            _ => true,
        };
        self.answered.elapsed() < PATIENCE && state.is_ok_and(is_in_it)
    }
}

#[derive(Default)]
struct Records {
    expected: HashMap<PathBuf, Vec<Claim>>,
    /// Each with the time at which it was noted.
    known: HashMap<(PathBuf, Identity), Instant>,
    after_last_pruning: usize,
}

impl CreatedFiles {
    pub fn start() -> io::Result<Arc<Self>> {
        let made = Arc::new(Self::default());
        let watched = Arc::clone(&made);
        thread::Builder::new().spawn(move || watched.keep_up())?;
        Ok(made)
    }

    pub fn expect(&self, path: &Path, caller: Caller) {
        let mut records = lock(&self.records);
        let claims = records.expected.entry(path.to_owned()).or_default();
        // A thread makes one call at a time.
        claims.retain(|claim| claim.thread != caller.thread);
        claims.push(Claim {
            thread: caller.thread,
            answered: Instant::now(),
        });
        self.has_work.notify_one();
    }

    /// For an entry that exists, and is at this path or is about to be.
    pub fn add(&self, path: PathBuf, found: &Metadata) {
        let mut records = lock(&self.records);
        records
            .known
            .insert((path, Identity::of(found)), Instant::now());
        self.has_work.notify_one();
    }

    pub fn has(&self, path: &Path, found: &Metadata) -> bool {
        let mut records = lock(&self.records);
        records.identify(path, found);
        records
            .known
            .contains_key(&(path.to_owned(), Identity::of(found)))
    }

    fn keep_up(&self) {
        loop {
            let is_idle =
                |records: &mut Records| records.expected.is_empty() && !records.has_doubled();
            drop(self.has_work.wait_while(lock(&self.records), is_idle));
            thread::sleep(LOOK_EVERY);
            let mut records = lock(&self.records);
            records.identify_expected();
            if records.has_doubled() {
                records.forget_what_is_gone();
            }
        }
    }
}

impl Records {
    fn has_doubled(&self) -> bool {
        self.known.len() > FEWEST_TO_PRUNE.max(2 * self.after_last_pruning)
    }

    fn identify(&mut self, path: &Path, found: &Metadata) {
        let Some(claims) = self.expected.get(path) else {
            return;
        };
        let is_new = self
            .known
            .insert((path.to_owned(), Identity::of(found)), Instant::now())
            .is_none();
        // Of several calls, any may still be under way, and make the entry anew once another process has removed it.
        if is_new && claims.len() == 1 {
            self.expected.remove(path);
        }
    }

    fn identify_expected(&mut self) {
        for path in self.expected.keys().cloned().collect::<Vec<_>>() {
            self.look_at(&path);
            let Some(claims) = self.expected.get(&path) else {
                continue;
            };
            let open: Vec<_> = claims
                .iter()
                .copied()
                .filter(Claim::may_be_under_way)
                .collect();
            // A call may have ended since the first look.
            self.look_at(&path);
            if open.is_empty() {
                self.expected.remove(&path);
            } else if let Some(claims) = self.expected.get_mut(&path) {
                *claims = open;
            }
        }
    }

    fn look_at(&mut self, path: &Path) {
        if let Ok(found) = entry_at(path) {
            self.identify(path, &found);
        }
    }

    fn forget_what_is_gone(&mut self) {
        self.known.retain(|(path, identity), answered| {
            // The rename that brings it here may still be under way.
            answered.elapsed() < PATIENCE
                || entry_at(path).is_ok_and(|it| Identity::of(&it) == *identity)
        });
        self.after_last_pruning = self.known.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_takes_the_place_of_the_runs_is_not_the_runs() {
        let folder = tempfile::tempdir().unwrap();
        let (path, saved) = (folder.path().join("a"), folder.path().join("saved"));
        let made = CreatedFiles::default();
        made.expect(&path, Caller { thread: 0 });
        fs::write(&path, "").unwrap();
        lock(&made.records).identify_expected();
        assert!(made.has(&path, &entry_at(&path).unwrap()));
        fs::write(&saved, "")
            .and_then(|()| fs::rename(&saved, &path))
            .unwrap();
        assert!(!made.has(&path, &entry_at(&path).unwrap()));
    }

    #[test]
    fn of_two_calls_the_slower_may_make_the_entry_again() {
        let folder = tempfile::tempdir().unwrap();
        let (path, other) = (folder.path().join("a"), folder.path().join("b"));
        let made = CreatedFiles::default();
        for thread in [1, 2] {
            made.expect(&path, Caller { thread });
        }
        for _ in 0..2 {
            fs::write(&other, "")
                .and_then(|()| fs::rename(&other, &path))
                .unwrap();
            assert!(made.has(&path, &entry_at(&path).unwrap()));
        }
    }

    #[test]
    fn what_is_gone_or_never_came_is_forgotten() {
        let folder = tempfile::tempdir().unwrap();
        let identity = Identity::of(&entry_at(folder.path()).unwrap());
        let long_ago = Instant::now() - PATIENCE;
        let mut records = Records::default();
        records.expected.insert(
            folder.path().join("failed"),
            vec![Claim {
                thread: std::process::id() as i32,
                answered: long_ago,
            }],
        );
        for path in [folder.path().to_owned(), folder.path().join("removed")] {
            records.known.insert((path, identity), long_ago);
        }
        records.identify_expected();
        records.forget_what_is_gone();
        assert_eq!((records.expected.len(), records.known.len()), (0, 1));
    }
}
