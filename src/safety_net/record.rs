//! The file by which a later run judges the copies of one that was killed. A run holds a lock on it, which the kernel
//! drops however the process ends.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

use super::stores::NotedStore;
use crate::launch::KeptCopies;

const NAME: &str = "unfinished.json";

/// The project, `KeptCopies::existing`, and the repositories.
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
    pub fn take_over(folder: &Path) -> Option<(Self, Notes)> {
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

/// Its run is alive, or was killed and has not been judged.
pub fn is_unfinished(folder: &Path) -> bool {
    folder.join(NAME).exists()
}
