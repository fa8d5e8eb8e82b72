//! The file by which a later run judges the copies of one that was killed. A run holds a lock on it, which the kernel
//! drops however the process ends.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::changes::{self, Change, Old};
use super::files::{self, is_like_copy, verb_for};
use super::stores::NotedStore;
use crate::launch::KeptCopies;

const NAME: &str = "unfinished.json";

/// The project, `KeptCopies::existing`, and the repositories. The copies of files need no list: they are one.
type Notes = (OsString, OsString, Vec<NotedStore>);

pub struct Record {
    path: PathBuf,
    lock: File,
}

impl Record {
    pub fn write(
        project: &Path,
        stores: &[NotedStore],
        copies: &mut KeptCopies,
    ) -> io::Result<Self> {
        let notes = (project.as_os_str(), copies.existing().as_os_str(), stores);
        let bytes = serde_json::to_vec(&notes)?;
        let path = copies.create()?.join(NAME);
        let fill = || {
            let mut lock = File::create_new(&path)?;
            // Where the file system has no locks, no other run can take this one either.
            let _ = lock.lock();
            lock.write_all(&bytes).map(|()| lock)
        };
        let lock = fill().inspect_err(|_| copies.discard(&path))?;
        Ok(Self { path, lock })
    }

    /// `None` while its run is alive, and once that has finished.
    fn take_over(folder: &Path) -> Option<(Self, Notes)> {
        let path = folder.join(NAME);
        let lock = File::options().read(true).write(true).open(&path).ok()?;
        lock.try_lock().ok().filter(|()| path.exists())?;
        let notes = serde_json::from_reader(BufReader::new(&lock)).ok()?;
        Some((Self { path, lock }, notes))
    }

    /// The run's folder goes too, unless copies stay in it.
    pub fn close(self, copies: &KeptCopies) {
        let _ = fs::remove_file(&self.path);
        // Windows removes no folder while a file in it is open.
        drop(self.lock);
        copies.discard(&self.path);
    }
}

/// What it finds fails no run, since the developer has usually worked on since.
pub fn judge_killed_runs(project: &Path, all: &KeptCopies) {
    for folder in all.runs() {
        let killed = Record::take_over(&folder).filter(|(_, (own, ..))| own == project);
        let Some((record, (_, existing, stores))) = killed else {
            continue;
        };
        let mirror = folder.join(files::FOLDER);
        let mut copies = all.of_run(folder, existing.into());
        copies.discard_incoming();
        let mut found = Vec::new();
        for store in &stores {
            found.extend(store.changes(project, &mut copies));
        }
        let entries: Vec<_> = WalkDir::new(&mirror).into_iter().flatten().collect();
        for copy in entries.iter().filter(|it| !it.file_type().is_dir()) {
            let relative = copy.path().strip_prefix(&mirror).unwrap_or(copy.path());
            let file = project.join(relative);
            if is_like_copy(&file, copy.path()) {
                copies.discard(copy.path());
            } else {
                found.push(Change::of_file(
                    relative,
                    verb_for(&file.symlink_metadata()),
                    Old::Copied,
                ));
            }
        }
        changes::print(
            "since the start of an earlier run that was killed",
            found,
            &mut copies,
        );
        record.close(&copies);
    }
}
