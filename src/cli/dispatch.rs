//! Carries out a command line, and turns every ending into an exit code.

use std::io::Write;
use std::rc::Rc;

use super::arguments::{self, HELP, Invocation, Layer};
use super::doctor;

use crate::base::error::{Error, Result, notice};
use crate::base::supervisor;
use crate::facts::Facts;
use crate::guard;

use crate::launch::{
    Installation, Job, NOT_STARTED, WRONG_USAGE, run_directly, run_without_walls, signals,
};
use crate::sandbox::{self, detect};

pub fn main(
    arguments: Vec<String>,
    installation: &Installation,
    facts: &dyn Fn() -> Result<Rc<Facts>>,
) -> i32 {
    carry_out(arguments, installation, facts).unwrap_or_else(|error| {
        notice(&error);
        let failed = match error {
            Error::Mistake(_) => WRONG_USAGE,
            _ => NOT_STARTED,
        };
        signals::received().map_or(failed, |signal| 128 + signal)
    })
}

fn carry_out(
    arguments: Vec<String>,
    installation: &Installation,
    facts: &dyn Fn() -> Result<Rc<Facts>>,
) -> Result<i32> {
    let text = match arguments::parse(arguments)? {
        Invocation::Help => HELP.to_owned(),
        Invocation::Version => format!("{}\n", env!("CARGO_PKG_VERSION")),
        Invocation::Doctor { json } => doctor::report(facts(), installation, json)?,
        Invocation::Start {
            layer,
            mut options,
            command,
        } => {
            let facts = &*facts()?;
            let home = facts.developer.home.as_deref();
            options.anchor(&facts.start, home.unwrap_or(&facts.start));
            signals::catch();
            let job = Job::new(command, *options, facts, installation);
            return start(job, layer);
        }
    };
    // Strips the colours where stdout is no terminal or NO_COLOR is set. A closed pipe is the reader's choice.
    let _ = anstream::stdout().write_all(text.as_bytes());
    Ok(0)
}

fn start(mut job: Job, layer: Layer) -> Result<i32> {
    let is_in_sandbox = detect::is_verified(&job.env);
    if !is_in_sandbox {
        // Only the sandbox may say so.
        job.env.remove(detect::VARIABLE);
    }
    match layer {
        Layer::Guard { .. } if supervisor::answers() => run_directly(&job, &job.env),
        Layer::Guard { .. } | Layer::Sandbox if is_in_sandbox => run_directly(&job, &job.env),
        Layer::Guard { report } => {
            job.report = report.map(|file| job.facts.start.join(file));
            match guard::run(&job) {
                Err(Error::Guard(obstacle)) if job.may_run_without_walls() => {
                    let text = obstacle.to_string();
                    let cause = text.lines().next().unwrap_or_default();
                    notice(format_args!(
                        "{cause} Running without the guard, in its environment alone."
                    ));
                    run_without_walls(&job)
                }
                result => result,
            }
        }
        Layer::Sandbox => sandbox::run(&job).inspect(|code| job.explain_failure(*code)),
        Layer::Environment => run_without_walls(&job),
    }
}
