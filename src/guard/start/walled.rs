//! Puts up the walls and starts a command behind them.
//!
//! Landlock, seccomp and capabilities each act on one thread and on all that it starts. So a thread of this process
//! goes behind the walls, proves them, starts the command and ends. The other threads stay outside, as the supervisor.

use std::panic::resume_unwind;
use std::path::Path;
use std::process::Child;
use std::sync::atomic::Ordering;
use std::sync::{Arc, RwLock, mpsc};
use std::{io, thread};

use landlock::RulesetCreated;
use nix::errno::Errno;
use nix::sys::prctl;
use nix::sys::statfs::{OVERLAYFS_SUPER_MAGIC, statfs};

use super::privileges;
use super::proof::Decoys;
use crate::base::error::{GuardError, Result};
use crate::facts::git::Worktree;
use crate::guard::calls;
use crate::guard::files::{CreatedFiles, EarlierRuns, EnvFiles, Files, InlineSnapshots, Shortcuts};
use crate::guard::kernel::{Listener, filter};
use crate::guard::landlock_rules::LandlockRules;
use crate::guard::network::Network;
use crate::guard::streams::Streams;
use crate::guard::supervisor::Supervisor;
use crate::launch::processes::ProcessTree;
use crate::launch::{Job, KeptCopies, finish_policy};
use crate::policy::builder::PolicyBuilder;
use crate::report::Report;

pub struct Walled {
    supervisor: Arc<Supervisor>,
    /// Or why Landlock is not used.
    pub ruleset: std::result::Result<RulesetCreated, &'static str>,
    decoys: Decoys,
}

impl Walled {
    pub fn prepare(
        job: &Job,
        tree: ProcessTree,
        mut builder: PolicyBuilder,
        temporary_directory: &Path,
        home: &Path,
    ) -> Result<Self> {
        // A Node with file capabilities starts with its memory hidden, and the command's process would inherit that.
        let _ = prctl::set_dumpable(true);
        let decoys = Decoys::set_up(&job.temporary_directory)?;
        builder.add_own_folder(temporary_directory);
        builder.add_own_folder(home);
        builder.add_decoy(&decoys.file);
        let policy = Arc::new(finish_policy(builder));

        // This takes longest, and the rest is done meanwhile.
        let shared_policy = Arc::clone(&policy);
        let landlock = thread::Builder::new()
            .spawn(move || {
                LandlockRules::build_and_try(&shared_policy, &Streams::of_this_process())
            })
            .map_err(GuardError::NoResources)?;
        let earlier = EarlierRuns::of(&policy.project, &job.temporary_directory);
        let is_on_overlayfs =
            statfs(&policy.project).is_ok_and(|it| it.filesystem_type() == OVERLAYFS_SUPER_MAGIC);
        let worktree = Arc::new(Worktree::new(&policy.project));
        let report = Report::new(job, &policy, &worktree)?;
        let copies = KeptCopies::of_project(&policy.project, &job.facts.developer);
        let network = Network::new(&policy);
        let mut files = Files {
            report,
            coverage: None,
            created: CreatedFiles::start(earlier, is_on_overlayfs)
                .map_err(GuardError::NoResources)?,
            inline_snapshots: InlineSnapshots::new(copies),
            env_files: EnvFiles::of_run(job, &policy, &worktree, home),
            worktree,
            shortcuts: Shortcuts::new(vec![temporary_directory.to_owned(), home.to_owned()]),
            streams: Streams::of_this_process(),
            tree,
            temporary_directory: temporary_directory.to_owned(),
            renaming: RwLock::default(),
            policy,
        };
        let rules = landlock.join().unwrap_or_else(|panic| resume_unwind(panic));
        let ruleset = rules.map(|rules| {
            files.coverage = Some(rules.coverage);
            rules.ruleset
        });
        let supervisor = Supervisor {
            files,
            network,
            was_shut_out: false.into(),
        };
        Ok(Self {
            supervisor: Arc::new(supervisor),
            ruleset,
            decoys,
        })
    }

    /// The inner result says whether the program could be run.
    pub fn start(
        self,
        spawn: impl FnOnce() -> io::Result<Child> + Send,
    ) -> Result<(Arc<Supervisor>, io::Result<Child>)> {
        let Self {
            supervisor,
            ruleset,
            decoys,
        } = self;
        // Orphans stay our descendants: that is how we know them, and Yama shows us no other memory.
        prctl::set_child_subreaper(true).map_err(|errno| GuardError::NoResources(errno.into()))?;
        let (hand_over, take_over) = mpsc::channel();
        let report = &supervisor.files.report;
        let started = thread::scope(|scope| {
            let decoys = &decoys;
            let inside = thread::Builder::new().spawn_scoped(scope, move || {
                let _ = hand_over.send(go_behind_walls(ruleset.ok())?);
                decoys.try_to_reach(report)?;
                Ok::<_, GuardError>(spawn())
            });
            let inside = inside.map_err(GuardError::NoResources)?;
            if let Ok(listener) = take_over.recv() {
                supervisor
                    .serve(listener)
                    .map_err(GuardError::NoResources)?;
            }
            inside.join().unwrap_or_else(|panic| resume_unwind(panic))
        });
        // Then the command's `execve` was refused, so it has not run.
        if !matches!(started, Ok(Ok(_))) && supervisor.was_shut_out.load(Ordering::SeqCst) {
            return Err(GuardError::CannotReadCalls.into());
        }
        Ok((supervisor, started?))
    }
}

fn go_behind_walls(ruleset: Option<RulesetCreated>) -> std::result::Result<Listener, GuardError> {
    privileges::drop_dangerous()
        .map_err(|error| GuardError::or_shortage(error, GuardError::KeepsPrivileges))?;
    let traps = calls::traps(ruleset.is_some());
    if let Some(ruleset) = ruleset {
        // The same rules have just been applied to another thread.
        let applied = ruleset.restrict_self();
        applied.map_err(|error| GuardError::NoResources(io::Error::other(error)))?;
    }
    filter::install(&traps).map_err(|errno| match errno {
        Errno::EBUSY => GuardError::OtherSupervisor,
        _ => GuardError::or_shortage(errno.into(), GuardError::NoSeccomp),
    })
}
