//! The safety net, for a run without walls. It stops nothing. It copies what git could not restore, and afterwards
//! names what has changed.
//!
//! `survey` finds the files that `rule` protects, and `copying` keeps those that fit the `budget`. `files`, `stores`
//! and `home` each note a part before the command and compare it afterwards, and `changes` prints what they found.

mod budget;
mod changes;
mod copying;
mod files;
mod home;
#[cfg_attr(target_os = "linux", path = "leftovers/linux.rs")]
#[cfg_attr(windows, path = "leftovers/windows.rs")]
#[cfg_attr(all(unix, not(target_os = "linux")), path = "leftovers/unix.rs")]
mod leftovers;
mod notes;
mod rule;
mod stores;
mod survey;
mod thinning;

use std::path::Path;

use crate::base::error::{Result, notice};
use crate::facts::Developer;
use crate::facts::git::Worktree;
use crate::facts::lineage;
use crate::launch::kept_copies::mark_of;
use crate::launch::{Job, KeptCopies, run_directly};
use crate::options::Options;
use crate::policy::run::RunPolicy;
use crate::variables::Scope;
use home::NotedHome;
use notes::Notes;
use rule::FileRule;

#[cfg(windows)]
pub use leftovers::end_children_with_this_process;

/// Tells the runs inside which project has been copied already. It holds a hash, since a floor would move a path.
const VARIABLE: &str = "STRICTTEST_SAFETY_NET";

/// The guard's fallback: its environment, the safety net, and the end of leftover processes.
pub fn run_with_safety_net(job: &Job) -> Result<i32> {
    let mut dirs = job.make_dirs(Scope::FALLBACK, &job.caches()?)?;
    let policy = policy_of(job);
    if policy
        .as_ref()
        .is_some_and(|it| is_copied_already(&it.project, job))
    {
        return run_directly(job, &dirs.env);
    }
    let mut before = None;
    if let Some(policy) = &policy {
        dirs.env.set(VARIABLE, mark_of(&policy.project));
        let (developer, worktree) = (&job.facts.developer, Worktree::new(&policy.project));
        let notes = take_notes(&FileRule::new(policy, &worktree), developer);
        before = Some((policy, worktree, notes, NotedHome::of(developer)));
    }
    // Leftovers end first, so that none of them changes a file after the comparison.
    let ending = leftovers::run_and_end(job, &dirs.env, VARIABLE);
    let has_changes = before.is_some_and(|(policy, worktree, notes, home)| {
        let rule = FileRule::new(policy, &worktree);
        notes.compare(&rule, "while the command ran", home.changes())
    });
    let code = ending?;
    job.explain_failure(code);
    if code == 0 && has_changes && job.is_strict() {
        notice("this run fails because of strict: the command itself passed.");
        return Ok(1);
    }
    Ok(code)
}

/// By a run around this one. The variable counts only beside a floor's, so that a shell cannot turn the net off.
fn is_copied_already(project: &Path, job: &Job) -> bool {
    let is_named = |folder| {
        job.env
            .get(VARIABLE)
            .is_some_and(|it| *it == *mark_of(folder))
    };
    job.env.get(lineage::VARIABLE).is_some() && project.ancestors().any(is_named)
}

/// Judges the runs that were killed first. What that finds fails no run, since the developer has usually worked on.
fn take_notes(rule: &FileRule, developer: &Developer) -> Notes {
    let project = &rule.policy.project;
    let all = KeptCopies::of_project(project, developer);
    for (_, folder) in all.runs_of_project() {
        if let Some(killed) = Notes::of_killed_run(folder, project, &all) {
            let when = "since the start of an earlier run that was killed";
            killed.compare(rule, when, Vec::new());
        }
    }
    // Afresh, since the folders on the way may have gone with theirs.
    Notes::take(rule, KeptCopies::of_project(project, developer))
}

/// `None` outside any project.
fn policy_of(job: &Job) -> Option<RunPolicy> {
    let error = match job.project_policy() {
        Ok(policy) => return Some(policy),
        Err(error) => error,
    };
    // The options may name a place that only another platform has.
    let mut plain = Job::new(Vec::new(), Options::default(), job.facts, job.installation);
    plain.settings = Options::default();
    let policy = plain.project_policy().ok();
    match policy {
        Some(_) => notice(format_args!(
            "the safety net ignores read, write and hide. {error}"
        )),
        None => notice(format_args!("no copies are kept. {error}")),
    }
    policy
}
