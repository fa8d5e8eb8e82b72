//! The entries of a run, counted, in bounded memory.

use std::collections::{BTreeMap, HashMap};

use super::labels::Label;
use super::{Blocked, Cause};
use crate::policy::{files, net};

const MOST_BLOCKS: usize = 1000;
/// Expected blocks and hints have room of their own, so that they never push a block out.
const MOST_OTHERS: usize = 200;
/// Under some runners no test asks for its blocks.
const MOST_WAITING_TESTS: usize = 100;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct LogEntry {
    pub blocked: Blocked,
    pub label: Label,
    pub program: String,
    pub severity: Severity,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Severity {
    /// It is shown, and fails a strict run.
    Block,
    /// `expect` lists it, so only the JSON report has it.
    Expected,
    /// Nothing was refused, so it is shown only after a failure, which it may explain.
    Hint,
}

impl Severity {
    pub fn of(blocked: &Blocked, is_expected: bool) -> Self {
        match blocked.cause {
            // No setting may hide that a file has lost its content.
            Cause::File(files::FileCause::InlineSnapshotsLost) => Self::Block,
            _ if is_expected => Self::Expected,
            Cause::File(files::FileCause::ServedEmpty) => Self::Hint,
            // A test of whether the port is open looks the same.
            Cause::Network(net::NetworkCause::PerhapsWantsTls) => Self::Hint,
            _ => Self::Block,
        }
    }
}

#[derive(Clone, Default)]
pub struct Entries {
    /// Each with its count, in the order of their first appearance.
    pub counted: Vec<(LogEntry, u64)>,
    /// The blocked attempts for which there was no room.
    pub unlisted: u64,
    positions: HashMap<LogEntry, usize>,
    /// By severity.
    sizes: [usize; 3],
}

impl Entries {
    fn add(&mut self, entry: LogEntry) {
        let size = &mut self.sizes[entry.severity as usize];
        let is_block = entry.severity == Severity::Block;
        if let Some(position) = self.positions.get(&entry) {
            self.counted[*position].1 += 1;
        } else if *size < if is_block { MOST_BLOCKS } else { MOST_OTHERS } {
            *size += 1;
            self.positions.insert(entry.clone(), self.counted.len());
            self.counted.push((entry, 1));
        } else if is_block {
            self.unlisted += 1;
        }
    }

    pub fn of_severity(&self, severity: Severity) -> Vec<&(LogEntry, u64)> {
        let all = self.counted.iter();
        all.filter(|(entry, _)| entry.severity == severity)
            .collect()
    }

    pub fn block_count(&self) -> usize {
        self.sizes[Severity::Block as usize]
    }
}

#[derive(Default)]
pub struct Log {
    pub all: Entries,
    /// By the test's id, until the test asks for them.
    by_test: BTreeMap<u64, Entries>,
}

impl Log {
    pub fn add(&mut self, mut entry: LogEntry) {
        // In the run's list, the retries of a test share their entries.
        if let Some(id) = entry.label.test_id.take()
            && is_for_the_test(&entry)
        {
            self.by_test.entry(id).or_default().add(entry.clone());
            if self.by_test.len() > MOST_WAITING_TESTS {
                self.by_test.pop_first();
            }
        }
        self.all.add(entry);
    }

    pub fn take_of_test(&mut self, id: u64) -> Option<Entries> {
        self.by_test.remove(&id)
    }
}

/// Nearly every tool reads a file that is shown as empty, so those would be added to most failures.
fn is_for_the_test(entry: &LogEntry) -> bool {
    entry.severity != Severity::Expected
        && entry.blocked.cause != Cause::File(files::FileCause::ServedEmpty)
}
