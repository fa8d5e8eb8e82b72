//! Carries out a command line, and turns every ending into an exit code.

use std::io::Write;
use std::rc::Rc;

use super::arguments::{self, HELP, Invocation, Layer};
use super::doctor;

use crate::base::error::{Error, Result, notice};
use crate::base::supervisor;
use crate::facts::Facts;
use crate::guard;

use crate::launch::{Installation, Job, NOT_STARTED, WRONG_USAGE, run_directly, signals};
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
    match layer {
        Layer::Guard { .. } if supervisor::answers() => run_directly(&job, &job.env),
        Layer::Guard { .. } | Layer::Sandbox if detect::is_verified(&job.env) => {
            run_directly(&job, &job.env)
        }
        Layer::Guard {
            report,
            if_available,
        } => {
            let report = report.map(|file| job.facts.start.join(file));
            // Only the sandbox may say so.
            job.env.remove(detect::VARIABLE);
            match guard::run(&job, report.as_deref()) {
                Err(Error::Guard(obstacle)) if if_available => {
                    let text = obstacle.to_string();
                    let cause = text.lines().next().unwrap_or_default();
                    notice(format_args!(
                        "{cause} Running without the guard, in its environment alone."
                    ));
                    with_environment_alone(&job)
                }
                result => result,
            }
        }
        Layer::Sandbox => sandbox::run(&job).inspect(|code| job.explain_failure(*code)),
        Layer::Environment => with_environment_alone(&job),
    }
}

fn with_environment_alone(job: &Job) -> Result<i32> {
    let lodging = job.lodge(&job.caches()?)?;
    run_directly(job, &lodging.env).inspect(|code| job.explain_failure(*code))
}
