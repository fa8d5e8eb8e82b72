//! Puts up the walls and starts a command behind them.
//!
//! Landlock, seccomp and capabilities each act on one thread and on all that it starts. So a thread of this process
//! goes behind the walls, proves them, starts the command and ends. The other threads stay outside, as the supervisor.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::atomic::Ordering;
use std::sync::{Arc, RwLock, mpsc};
use std::{io, thread};

use landlock::RulesetCreated;
use nix::errno::Errno;
use nix::sys::prctl;
use nix::sys::statfs::{OVERLAYFS_SUPER_MAGIC, statfs};

use super::privileges;
use super::proof::{self, Decoys};
use crate::base::error::{GuardError, Result};
use crate::facts::git::Worktree;
use crate::guard::calls;
use crate::guard::files::{
    CreatedFiles, EarlierRuns, EnvFiles, Files, InlineSnapshots, Shortcuts, Streams,
};
use crate::guard::kernel::{Listener, filter};
use crate::guard::network::Network;
use crate::guard::processes::ProcessTree;
use crate::guard::supervisor::Supervisor;
use crate::guard::walls::Walls;
use crate::launch::{Job, KeptCopies, finish_policy, signals};
use crate::policy::builder::PolicyBuilder;
use crate::report::Report;

pub struct Walled {
    supervisor: Arc<Supervisor>,
    ruleset: RulesetCreated,
    decoys: Decoys,
}

impl Walled {
    pub fn prepare(
        job: &Job,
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

        let tree = ProcessTree::of_this_process().ok_or(GuardError::NoProc)?;
        let streams = Streams::of_this_process();
        let Walls { ruleset, coverage } = Walls::build(&policy, &streams)?;
        let earlier = EarlierRuns::of(&policy.project, &job.temporary_directory);
        let is_on_overlayfs =
            statfs(&policy.project).is_ok_and(|it| it.filesystem_type() == OVERLAYFS_SUPER_MAGIC);
        let worktree = Arc::new(Worktree::new(&policy.project));
        let report = Report::new(job, &policy, &worktree)?;
        let network = Network::new(&policy);
        let files = Files {
            report,
            coverage,
            created: CreatedFiles::start(earlier, is_on_overlayfs)
                .map_err(GuardError::NoResources)?,
            inline_snapshots: InlineSnapshots::new(KeptCopies::new(&job.facts.developer)),
            env_files: EnvFiles::new(job, &policy, &worktree),
            worktree,
            shortcuts: Shortcuts::new(vec![temporary_directory.to_owned(), home.to_owned()]),
            streams,
            tree,
            temporary_directory: temporary_directory.to_owned(),
            renaming: RwLock::default(),
            policy,
        };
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
    pub fn start(self, command: &mut Command) -> Result<(Arc<Supervisor>, io::Result<Child>)> {
        let Self {
            supervisor,
            ruleset,
            decoys,
        } = self;
        // Orphans stay our descendants: that is how we know them, and Yama shows us no other memory.
        prctl::set_child_subreaper(true).map_err(|errno| GuardError::NoResources(errno.into()))?;
        let samples = proof::samples_of(&supervisor.files.policy);
        let (hand_over, take_over) = mpsc::channel();
        let report = &supervisor.files.report;
        let started = thread::scope(|scope| {
            let decoys = &decoys;
            let inside = thread::Builder::new().spawn_scoped(scope, move || {
                let _ = hand_over.send(go_behind_walls(ruleset, &samples)?);
                decoys.attack(report)?;
                Ok::<_, GuardError>(signals::spawn(command))
            });
            let inside = inside.map_err(GuardError::NoResources)?;
            if let Ok(listener) = take_over.recv() {
                supervisor
                    .serve(listener)
                    .map_err(GuardError::NoResources)?;
            }
            inside
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        // Then the command's `execve` was refused, so it has not run.
        if !matches!(started, Ok(Ok(_))) && supervisor.was_shut_out.load(Ordering::SeqCst) {
            return Err(GuardError::CannotReadCalls.into());
        }
        Ok((supervisor, started?))
    }
}

fn go_behind_walls(
    ruleset: RulesetCreated,
    samples: &[PathBuf],
) -> std::result::Result<Listener, GuardError> {
    privileges::drop_dangerous().map_err(GuardError::KeepsPrivileges)?;
    // This sets `no_new_privs` too.
    ruleset.restrict_self().map_err(GuardError::Landlock)?;
    proof::check_landlock(samples)?;
    filter::install(&calls::traps()).map_err(|errno| match errno {
        Errno::EBUSY => GuardError::OtherSupervisor,
        _ => GuardError::NoSeccomp(errno.into()),
    })
}
