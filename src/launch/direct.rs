//! Runs a command with no walls around it.

use std::io;
use std::process::Child;

use super::{Job, cannot_run, command_in, signals};
use crate::base::env::Snapshot;
use crate::base::error::{At, Result};
use crate::variables::Scope;

pub fn run_directly(job: &Job, env: &Snapshot) -> Result<i32> {
    run_and_wait(job, env, signals::wait)
}

/// `wait` gives the exit code.
pub fn run_and_wait(
    job: &Job,
    env: &Snapshot,
    wait: impl FnOnce(&mut Child) -> io::Result<i32>,
) -> Result<i32> {
    let (name, arguments) = (&job.command[0], &job.command[1..]);
    // Windows itself would not find `npm.cmd` for `npm`.
    let program = which::which_in(name, env.get("PATH"), &job.facts.start)
        .ok()
        .filter(|_| cfg!(windows))
        .unwrap_or_else(|| name.into());
    match signals::spawn(&mut command_in(env, &program, arguments)) {
        Ok(mut child) => {
            signals::forward(&child, child.id());
            wait(&mut child).at("wait for", &program)
        }
        Err(error) => Ok(cannot_run(name, &error, "")),
    }
}

/// With the throwaway home and the clean environment alone.
pub fn run_without_walls(job: &Job) -> Result<i32> {
    let dirs = job.make_dirs(Scope::PROCESS, &job.caches()?)?;
    run_directly(job, &dirs.env).inspect(|code| job.explain_failure(*code))
}
