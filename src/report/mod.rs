//! What was blocked, in which test, and what to do about it.
//!
//! A block is dropped if it is `harmless`, gets its test from `labels`, and is counted in `log`. For printing, `lines`
//! groups the blocks by folder, `advice` finds the fix for each line, and `text` lays them out.

mod advice;
mod blocked;
mod expected;
mod harmless;
mod json;
mod labels;
mod lines;
mod log;
mod network_advice;
mod places;
mod printing;
mod program;
mod settings;
mod text;

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};

use nix::errno::Errno;
use nix::sys::memfd::{MFdFlags, memfd_create};

use crate::base::error::Result;
use crate::base::lock;
use crate::base::supervisor::{ANSWER, ASK_FOR_BLOCKS, Blocks};
use crate::facts::git::Worktree;
use crate::guard::kernel::{Answer, Caller};
use crate::launch::Job;
use crate::policy::run::RunPolicy;
use crate::policy::{files, net};
use advice::Adviser;
use expected::Expected;
use json::JsonFile;
use labels::{Label, Labels};
use log::{Entry, Kind, Log};
use places::Places;
use printing::Progress;
use settings::Settings;

pub use blocked::{Action, Blocked, Cause};
pub use program::program_of;

pub struct Report {
    labels: Labels,
    climbers: harmless::Climbers,
    log: Mutex<Log>,
    expected: Vec<Expected>,
    is_strict: bool,
    adviser: Adviser,
    settings: Settings,
    json: Option<JsonFile>,
    progress: Progress,
    /// For the thread that prints while the run goes on.
    itself: Weak<Self>,
}

impl Report {
    pub fn new(job: &Job, policy: &Arc<RunPolicy>, worktree: &Arc<Worktree>) -> Result<Arc<Self>> {
        let home = job.facts.developer.home.as_deref();
        let expected = job.settings.expect.iter();
        let expected = expected
            .map(|(folder, text)| Expected::parse(text, folder, home.unwrap_or(folder)))
            .collect::<Result<_>>()?;
        let prepare = |path| JsonFile::prepare(path, &policy.project);
        let json = job.report.as_deref().map(prepare).transpose()?;
        Ok(Arc::new_cyclic(|itself| Self {
            labels: Labels::default(),
            climbers: harmless::Climbers::default(),
            log: Mutex::default(),
            expected,
            is_strict: job.is_strict(),
            adviser: Adviser {
                places: Places::new(job, policy, worktree),
                placeholders: job.replaced_addresses(),
            },
            settings: Settings::of(&job.facts.project),
            json,
            progress: Progress::default(),
            itself: Weak::clone(itself),
        }))
    }

    pub fn note(&self, caller: Caller, blocked: Blocked) {
        // The proof at the start runs on a thread of our own, which has no test to name.
        if Path::new(&format!("/proc/self/task/{}", caller.thread)).exists() {
            return lock(&self.log).add(Entry {
                kind: Kind::of(&blocked, false),
                blocked,
                label: Label::default(),
                program: String::new(),
            });
        }
        let policy = &self.adviser.places.policy;
        let program = program_of(caller.thread);
        let is_climbing =
            program == "node" && self.climbers.goes_on(caller.thread, &blocked, policy);
        if is_climbing || harmless::is_harmless(&blocked, &program, policy) {
            return;
        }
        // The network notes a remote address on a thread of its own, which may wait for a name server.
        let may_look_up = blocked.cause == Cause::Network(net::Cause::Remote)
            && net::lets_lookups_through(policy);
        let covers = |expected: &Expected| expected.covers(&blocked, may_look_up);
        let kind = Kind::of(&blocked, self.expected.iter().any(covers));
        let mut label = self.labels.of(caller.thread);
        label.file = label.file.or_else(|| program::test_file_of(caller.thread));
        lock(&self.log).add(Entry {
            blocked,
            label,
            program,
            kind,
        });
        if kind == Kind::Block {
            self.print_when_quiet();
        }
    }

    /// The file had inline snapshots, and the run left it without any. `copy` holds its old content, unless git does.
    pub fn note_lost_snapshots(&self, caller: Caller, file: &Path, copy: Option<&Path>) {
        let blocked = Blocked {
            detail: copy.map(|it| it.display().to_string()),
            ..Blocked::write(file, files::Cause::InlineSnapshotsLost)
        };
        self.note(caller, blocked);
    }

    /// The caller is about to start a program.
    pub fn note_exec(&self, caller: Caller, program: Option<&Path>) {
        self.labels.note_exec(caller.thread);
        let is_set_id = |found: fs::Metadata| {
            found.is_file() && found.mode() & (libc::S_ISUID | libc::S_ISGID) != 0
        };
        if let Some(path) = program
            && fs::metadata(path).is_ok_and(is_set_id)
        {
            self.note(
                caller,
                Blocked::new(Action::Run, path.display(), Cause::SetId),
            );
        }
    }

    /// Answers what `base::supervisor` sent from inside.
    pub fn answer(&self, caller: Caller, message: &[u8]) -> Answer {
        let message = String::from_utf8_lossy(message);
        if let Some((file, test)) = message.split_once('\0') {
            self.labels.announce(caller.thread, file, test);
        } else if message == ASK_FOR_BLOCKS
            && let Some(id) = self.labels.close_test(caller.thread)
        {
            let entries = lock(&self.log).take_of_test(id);
            if let Some(entries) = entries {
                return hand_over(&self.blocks_for_test(&entries))
                    .unwrap_or(Answer::Fail(Errno::EIO));
            }
        }
        Answer::Return(ANSWER.into())
    }

    /// Empties the log, and returns why each entry was blocked.
    pub fn take_causes(&self) -> Vec<Cause> {
        let entries = std::mem::take(&mut lock(&self.log).all).counted;
        entries.iter().map(|(it, _)| it.blocked.cause).collect()
    }
}

fn hand_over(blocks: &Blocks) -> io::Result<Answer> {
    let file = File::from(memfd_create("stricttest", MFdFlags::MFD_CLOEXEC)?);
    file.write_all_at(&serde_json::to_vec(blocks)?, 0)?;
    Ok(Answer::Hand {
        file: file.into(),
        closes_on_exec: true,
    })
}
