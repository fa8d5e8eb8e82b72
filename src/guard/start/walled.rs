//! Puts up the walls and starts a command behind them.
//!
//! Landlock, seccomp and capabilities each act on one thread and on all that it starts. So a thread of this process
//! goes behind the walls, proves them, starts the command and ends. The other threads stay outside, as the supervisor.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::{io, thread};

use landlock::RulesetCreated;
use nix::errno::Errno;
use nix::sys::prctl;

use super::privileges;
use super::proof::Decoys;
use crate::base::error::{GuardError, Result};
use crate::base::options::Options;
use crate::guard::calls;
use crate::guard::files::{
    CreatedFiles, EnvFiles, Files, ProjectFiles, Shortcuts, Streams, Writable,
};
use crate::guard::kernel::{Listener, filter};
use crate::guard::network::Network;
use crate::guard::processes::ProcessTree;
use crate::guard::report::Report;
use crate::guard::supervisor::Supervisor;
use crate::guard::walls::{self, Walls};
use crate::launch::{Job, signals};
use crate::policy::run::{Access, RunPolicy};

pub struct Walled {
    supervisor: Arc<Supervisor>,
    ruleset: RulesetCreated,
    decoys: Decoys,
}

impl Walled {
    pub fn prepare(
        job: &Job,
        settings: &Options,
        mut policy: RunPolicy,
        temporary_directory: &Path,
        own_folders: &[&Path],
    ) -> Result<Self> {
        super::aliases::hide_in(&mut policy);
        let writable = Writable::add_to(&mut policy, &settings.write)?;
        for folder in own_folders {
            policy.set(folder, Access::Write, "the run's own");
        }

        let tree = ProcessTree::of_this_process().ok_or(GuardError::NoProc)?;
        let streams = Streams::of_this_process();
        let shared_folders = walls::shared_folders(&policy);
        let Walls { ruleset, coverage } = Walls::build(&policy, &shared_folders, &streams)?;
        let decoys = Decoys::set_up(&job.temporary_directory, &mut policy)?;
        let made = CreatedFiles::start().map_err(GuardError::NoResources)?;
        let policy = Arc::new(policy);
        let report = Report::new(job, &policy)?;
        let network = Network::new(&policy)?;
        let files = Files {
            project: ProjectFiles::new(&policy.project, &made),
            shortcuts: Shortcuts::new(temporary_directory.to_owned()),
            env_files: EnvFiles::new(job, &policy),
            report,
            policy,
            coverage,
            writable,
            shared_folders,
            temporary_directory: temporary_directory.to_owned(),
            own_folders: own_folders.iter().map(PathBuf::from).collect(),
            streams,
            made,
            tree,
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
        let (hand_over, take_over) = mpsc::channel();
        let report = &supervisor.files.report;
        let started = thread::scope(|scope| {
            let decoys = &decoys;
            let inside = thread::Builder::new().spawn_scoped(scope, move || {
                let _ = hand_over.send(go_behind_walls(ruleset)?);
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

fn go_behind_walls(ruleset: RulesetCreated) -> std::result::Result<Listener, GuardError> {
    privileges::drop_dangerous().map_err(GuardError::KeepsPrivileges)?;
    // This sets `no_new_privs` too.
    ruleset.restrict_self().map_err(GuardError::Landlock)?;
    super::proof::check_landlock()?;
    filter::install(&calls::traps()).map_err(|errno| match errno {
        Errno::EBUSY => GuardError::OtherSupervisor,
        _ => GuardError::NoSeccomp(errno.into()),
    })
}
