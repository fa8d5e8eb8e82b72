//! How a project was when a run began, and the comparison afterwards.

use std::path::{Path, PathBuf};

use super::changes::{self, Change};
use super::files::NotedFile;
use super::record::Record;
use super::rule::FileRule;
use super::stores::NotedStore;
use super::{copying, survey, thinning};
use crate::launch::KeptCopies;
use crate::launch::parallel;

pub struct Notes {
    copies: KeptCopies,
    files: Vec<NotedFile>,
    stores: Vec<NotedStore>,
    record: Option<Record>,
}

impl Notes {
    /// Nothing here stops the tests. What cannot be done is named.
    pub fn take(rule: &FileRule, mut copies: KeptCopies) -> Self {
        let project = &rule.policy.project;
        let survey = survey::survey(rule);
        let (stores, mut files, mut gaps) = (survey.stores, survey.committed, survey.gaps);
        // Before any copy, so that it finds room on a disk that is nearly full.
        let record = Record::write(project, &stores, &mut copies).ok();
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

    /// `None` unless the folder is that of a killed run in this project.
    pub fn of_killed_run(folder: PathBuf, project: &Path, all: &KeptCopies) -> Option<Self> {
        let (record, (its_project, existing, stores)) = Record::take_over(&folder)?;
        if its_project != project {
            return None;
        }
        let files = copying::noted_by_killed_run(&folder, project);
        let copies = all.of_run(folder, existing.into());
        copies.discard_incoming();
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
        let mut changed = Vec::new();
        for (file, has_changed) in self.files.iter().zip(answers) {
            if has_changed {
                found.extend(file.change(rule, &self.stores));
                changed.push(file);
            }
        }
        copying::put_away(&changed, &self.copies);
        let fails_strict = found.iter().any(|change| !change.is_snapshot_update);
        changes::print(when, found, &mut self.copies);
        if let Some(record) = self.record {
            record.close(&self.copies);
        }
        self.copies.expire();
        if !changed.is_empty() {
            thinning::thin_out(&self.copies);
        }
        fails_strict
    }
}
