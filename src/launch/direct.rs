//! Runs a command with no walls around it.

use std::process::Command;

use super::{Job, cannot_run, signals};
use crate::base::env::Snapshot;
use crate::base::error::{At, Result};

pub fn run_directly(job: &Job, env: &Snapshot) -> Result<i32> {
    let (name, arguments) = (&job.command[0], &job.command[1..]);
    // Windows itself would not find `npm.cmd` for `npm`.
    let program = which::which_in(name, env.get("PATH"), &job.facts.start)
        .ok()
        .filter(|_| cfg!(windows))
        .unwrap_or_else(|| name.into());
    let mut command = Command::new(&program);
    command
        .args(arguments)
        .env_clear()
        .envs(env.iter().map(|(name, value)| (name.as_os_str(), value)));
    match signals::spawn(signals::with_defaults(&mut command)) {
        Ok(mut child) => {
            signals::forward(&child, child.id());
            signals::wait(&mut child).at("wait for", &program)
        }
        Err(error) => Ok(cannot_run(name, &error, "")),
    }
}
