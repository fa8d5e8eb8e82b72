//! How a project was when a run began, and the comparison afterwards.
//!
//! A record in the run's folder lets a later run judge the copies of one that was killed. A run holds a lock on it,
//! which the kernel drops however the process ends.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

use super::changes::{self, Change};
use super::copying::{self, RECORD};
use super::files::NotedFile;
use super::rule::FileRule;
use super::stores::NotedStore;
use super::{survey, thinning};
use crate::launch::{KeptCopies, parallel};

pub struct Notes {
    copies: KeptCopies,
    files: Vec<NotedFile>,
    stores: Vec<NotedStore>,
    record: Option<File>,
}

impl Notes {
    /// Nothing here stops the tests. What cannot be done is named.
    pub fn take(rule: &FileRule, mut copies: KeptCopies) -> Self {
        let project = &rule.policy.project;
        let survey = survey::survey(rule);
        let (stores, mut files, mut gaps) = (survey.stores, survey.committed, survey.gaps);
        // Before any copy, so that it finds room on a disk that is nearly full.
        let record = write_record(&stores, &mut copies).ok();
        for store in &stores {
            store.keep(project, &mut copies, &mut gaps);
        }
        let copied = copying::copy(survey.exposed, project, &mut copies, &mut gaps);
        files.extend(copied);
        changes::name_gaps(gaps, project);
        Self {
            copies,
            files,
            stores,
            record,
        }
    }

    /// `None` unless the folder is that of a killed run.
    pub fn of_killed_run(folder: PathBuf, project: &Path, all: &KeptCopies) -> Option<Self> {
        let path = folder.join(RECORD);
        let record = File::options().read(true).write(true).open(&path).ok()?;
        record.try_lock().ok().filter(|()| path.exists())?;
        let (existing, stores): (OsString, _) =
            serde_json::from_reader(BufReader::new(&record)).ok()?;
        let files = copying::noted_by_killed_run(&folder, project);
        let copies = all.of_killed_run(folder, existing.into());
        Some(Self {
            copies,
            files,
            stores,
            record: Some(record),
        })
    }

    /// Prints what has changed, with what was `found` elsewhere, and returns whether that fails a strict run.
    pub fn compare(mut self, rule: &FileRule, when: &str, mut found: Vec<Change>) -> bool {
        for store in &self.stores {
            found.extend(store.changes(&rule.policy.project, &mut self.copies));
        }
        let answers = parallel::map(&self.files, NotedFile::compare_and_discard);
        let files = self.files.iter().zip(answers);
        let changed: Vec<_> = files
            .filter_map(|(file, has_changed)| has_changed.then_some(file))
            .collect();
        if !changed.is_empty() {
            let commits = Vec::from_iter(self.stores.iter().map(NotedStore::surviving_commit));
            found.extend(
                changed
                    .iter()
                    .filter_map(|file| file.change(rule, &commits)),
            );
        }
        copying::put_away(&changed, &self.copies);
        let fails_strict = found.iter().any(|change| !change.is_snapshot_update);
        changes::print(when, found, &mut self.copies);
        if let (Some(record), Some(folder)) = (self.record, self.copies.path()) {
            let _ = fs::remove_file(folder.join(RECORD));
            // Windows removes no folder while a file in it is open.
            drop(record);
            self.copies.discard(&folder.join(RECORD));
        }
        self.copies.expire();
        if !changed.is_empty() {
            thinning::thin_out(&self.copies);
        }
        fails_strict
    }
}

fn write_record(stores: &[NotedStore], copies: &mut KeptCopies) -> io::Result<File> {
    let bytes = serde_json::to_vec(&(copies.existing.as_os_str(), stores))?;
    let path = copies.create()?.join(RECORD);
    let written = File::create_new(&path).and_then(|mut record| {
        // Where the file system has no locks, no other run can take this one either.
        let _ = record.lock();
        record.write_all(&bytes).map(|()| record)
    });
    written.inspect_err(|_| copies.discard(&path))
}
