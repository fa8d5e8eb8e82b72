//! One guarded run, from its folders to its report.

mod aliases;
mod privileges;
mod proof;
mod scratch;
mod walled;

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use super::processes::{end_leftovers, wait_for};
use super::report::JsonFile;
use super::walls;
use crate::base::error::{At, Result, notice};
use crate::home::{Home, Pins};
use crate::launch::{Job, NOT_STARTED, cannot_run, pass_on_only_standard_descriptors, signals};
use crate::policy::caches::to_preserve;
use scratch::Scratch;
use walled::Walled;

/// Where stderr is no terminal, a line may be long.
const WIDTH_OF_A_LOG: usize = 160;

/// Returns the exit code. With an error, the command has not run.
pub fn run(job: &Job, report_to: Option<&Path>) -> Result<i32> {
    walls::check_kernel()?;
    let temporary_directory = job.facts.temporary_directory(&job.env);
    create_preserved_caches(job)?;
    let pins = Pins::make(&job.request(), &job.env)?;
    let home = Home::furnished(&temporary_directory, true)?;
    // Also for an npm that is started with variables of its caller's choice, as turbo does it.
    home.write(&[(".npmrc".into(), b"update-notifier=false\n".into())])?;
    let mut env = job.environment(&home.places().with_pins(&pins.variables))?;
    let plan = job.access_plan(&env)?;
    let scratch = Scratch::open(&temporary_directory, &plan.project, &job.env)?;
    scratch.name_in(&mut env);

    let mut own_folders = vec![scratch.path().to_owned(), home.path().to_owned()];
    own_folders.extend(pins.folders.iter().map(|folder| folder.path().to_owned()));
    let walled = Walled::prepare(job, plan, own_folders)?;
    let json = report_to.map(JsonFile::prepare).transpose()?;

    let program = &job.command[0];
    let mut command = Command::new(program);
    command.args(&job.command[1..]).env_clear();
    command.envs(env.iter().map(|(name, value)| (name.as_os_str(), value)));
    pass_on_only_standard_descriptors();
    let (supervisor, started) = walled.start(signals::with_defaults(&mut command))?;
    let code = match started {
        Ok(child) => {
            signals::forward(&child, child.id());
            let status = wait_for(child.id());
            signals::stop_forwarding();
            signals::exit_code(status.at("wait for", program.as_ref())?)
        }
        Err(error) => cannot_run(program, &error, ""),
    };

    let leftovers = end_leftovers(supervisor.files.family);
    let summary = supervisor.files.report.finish(code != 0, leftovers);
    let terminal = terminal_size::terminal_size_of(io::stderr());
    let width = terminal.map_or(WIDTH_OF_A_LOG, |(width, _)| width.0.into());
    let _ = io::stderr().write_all(summary.text(width).as_bytes());
    job.explain_failure(code);
    let written = json.map_or(Ok(()), |json| json.write(&summary));
    let is_strict = job.options.strict.or(job.facts.project.config.strict) == Some(true);
    Ok(match written.map_err(notice) {
        _ if code != 0 => code,
        Err(()) => NOT_STARTED,
        Ok(()) => i32::from(is_strict && summary.has_blocked()),
    })
}

/// Builds the walls and proves them, without a command.
pub fn probe(job: &Job) -> Result<()> {
    walls::check_kernel()?;
    let walled = Walled::prepare_empty(job)?;
    // No folder can be run, but the attempt shows whether another process's calls can be read.
    walled.start(&mut Command::new("/")).map(drop)
}

/// The tool would create its cache, and inside it may not touch the folders above.
fn create_preserved_caches(job: &Job) -> Result<()> {
    for (_, place) in to_preserve(&job.request(), &job.env)? {
        for folder in std::env::split_paths(&place).filter(|folder| folder.is_absolute()) {
            std::fs::create_dir_all(&folder).at("create", &folder)?;
        }
    }
    Ok(())
}
