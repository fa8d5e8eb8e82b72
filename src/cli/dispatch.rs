//! Carries out a command line, and turns every ending into an exit code.

use std::io::Write;
use std::rc::Rc;

use super::arguments::{self, HELP, Invocation};
use super::doctor;
use crate::base::env::Snapshot;
use crate::base::error::{Result, notice};
use crate::facts::Facts;
use crate::home::Home;
use crate::home::Pins;
use crate::launch::{Installation, Job, NOT_STARTED, WRONG_USAGE, run_directly, signals};
use crate::sandbox::{self, detect};

pub fn main(
    arguments: Vec<String>,
    installation: &Installation,
    facts: &dyn Fn() -> Result<Rc<Facts>>,
) -> i32 {
    carry_out(arguments, installation, facts).unwrap_or_else(|error| {
        notice(&error);
        let failed = if error.code() == "ERR_INVALID_ARG_VALUE" {
            WRONG_USAGE
        } else {
            NOT_STARTED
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
        Invocation::Run {
            mut options,
            sandbox,
            command,
        } => {
            let facts = &*facts()?;
            options.anchor(
                &facts.start,
                facts.developer.home.as_deref().unwrap_or(&facts.start),
            );
            signals::catch();
            return run(
                &Job {
                    command,
                    options: *options,
                    env: Snapshot::of_process(),
                    facts,
                    installation,
                },
                sandbox,
            );
        }
    };
    // Strips the colours where stdout is no terminal or NO_COLOR is set. A closed pipe is the reader's choice.
    let _ = anstream::stdout().write_all(text.as_bytes());
    Ok(0)
}

fn run(job: &Job, in_sandbox: bool) -> Result<i32> {
    if !in_sandbox {
        let pins = Pins::make(&job.request(), &job.env)?;
        let home = Home::furnished(&job.facts.temporary_directory(&job.env), true)?;
        run_directly(
            job,
            &job.environment(&home.places().with_pins(&pins.variables))?,
        )
    } else if detect::is_verified(&job.env) {
        run_directly(job, &job.env)
    } else {
        sandbox::run(job)
    }
}
