//! Carries out a command line, and turns every ending into an exit code.

use std::io::Write;
use std::rc::Rc;

use super::arguments::{self, HELP, Invocation, Layer, Start};
use super::{display, editors, fallback, inner_guard, raw_arguments, shell};
use crate::base::error::{Error, Result, notice};
use crate::base::supervisor;
use crate::facts::Facts;
use crate::launch::{
    Installation, Job, NOT_STARTED, WRONG_USAGE, run_directly, run_without_walls, signals,
};
use crate::options::Options;
use crate::safety_net::run_with_safety_net;
use crate::sandbox::{self, detect};
use crate::{doctor, guard, init};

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
    let text = match arguments::parse(raw_arguments::restore(arguments))? {
        Invocation::Help => HELP.to_owned(),
        Invocation::Version => format!("{}\n", env!("CARGO_PKG_VERSION")),
        Invocation::Init { is_dry_run } => {
            let facts = facts()?;
            let job = Job::new(Vec::new(), Options::default(), &facts, installation);
            init::init(&job, is_dry_run)?
        }
        Invocation::Doctor { json, variables } => {
            doctor::print(facts(), installation, json, variables)?
        }
        Invocation::Start(start) => return run(*start, &*facts()?, installation),
    };
    // Strips the colours where stdout is no terminal or NO_COLOR is set. A closed pipe is the reader's choice.
    let _ = anstream::stdout().write_all(text.as_bytes());
    Ok(0)
}

fn run(start: Start, facts: &Facts, installation: &Installation) -> Result<i32> {
    let mut options = start.options;
    let home = facts.developer.home.as_deref();
    options.anchor(&facts.start, home.unwrap_or(&facts.start));
    let command = match start.line {
        Some(line) => shell::command_for(line, start.words, &mut options)?,
        // `init` puts the guard before this one, which is a program elsewhere, and a builtin of cmd.
        None if cfg!(windows) && start.words[0] == "mkdir" => {
            shell::command_for("mkdir".into(), start.words[1..].to_vec(), &mut options)?
        }
        None => start.words,
    };
    let job_with = |options| {
        let mut job = Job::new(command.clone(), options, facts, installation);
        job.report = start.report.as_ref().map(|file| facts.start.join(file));
        if !detect::is_verified(&job.env) {
            // Only the sandbox may say so.
            job.env.remove(detect::VARIABLE);
        }
        job
    };

    signals::catch();
    let job = job_with(options.clone());
    let is_in_sandbox = detect::is_declared(&job.env, detect::VARIABLE);
    match start.layer {
        Layer::Guard if supervisor::is_inside_guard() => {
            inner_guard::announce_other_options(&job);
            run_directly(&job, &job.env)
        }
        Layer::Guard | Layer::Sandbox if is_in_sandbox => run_directly(&job, &job.env),
        Layer::Guard => {
            init::refuse_split_script(facts, &job.env)?;
            inner_guard::pass_on(&job, &mut options);
            editors::let_through(&job, &mut options);
            display::let_cookie_through(&job, &mut options);
            match guard::run(&job_with(options.clone())) {
                Err(Error::Guard(obstacle))
                    if obstacle.means_no_walls() && job.may_run_without_walls() =>
                {
                    fallback::announce(obstacle.to_string().lines().next().unwrap_or_default());
                    run_with_safety_net(&job_with(fallback::mark(options)))
                }
                result => result,
            }
        }
        Layer::Sandbox => sandbox::run(&job).inspect(|code| job.explain_failure(*code)),
        Layer::Environment => run_without_walls(&job),
    }
}
