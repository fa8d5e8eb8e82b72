//! The entries that this run made.
//!
//! A path alone would not do: the developer's editor may put another file there. But the kernel makes an entry only
//! after we have answered, so it is first expected, and gets its identity as soon as it is seen.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};
use std::{io, thread};

use nix::errno::Errno;

use super::{EarlierRuns, entry_at};
use crate::base::identity::FileId;
use crate::base::lock;
use crate::base::paths::{children, moved};
use crate::guard::calls;
use crate::guard::kernel::Caller;
use crate::launch::processes::{Process, ProcessTree};

const LOOK_EVERY: Duration = Duration::from_millis(20);
/// A call that has had no effect by then has failed.
const PATIENCE: Duration = Duration::from_secs(2);
/// A file that was modified this long after the run last had it open for writing is the developer's from then on.
pub const WRITING_TAKES: Duration = Duration::from_secs(3);
const LOOK_FOR_OPEN_FILES_EVERY: Duration = Duration::from_secs(1);
const FEWEST_TO_PRUNE: usize = 4096;

pub struct CreatedFiles {
    records: Mutex<Records>,
    has_work: Condvar,
    earlier: EarlierRuns,
}

#[derive(Default)]
struct Records {
    known: BTreeMap<PathBuf, Created>,
    expected: HashMap<PathBuf, Vec<Claim>>,
    /// Where an entry of the developer's is or was. Later runs do not get these.
    lent: HashSet<PathBuf>,
    after_last_pruning: usize,
    /// The run may have one of these files open for writing.
    may_be_writing: bool,
    /// There an entry of a lower layer is born again when it is first changed, and so are the folders above it.
    is_on_overlayfs: bool,
}

#[derive(Clone, Copy)]
struct Created {
    id: FileId,
    written: SystemTime,
}

/// A call that may make an entry, or give it another identity as a copy-up on overlayfs does.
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

impl Created {
    /// A test may set the time of modification ahead, and a new hard link moves the time of change. An edit moves both.
    fn was_edited(&self, found: &Metadata) -> bool {
        let limit = self.written + WRITING_TAKES;
        let changed = UNIX_EPOCH + Duration::new(found.ctime() as u64, found.ctime_nsec() as u32);
        found.is_file() && changed > limit && found.modified().is_ok_and(|time| time > limit)
    }
}

impl CreatedFiles {
    pub fn start(earlier: EarlierRuns, is_on_overlayfs: bool) -> io::Result<Arc<Self>> {
        let records = Records {
            is_on_overlayfs,
            ..Records::default()
        };
        let created = Arc::new(Self {
            records: Mutex::new(records),
            has_work: Condvar::new(),
            earlier,
        });
        let watched = Arc::clone(&created);
        thread::Builder::new().spawn(move || watched.keep_up())?;
        Ok(created)
    }

    /// The caller is about to make the entry.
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

    /// The caller is about to change the entry in place.
    pub fn note_change(&self, path: &Path, caller: Caller) {
        self.add(path.to_owned());
        if lock(&self.records).is_on_overlayfs {
            self.expect(path, caller);
        }
    }

    /// For an entry that is there already.
    pub fn add(&self, path: PathBuf) {
        let mut records = lock(&self.records);
        if let Ok(found) = entry_at(&path) {
            records.insert(path, &found);
            self.has_work.notify_one();
        }
    }

    pub fn lend(&self, path: &Path) {
        lock(&self.records).lent.insert(path.to_owned());
    }

    pub fn is_lent(&self, path: &Path) -> bool {
        lock(&self.records).lent.contains(path)
    }

    /// It looks at the disk under the lock, so that an older look never replaces a newer one in the record.
    pub fn has(&self, path: &Path) -> bool {
        let mut records = lock(&self.records);
        let found = match entry_at(path) {
            Ok(found) => found,
            // Another process of the run has removed it since the caller's look.
            Err(Errno::ENOENT) => {
                return records.known.contains_key(path) || records.expected.contains_key(path);
            }
            Err(_) => return false,
        };
        records.identify(path, &found);
        if records.has(path, &found) {
            return true;
        }
        let is_earlier_runs = self.earlier.has(path, &found);
        // This run is about to change what the folder holds, and with that its time.
        if is_earlier_runs && found.is_dir() {
            records.insert(path.to_owned(), &found);
        }
        is_earlier_runs
    }

    /// Makes the call, and moves what is known or expected below the two paths along with it.
    pub fn rename(
        &self,
        from: &Path,
        to: &Path,
        swaps: bool,
        call: impl FnOnce() -> Result<(), Errno>,
    ) -> Result<(), Errno> {
        let mut records = lock(&self.records);
        call()?;
        let new_path =
            |path: &Path| moved(path, from, to).or_else(|| moved(path, to, from).filter(|_| swaps));
        let mut known = records.take_known_below(from);
        known.extend(records.take_known_below(to));
        records.known.extend(
            known
                .into_iter()
                .filter_map(|(path, it)| Some((new_path(&path)?, it))),
        );
        // A call that was answered before may still run, by its old path or in the folder that has moved.
        let expected = records.expected.iter();
        let claims: Vec<_> = expected
            .filter_map(|(path, it)| Some((new_path(path)?, it.clone())))
            .collect();
        for (path, claims) in claims {
            let there = records.expected.entry(path).or_default();
            there.retain(|old| claims.iter().all(|new| new.thread != old.thread));
            there.extend(claims);
        }
        Ok(())
    }

    /// Hands what is left of this run's entries to later runs.
    pub fn save(&self) {
        let mut records = lock(&self.records);
        records.identify_expected();
        let left = records.known.keys().filter_map(|path| {
            let found = entry_at(path).ok()?;
            let is_left = records.has(path, &found) && !records.lent.contains(path);
            is_left.then_some((path.as_path(), found))
        });
        self.earlier.save(left);
    }

    fn keep_up(&self) {
        let mut last_look = Instant::now();
        loop {
            let is_idle =
                |records: &mut Records| !records.may_be_writing && records.expected.is_empty();
            drop(self.has_work.wait_while(lock(&self.records), is_idle));
            thread::sleep(LOOK_EVERY);
            if last_look.elapsed() >= LOOK_FOR_OPEN_FILES_EVERY {
                last_look = Instant::now();
                self.note_open_files();
            }
            let mut records = lock(&self.records);
            records.identify_expected();
            if records.known.len() > FEWEST_TO_PRUNE.max(2 * records.after_last_pruning) {
                records.forget_what_is_gone();
            }
        }
    }

    /// The supervisor sees no `write`. A log or a database that the run holds open must not pass for an edited file.
    fn note_open_files(&self) {
        lock(&self.records).may_be_writing = false;
        let open = files_open_for_writing();
        let records = &mut *lock(&self.records);
        for path in open {
            if let Some(created) = records.known.get_mut(&path) {
                created.written = SystemTime::now();
                records.may_be_writing = true;
            }
        }
    }
}

/// The mode of a link in `/proc/PID/fd` tells how the file was opened.
fn files_open_for_writing() -> Vec<PathBuf> {
    let processes = ProcessTree::of_this_process().map(|tree| tree.living());
    let links_of = |process: Process| children(format!("/proc/{}/fd", process.id).as_ref());
    let links = processes.into_iter().flatten().flat_map(links_of);
    links
        .filter(|link| entry_at(link).is_ok_and(|found| found.mode() & libc::S_IWUSR != 0))
        .filter_map(|link| fs::read_link(link).ok())
        .collect()
}

impl Records {
    fn has(&self, path: &Path, found: &Metadata) -> bool {
        let created = self.known.get(path);
        created.is_some_and(|it| it.id == self.id_of(found) && !it.was_edited(found))
    }

    fn id_of(&self, found: &Metadata) -> FileId {
        match found.is_dir() && self.is_on_overlayfs {
            true => FileId::of(found).without_birth(),
            false => FileId::of(found),
        }
    }

    /// Returns whether that identity is new there.
    fn insert(&mut self, path: PathBuf, found: &Metadata) -> bool {
        let (id, written) = (self.id_of(found), SystemTime::now());
        self.may_be_writing = true;
        let before = self.known.insert(path, Created { id, written });
        before.is_none_or(|before| before.id != id)
    }

    fn take_known_below(&mut self, top: &Path) -> Vec<(PathBuf, Created)> {
        let below = self.known.range(top.to_owned()..).map(|(path, _)| path);
        let paths: Vec<_> = below
            .take_while(|path| path.starts_with(top))
            .cloned()
            .collect();
        paths
            .iter()
            .filter_map(|path| self.known.remove_entry(path))
            .collect()
    }

    fn identify(&mut self, path: &Path, found: &Metadata) {
        let Some(claims) = self.expected.get(path).map(Vec::len) else {
            return;
        };
        // Of several calls, any may still be under way, and make the entry anew once another process has removed it.
        if self.insert(path.to_owned(), found) && claims == 1 {
            self.expected.remove(path);
        }
    }

    fn identify_expected(&mut self) {
        for path in self.expected.keys().cloned().collect::<Vec<_>>() {
            // The run may have closed its folder for a moment.
            if self.look_at(&path) == Err(Errno::EACCES) {
                continue;
            }
            let Some(claims) = self.expected.get(&path) else {
                continue;
            };
            let open: Vec<_> = claims
                .iter()
                .copied()
                .filter(Claim::may_be_under_way)
                .collect();
            // A call may have ended since the first look.
            if self.look_at(&path) != Err(Errno::EACCES) && open.is_empty() {
                self.expected.remove(&path);
            } else if let Some(claims) = self.expected.get_mut(&path) {
                *claims = open;
            }
        }
    }

    fn look_at(&mut self, path: &Path) -> Result<(), Errno> {
        entry_at(path).map(|found| self.identify(path, &found))
    }

    fn forget_what_is_gone(&mut self) {
        self.known
            .retain(|path, _| !matches!(entry_at(path), Err(Errno::ENOENT | Errno::ENOTDIR)));
        self.after_last_pruning = self.known.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn without_a_thread(folder: &Path) -> CreatedFiles {
        CreatedFiles {
            records: Mutex::default(),
            has_work: Condvar::new(),
            earlier: EarlierRuns::of(folder, folder),
        }
    }

    fn replace(path: &Path) {
        let other = path.with_extension("new");
        fs::write(&other, "").unwrap();
        fs::rename(&other, path).unwrap();
    }

    #[test]
    fn a_file_that_takes_the_place_of_the_runs_is_not_the_runs() {
        let folder = tempfile::tempdir().unwrap();
        let (path, created) = (folder.path().join("a"), without_a_thread(folder.path()));
        created.expect(&path, Caller { thread: 0 });
        fs::write(&path, "").unwrap();
        assert!(created.has(&path));
        replace(&path);
        assert!(!created.has(&path));
    }

    #[test]
    fn of_two_calls_the_slower_may_make_the_entry_again() {
        let folder = tempfile::tempdir().unwrap();
        let (path, created) = (folder.path().join("a"), without_a_thread(folder.path()));
        for thread in [1, 2] {
            created.expect(&path, Caller { thread });
        }
        for _ in 0..2 {
            replace(&path);
            assert!(created.has(&path));
        }
    }

    #[test]
    fn an_entry_that_is_made_after_its_folder_has_moved_is_the_runs() {
        let folder = tempfile::tempdir().unwrap();
        let (old, new) = (folder.path().join("a"), folder.path().join("b"));
        let created = without_a_thread(folder.path());
        fs::create_dir(&old).unwrap();
        created.expect(&old.join("late"), Caller { thread: 0 });
        let call = || fs::rename(&old, &new).map_err(|_| Errno::EIO);
        created.rename(&old, &new, false, call).unwrap();
        let late = new.join("late");
        fs::write(&late, "").unwrap();
        assert!(created.has(&late));
    }

    #[test]
    fn what_is_gone_or_never_came_is_forgotten() {
        let folder = tempfile::tempdir().unwrap();
        let found = entry_at(folder.path()).unwrap();
        let claim = Claim {
            thread: std::process::id() as i32,
            answered: Instant::now() - PATIENCE,
        };
        let mut records = Records::default();
        records
            .expected
            .insert(folder.path().join("failed"), vec![claim]);
        for path in [folder.path().to_owned(), folder.path().join("removed")] {
            records.insert(path, &found);
        }
        records.identify_expected();
        records.forget_what_is_gone();
        assert_eq!((records.expected.len(), records.known.len()), (0, 1));
    }
}
