//! One run in the sandbox, from the policy to the copy-back.

use std::path::Path;

use super::bubblewrap;
use super::copy_back::CopyBack;
use super::outputs::Outputs;
use super::scratch::{ScratchRoot, stays_in_place};
use crate::base::env::Snapshot;
use crate::base::error::{Error, Result, SandboxError, notice};
use crate::base::paths;
use crate::base::throwaway::LOOSE_HOME_PREFIX;
use crate::facts::git::Worktree;
use crate::home::build_home;
use crate::launch::{self, Job, ProjectFiles};
use crate::policy::run::{Access, RunPolicy};
use crate::sandbox::detect;
use crate::variables::{Places, Scope};

pub fn run(job: &Job) -> Result<i32> {
    let temporary_directory = paths::resolve(&job.temporary_directory)?;
    let home = temporary_directory.join(format!("{LOOSE_HOME_PREFIX}sandbox"));
    // A preserved cache keeps its real path, where its copy lies.
    let caches = job.caches()?;
    let mut env = job.environment(
        Scope::PROCESS,
        &Places::at(&home, &temporary_directory),
        &caches,
    )?;
    env.set(detect::VARIABLE, "1");
    let policy = job.sandbox_policy(&env, &caches)?;
    let outputs = Outputs::of(job, &policy.project)?;
    // Before a long copy.
    bubblewrap::find(job)?;

    let mut scratch = ScratchRoot::create(&temporary_directory)?;
    copy_trees(job, &policy, &outputs, &mut scratch)?;
    build_home(&scratch.outside(&home))?;

    let code = loop {
        let mounts = scratch.mount_arguments(&policy)?;
        match bubblewrap::launch(job, &mounts, &job.facts.start, &job.command, &env) {
            Err(Error::Sandbox(SandboxError::NotStarted { said, .. }))
                if said.contains("overlay") && !scratch.overlays.is_empty() =>
            {
                // Better to learn of another obstacle now than after a long copy.
                probe(job)?;
                scratch.replace_overlays_with_copies()?;
            }
            ending => break ending?,
        }
    };

    let worktree = Worktree::new(&policy.project);
    let copy_back = CopyBack {
        scratch: &scratch,
        outputs: &outputs,
        project: ProjectFiles::new(&policy, &worktree),
    };
    let is_complete = copy_back.carry_out();
    scratch.rescue_kept_homes(&home).unwrap_or_else(notice);
    for path in policy.left_out.iter().filter(|_| code != 0) {
        notice(format_args!(
            "the search path {path:?} was not shown, because it may hold other checkouts and their secrets. \
             Show it with --read."
        ));
    }
    Ok(if code == 0 && !is_complete {
        launch::NOT_STARTED
    } else {
        code
    })
}

/// Starts an empty sandbox.
pub fn probe(job: &Job) -> Result<()> {
    let scratch = ScratchRoot::create(&paths::resolve(&job.temporary_directory)?)?;
    let policy = launch::finish_policy(job.minimal_policy());
    let mounts = scratch.mount_arguments(&policy)?;
    bubblewrap::launch(job, &mounts, Path::new("/"), &[], &Snapshot::default()).map(drop)
}

fn copy_trees(
    job: &Job,
    policy: &RunPolicy,
    outputs: &Outputs,
    into: &mut ScratchRoot,
) -> Result<()> {
    let copies_all = job.settings.copy == Some(true);
    let may_overlay = |folder: &Path| {
        let is_cache = policy.explain(folder).access == Access::Write;
        let is_kept_as_is = is_cache || (stays_in_place(folder) && folder != policy.project);
        !copies_all && is_kept_as_is && !outputs.reaches_into(folder)
    };
    let worked_on = policy.rules().filter(|rule| rule.access.is_worked_on());
    let mut trees: Vec<_> = worked_on.map(|rule| &rule.path).collect();
    trees.dedup_by(|inner, outer| inner.starts_with(outer));
    for tree in trees {
        into.add(tree, may_overlay)?;
    }
    Ok(())
}
