//! What was blocked, and in which test.

mod blocked;
mod harmless;
mod json;
mod labels;
mod network_advice;
mod program;
mod text;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use std::io::{self, Write};

use super::kernel::{Answer, Caller};
use crate::base::error::{Result, notice};
use crate::base::lock;
use crate::base::supervisor::{ANSWER, ASK_FOR_BLOCKS, Blocks};
use crate::launch::{Job, NOT_STARTED};
use crate::policy::files;
use crate::policy::run::RunPolicy;
use labels::{Label, Labels};
use std::sync::Arc;

pub use blocked::{Action, Blocked, Cause};
use json::JsonFile;
pub use program::{is_yarn, program_of};

/// Bounds the memory. What comes after that is only counted.
const MOST_ENTRIES: usize = 1000;
/// Where stderr is no terminal, a line may be long.
const WIDTH_OF_A_LOG: usize = 160;

pub struct Report {
    pub labels: Labels,
    places: Landmarks,
    log: Mutex<Log>,
    json: Option<JsonFile>,
    is_strict: bool,
}

/// The folders by which a path is judged and shortened.
#[derive(Clone, Default)]
pub struct Landmarks {
    pub start: PathBuf,
    pub project: PathBuf,
    pub home: Option<PathBuf>,
    pub homes: Vec<PathBuf>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Entry {
    blocked: Blocked,
    label: Label,
    program: String,
}

#[derive(Default)]
struct Log {
    /// Each with its place in the order of first appearance, and its count.
    entries: HashMap<Entry, (u64, u64)>,
    by_test: HashMap<u64, Vec<Entry>>,
    appeared: u64,
    unlisted: u64,
}

/// The report of a run that has ended.
pub struct Summary {
    entries: Vec<(Entry, u64)>,
    unlisted: u64,
    leftovers: Vec<String>,
    places: Landmarks,
}

impl Report {
    pub fn new(job: &Job, policy: &Arc<RunPolicy>) -> Result<Arc<Self>> {
        let home = job.facts.developer.home.as_ref();
        let places = Landmarks {
            start: job.facts.start.clone(),
            project: policy.project.clone(),
            home: home
                .and_then(|home| home.canonicalize().ok())
                .filter(|home| policy.homes.contains(home)),
            homes: policy.homes.clone(),
        };
        Ok(Arc::new(Self {
            labels: Labels::default(),
            places,
            is_strict: job.is_strict(),
            log: Mutex::default(),
            json: job.report.as_deref().map(JsonFile::prepare).transpose()?,
        }))
    }

    /// Answers what `base::supervisor` sent from inside.
    pub fn answer(&self, caller: Caller, message: &[u8]) -> Answer {
        let message = String::from_utf8_lossy(message);
        if let Some((file, test)) = message.split_once('\0') {
            self.labels.announce(caller.thread, file, test);
        } else if message == ASK_FOR_BLOCKS
            && let Some(blocks) = self.blocks_of_test(caller)
        {
            return hand_over(&blocks).unwrap_or(Answer::Fail(nix::errno::Errno::EIO));
        }
        Answer::Return(ANSWER.into())
    }

    fn blocks_of_test(&self, caller: Caller) -> Option<Blocks> {
        let id = self.labels.close_test(caller.thread)?;
        let entries = lock(&self.log).by_test.remove(&id)?;
        let summary = Summary {
            entries: entries.into_iter().map(|entry| (entry, 1)).collect(),
            unlisted: 0,
            leftovers: Vec::new(),
            places: self.places.clone(),
        };
        Some(Blocks {
            text: summary.text(WIDTH_OF_A_LOG).trim().to_owned(),
            fails_test: self.is_strict,
        })
    }

    /// The run is not quiet.
    #[allow(dead_code)]
    pub fn note_call(&self) {}

    #[allow(dead_code)]
    pub fn note_exec(&self, caller: Caller, _program: &super::kernel::PathArg) {
        self.labels.note_exec(caller.thread);
    }

    /// The file had inline snapshots, and the run left it without any. `copy` holds its old content.
    #[allow(dead_code)]
    pub fn note_lost_snapshots(&self, caller: Caller, file: &Path, _copy: &Path) {
        self.note(
            caller,
            Blocked::write(file, files::Cause::InlineSnapshotsLost),
        );
    }

    /// Prints the report, and returns the exit code of the run.
    pub fn finish(&self, job: &Job, code: i32, leftovers: Vec<String>) -> i32 {
        let summary = self.summary(code != 0, leftovers);
        let terminal = terminal_size::terminal_size_of(io::stderr());
        let width = terminal.map_or(WIDTH_OF_A_LOG, |(width, _)| width.0.into());
        let _ = io::stderr().write_all(summary.text(width).as_bytes());
        job.explain_failure(code);
        let written = self
            .json
            .as_ref()
            .map_or(Ok(()), |json| json.write(&summary));
        match written.map_err(notice) {
            _ if code != 0 => code,
            Err(()) => NOT_STARTED,
            Ok(()) => i32::from(job.is_strict() && summary.has_blocked()),
        }
    }

    pub fn note(&self, caller: Caller, blocked: Blocked) {
        let Some(mut entry) = self.entry(caller, blocked) else {
            return;
        };
        let mut log = lock(&self.log);
        let is_blocked = entry.blocked.cause != Cause::File(files::Cause::ServedEmpty);
        if let Some(id) = entry.label.test_id.take().filter(|_| is_blocked) {
            let of_test = log.by_test.entry(id).or_default();
            if of_test.len() < 100 && !of_test.contains(&entry) {
                of_test.push(entry.clone());
            }
        }
        // Stand-ins, which every tool of every test reads, must leave room for what matters.
        let room = if is_blocked {
            MOST_ENTRIES
        } else {
            MOST_ENTRIES / 10
        };
        if let Some((_, count)) = log.entries.get_mut(&entry) {
            *count += 1;
        } else if log.entries.len() < room {
            log.appeared += 1;
            let place = log.appeared;
            log.entries.insert(entry, (place, 1));
        } else if is_blocked {
            log.unlisted += 1;
        }
    }

    /// Takes back one `note`, for which there is a better one now.
    pub fn withdraw(&self, caller: Caller, blocked: Blocked) {
        let Some(mut entry) = self.entry(caller, blocked) else {
            return;
        };
        entry.label.test_id = None;
        let mut log = lock(&self.log);
        match log.entries.get_mut(&entry) {
            Some((_, 1)) => _ = log.entries.remove(&entry),
            Some((_, count)) => *count -= 1,
            None => log.unlisted = log.unlisted.saturating_sub(1),
        }
    }

    /// Empties the log, and returns why each entry was blocked.
    pub fn take_causes(&self) -> Vec<Cause> {
        let log = std::mem::take(&mut *lock(&self.log));
        log.entries
            .keys()
            .map(|entry| entry.blocked.cause)
            .collect()
    }

    fn summary(&self, has_failed: bool, leftovers: Vec<String>) -> Summary {
        let log = std::mem::take(&mut *lock(&self.log));
        let mut entries: Vec<_> = log.entries.into_iter().collect();
        entries.retain(|(entry, _)| {
            has_failed || entry.blocked.cause != Cause::File(files::Cause::ServedEmpty)
        });
        entries.sort_by_key(|(_, (place, _))| *place);
        Summary {
            entries: entries
                .into_iter()
                .map(|(entry, (_, count))| (entry, count))
                .collect(),
            unlisted: log.unlisted,
            leftovers,
            places: self.places.clone(),
        }
    }

    fn entry(&self, caller: Caller, blocked: Blocked) -> Option<Entry> {
        // The proof at the start runs on a thread of our own, which has no test to name.
        if Path::new(&format!("/proc/self/task/{}", caller.thread)).exists() {
            return Some(Entry {
                blocked,
                label: Label::default(),
                program: String::new(),
            });
        }
        let program = program_of(caller.thread);
        if harmless::is_harmless(&blocked, &program, &self.places) {
            return None;
        }
        let mut label = self.labels.of(caller.thread);
        label.file = label.file.or_else(|| program::test_file_of(caller.thread));
        Some(Entry {
            blocked,
            label,
            program,
        })
    }
}

impl Summary {
    pub fn has_blocked(&self) -> bool {
        self.entries
            .iter()
            .any(|(entry, _)| entry.blocked.cause != Cause::File(files::Cause::ServedEmpty))
    }
}

fn hand_over(blocks: &Blocks) -> io::Result<Answer> {
    use nix::sys::memfd::{MFdFlags, memfd_create};
    use std::os::unix::fs::FileExt;

    let file = std::fs::File::from(memfd_create("stricttest", MFdFlags::MFD_CLOEXEC)?);
    file.write_all_at(&serde_json::to_vec(blocks)?, 0)?;
    Ok(Answer::Hand {
        file: file.into(),
        closes_on_exec: true,
    })
}
