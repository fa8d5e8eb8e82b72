//! What was blocked, in which test, and what to do about it.
//!
//! A block is dropped if it is `harmless`, gets its test from `labels`, and is counted in `log`. For printing, `lines`
//! groups the blocks by folder, `advice` finds the fix for each line, and `text` lays them out.

mod advice;
mod blocked;
mod expected;
mod folders;
mod harmless;
mod json;
mod labels;
mod lines;
mod log;
mod network_advice;
mod printing;
mod program;
mod secret_files;
mod settings;
mod text;

use std::path::Path;
use std::sync::{Arc, Mutex};

use crate::base::error::Result;
use crate::base::lock;
use crate::base::supervisor::ASK_FOR_BLOCKS;
use crate::facts::git::Worktree;
use crate::launch::Job;
use crate::launch::processes::{Caller, program_of};
use crate::policy::run::RunPolicy;
use crate::policy::{files, net};
use advice::Adviser;
use expected::Expected;
use folders::Folders;
use labels::Labels;
use log::{LogEntry, Severity};
use printing::Speaker;

pub use blocked::{Action, Blocked, Cause};

pub struct Report {
    pub labels: Labels,
    climbers: harmless::Climbers,
    expected: Vec<Expected>,
    policy: Arc<RunPolicy>,
    proved: Mutex<Vec<Cause>>,
    pub speaker: Arc<Speaker>,
}

impl Report {
    pub fn new(job: &Job, policy: &Arc<RunPolicy>, worktree: &Arc<Worktree>) -> Result<Arc<Self>> {
        let home = job.facts.developer.home.as_deref();
        let expected = job.settings.expect.iter();
        let expected = expected
            .map(|(folder, text)| Expected::parse(text, folder, home.unwrap_or(folder)))
            .collect::<Result<_>>()?;
        let adviser = Adviser {
            folders: Folders::new(job, policy, worktree),
            withheld: Arc::clone(&job.withheld),
        };
        Ok(Arc::new(Self {
            labels: Labels::default(),
            climbers: harmless::Climbers::default(),
            expected,
            policy: Arc::clone(policy),
            proved: Mutex::default(),
            speaker: Speaker::new(job, adviser)?,
        }))
    }

    pub fn note(&self, caller: Caller, blocked: Blocked) {
        let policy = &self.policy;
        // The proof has no program or test to name, and no setting may hide its blocks.
        if caller.is_proof() {
            return lock(&self.proved).push(blocked.cause);
        }
        let program = program_of(caller.thread);
        let is_climbing = program == "node"
            && self
                .climbers
                .record_parent_listing(caller.thread, &blocked, policy);
        if is_climbing || harmless::is_harmless(&blocked, &program, policy) {
            return;
        }
        // The network notes a remote address on a thread of its own, which may wait for a name server.
        let may_look_up = blocked.cause == Cause::Network(net::NetworkCause::Remote)
            && net::lets_lookups_through(policy);
        let covers = |expected: &Expected| expected.covers(&blocked, may_look_up);
        let severity = Severity::of(&blocked, self.expected.iter().any(covers));
        let mut label = self.labels.of(caller.thread);
        label.file = label.file.or_else(|| program::test_file_of(caller.thread));
        lock(&self.speaker.log).add(LogEntry {
            blocked,
            label,
            program,
            severity,
        });
        if severity == Severity::Block {
            self.speaker.print_when_quiet();
        }
    }

    /// The file had inline snapshots, and the run left it without any. `copy` holds its old content, unless git does.
    pub fn note_lost_snapshots(&self, caller: Caller, file: &Path, copy: Option<&Path>) {
        let blocked = Blocked {
            detail: copy.map(|it| it.display().to_string()),
            ..Blocked::write(file, files::FileCause::InlineSnapshotsLost)
        };
        self.note(caller, blocked);
    }

    /// Takes what `base::supervisor` sent from inside. A test that asks for its blocks gets them as JSON.
    pub fn answer(&self, caller: Caller, message: &[u8]) -> Option<Vec<u8>> {
        let message = String::from_utf8_lossy(message);
        if let Some((file, test)) = message.split_once('\0') {
            self.labels.announce(caller.thread, file, test);
        }
        if message != ASK_FOR_BLOCKS {
            return None;
        }
        let id = self.labels.close_test(caller.thread)?;
        let entries = lock(&self.speaker.log).take_of_test(id)?;
        serde_json::to_vec(&self.speaker.blocks_for_test(&entries)).ok()
    }

    /// Why each attempt of the proof was blocked, since this was last asked.
    pub fn take_causes(&self) -> Vec<Cause> {
        std::mem::take(&mut lock(&self.proved))
    }
}
