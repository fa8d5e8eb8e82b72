//! Carries out a command line, and turns every ending into an exit code.

use std::io::{self, Write};
use std::process::Command;
use std::rc::Rc;

use super::arguments::{self, HELP, Request};
use super::{Installation, Job, doctor, signals};
use crate::context::Context;
use crate::env::Snapshot;
use crate::error::{At, Error, Result, notice};
use crate::floors::Pins;
use crate::home::Home;
use crate::policy::Layer;
use crate::sandbox::{self, detect};

const WRONG_USAGE: i32 = 2;
pub const NOT_STARTED: i32 = 125;
const NOT_EXECUTABLE: i32 = 126;
const NOT_FOUND: i32 = 127;

pub fn main(arguments: Vec<String>, installation: &Installation, context: &dyn Fn() -> Result<Rc<Context>>) -> i32 {
    carry_out(arguments, installation, context).unwrap_or_else(|error| {
        notice(&error);
        let failed = if matches!(error, Error::Argument(_)) { WRONG_USAGE } else { NOT_STARTED };
        signals::received().map_or(failed, |signal| 128 + signal)
    })
}

fn carry_out(
    arguments: Vec<String>,
    installation: &Installation,
    context: &dyn Fn() -> Result<Rc<Context>>,
) -> Result<i32> {
    let text = match arguments::parse(arguments)? {
        Request::Help => HELP.to_owned(),
        Request::Version => format!("{}\n", env!("CARGO_PKG_VERSION")),
        Request::Doctor { json } => doctor::report(context(), installation, json)?,
        Request::Run { mut options, sandbox, command } => {
            let context = &*context()?;
            options.anchor(&context.start, context.developer.home.as_deref().unwrap_or(&context.start));
            signals::catch();
            return run(
                &Job { command, options: *options, env: Snapshot::of_process(), context, installation },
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
        let pins = Pins::make(job.context, Layer::Process, &job.options, &job.env)?;
        let home = Home::furnished(&job.context.temporary_directory(&job.env), true)?;
        run_directly(job, &job.environment(home.path(), home.temporary_directory(), &pins.variables)?)
    } else if detect::is_verified(&job.env) {
        run_directly(job, &job.env)
    } else {
        sandbox::run(job)
    }
}

fn run_directly(job: &Job, env: &Snapshot) -> Result<i32> {
    let (name, arguments) = (&job.command[0], &job.command[1..]);
    // Windows itself would not find `npm.cmd` for `npm`.
    let program = which::which_in(name, env.get("PATH"), &job.context.start)
        .ok()
        .filter(|_| cfg!(windows))
        .unwrap_or_else(|| name.into());
    let mut command = Command::new(&program);
    command.args(arguments).env_clear().envs(env.iter().map(|(name, value)| (name.as_os_str(), value)));
    match signals::spawn(signals::with_defaults(&mut command)) {
        Ok(mut child) => {
            signals::forward(&child, child.id());
            signals::wait(&mut child).at("wait for", &program)
        }
        Err(error) => Ok(cannot_run(name, &error, "")),
    }
}

/// Says why, and returns the exit code that a shell would.
pub fn cannot_run(program: &str, error: &io::Error, hint_if_missing: &str) -> i32 {
    if error.kind() == io::ErrorKind::NotFound {
        notice(format_args!("{program}: command not found.{hint_if_missing}"));
        return NOT_FOUND;
    }
    notice(format_args!("{program}: {error}."));
    NOT_EXECUTABLE
}
