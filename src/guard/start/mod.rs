//! One guarded run, from its folders to its report.

mod aliases;
mod privileges;
mod proof;
mod temporary_directory;
mod walled;

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use super::processes::{end_leftovers, wait_for};
use super::report::JsonFile;
use super::walls;
use crate::base::error::{At, Result, notice};
use crate::base::options::Options;
use crate::facts::disk::Thoroughness;
use crate::home::Folder;
use crate::launch::{
    Job, NOT_STARTED, cannot_run, command_in, pass_on_only_standard_descriptors, signals,
};

use crate::policy::CachePlace;
use temporary_directory::TemporaryDirectory;
use walled::Walled;

/// Where stderr is no terminal, a line may be long.
const WIDTH_OF_A_LOG: usize = 160;

/// Returns the exit code. With an error, the command has not run.
pub fn run(job: &Job, report_to: Option<&Path>) -> Result<i32> {
    walls::check_kernel()?;
    let caches = job.caches()?;
    create_preserved_caches(&caches)?;
    let mut lodging = job.lodge(&caches)?;
    // Also for an npm that is started with variables of its caller's choice, as turbo does it.
    let npmrc = lodging.home.path().join(".npmrc");
    fs::write(&npmrc, "update-notifier=false\n").at("write", &npmrc)?;
    let plan = job.access_plan(&lodging.env, &caches, Thoroughness::Quick)?;
    let own_temporary = TemporaryDirectory::open(job, &plan.project)?;
    own_temporary.name_in(&mut lodging.env);

    let mut own_folders = vec![own_temporary.path(), lodging.home.path()];
    own_folders.extend(lodging.caches.links.iter().map(Folder::path));
    let walled = Walled::prepare(job, &job.settings, plan, own_temporary.path(), &own_folders)?;
    let json = report_to.map(JsonFile::prepare).transpose()?;

    let program = &job.command[0];
    pass_on_only_standard_descriptors();
    let mut command = command_in(&lodging.env, program, &job.command[1..]);
    let (supervisor, started) = walled.start(&mut command)?;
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
    let is_strict = job.settings.strict == Some(true);
    Ok(match written.map_err(notice) {
        _ if code != 0 => code,
        Err(()) => NOT_STARTED,
        Ok(()) => i32::from(is_strict && summary.has_blocked()),
    })
}

/// Builds the walls and proves them, without a command.
pub fn probe(job: &Job) -> Result<()> {
    walls::check_kernel()?;
    let folder = Folder::create(&job.temporary_directory, "guard")?;
    let plan = job.minimal_access_plan();
    let walled = Walled::prepare(job, &Options::default(), plan, folder.path(), &[])?;
    // No folder can be run, but the attempt shows whether another process's calls can be read.
    walled.start(&mut Command::new("/")).map(drop)
}

/// The tool would create its cache, and inside it may not touch the folders above.
fn create_preserved_caches(caches: &[CachePlace]) -> Result<()> {
    for (_, place) in caches {
        for folder in std::env::split_paths(place).filter(|folder| folder.is_absolute()) {
            fs::create_dir_all(&folder).at("create", &folder)?;
        }
    }
    Ok(())
}
