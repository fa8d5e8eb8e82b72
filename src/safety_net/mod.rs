//! The safety net, for a run without walls. It stops nothing. It copies what git could not restore, and afterwards
//! names what has changed.
//!
//! `survey` finds the files that `rule` protects, and `copying` keeps them within a budget. `files`, `stores` and `home`
//! each note a part before the command and compare it afterwards, and `changes` prints what they found.

mod changes;
mod copying;
mod files;
mod home;
#[cfg_attr(target_os = "linux", path = "leftovers/linux.rs")]
#[cfg_attr(windows, path = "leftovers/windows.rs")]
#[cfg_attr(all(unix, not(target_os = "linux")), path = "leftovers/unix.rs")]
mod leftovers;
mod record;
mod rule;
mod stores;
mod survey;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::base::env::Snapshot;
use crate::base::error::{Result, notice};
use crate::base::lineage;
use crate::facts::git::Worktree;
use crate::launch::{Job, KeptCopies, run_and_wait, run_directly};
use crate::options::Options;
use crate::policy::run::RunPolicy;
use crate::variables::Scope;
use files::NotedFile;
use home::NotedHome;
use leftovers::Leftovers;
use record::Record;
use rule::FileRule;
use stores::NotedStore;

/// Tells the runs inside which project has been copied already. It holds a hash, since a floor would move a path.
const VARIABLE: &str = "STRICTTEST_SAFETY_NET";

/// The guard's fallback: its environment, the safety net, and the end of leftover processes.
pub fn run_with_safety_net(job: &Job) -> Result<i32> {
    let mut dirs = job.make_dirs(Scope::PROCESS, &job.caches()?)?;
    let net = SafetyNet::start(job);
    if net.is_inside_another {
        return run_directly(job, &dirs.env);
    }
    net.name_in(&mut dirs.env);
    let leftovers = Leftovers::watch(VARIABLE);
    let ending = run_and_wait(job, &dirs.env, leftovers::wait);
    // First, so that none of them changes a file after the comparison.
    changes::name_leftovers(leftovers.end());
    let has_changes = net.finish();
    let code = ending?;
    job.explain_failure(code);
    if code == 0 && has_changes && job.is_strict() {
        notice("this run fails because of strict: the command itself passed.");
        return Ok(1);
    }
    Ok(code)
}

pub struct SafetyNet {
    /// `None` outside any project, and where an outer run has copied this one.
    before: Option<Before>,
    is_inside_another: bool,
}

/// How things were when the run began.
struct Before {
    policy: RunPolicy,
    worktree: Worktree,
    copies: KeptCopies,
    files: Vec<NotedFile>,
    stores: Vec<NotedStore>,
    home: NotedHome,
    record: Option<Record>,
}

impl SafetyNet {
    /// Nothing here stops the tests. What cannot be done is named.
    pub fn start(job: &Job) -> Self {
        let policy = policy_of(job);
        let outer = job.env.get(VARIABLE);
        let outer = outer.filter(|_| job.env.get(lineage::VARIABLE).is_some());
        let is_inside_another = policy.as_ref().zip(outer).is_some_and(|(policy, outer)| {
            policy.project.ancestors().any(|it| *outer == *mark_of(it))
        });
        Self {
            before: policy
                .filter(|_| !is_inside_another)
                .map(|it| Before::note(it, job)),
            is_inside_another,
        }
    }

    /// For the command's environment, so that a run inside it does not copy again.
    pub fn name_in(&self, env: &mut Snapshot) {
        if let Some(before) = &self.before {
            env.set(VARIABLE, mark_of(&before.policy.project));
        }
    }

    /// Prints what has changed, and returns whether anything has. An update of inline snapshots does not count.
    pub fn finish(self) -> bool {
        self.before.is_some_and(Before::compare)
    }
}

impl Before {
    fn note(policy: RunPolicy, job: &Job) -> Self {
        let (project, developer) = (&policy.project, &job.facts.developer);
        record::judge_killed_runs(project, &KeptCopies::outside(project, developer));

        let worktree = Worktree::new(project);
        let rule = FileRule::new(&policy, &worktree);
        let survey = survey::survey(&rule, &worktree);
        let mut copies = KeptCopies::outside(project, developer);
        let stores = survey.stores;
        // Before any copy, so that it finds room on a disk that is nearly full.
        let record = Record::write(project, &stores, &mut copies).ok();
        let mut gaps = survey.gaps;
        for store in &stores {
            store.keep(project, &mut copies, &mut gaps);
        }
        let mut files = survey.committed;
        files.extend(copying::copy(
            survey.exposed,
            project,
            &mut copies,
            &mut gaps,
        ));
        changes::name_gaps(gaps, project);
        drop(rule);
        Self {
            home: NotedHome::of(developer),
            policy,
            worktree,
            copies,
            files,
            stores,
            record,
        }
    }

    fn compare(mut self) -> bool {
        let project = &self.policy.project;
        let rule = FileRule::new(&self.policy, &self.worktree);
        let mut found = self.home.changes();
        for store in &self.stores {
            found.extend(store.changes(project, &mut self.copies));
        }
        for file in &self.files {
            found.extend(file.change(&rule, &self.stores, &self.copies));
        }
        let has_changes = found.iter().any(|change| !change.is_snapshot_update);
        changes::print("while the command ran", found, &mut self.copies);
        if let Some(record) = self.record {
            record.close(&self.copies);
        }
        self.copies.expire();
        has_changes
    }
}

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

fn mark_of(project: &Path) -> String {
    let mut hasher = DefaultHasher::new();
    project.hash(&mut hasher);
    hasher.finish().to_string()
}
