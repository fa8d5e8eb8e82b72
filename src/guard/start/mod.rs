//! One guarded run, from its folders to its report.

mod privileges;
mod proof;
mod temporary_directory;
mod walled;

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::{fs, io};

use crate::base::env::Snapshot;
use crate::base::error::{At, Result};
use crate::home::Folder;
use crate::launch::processes::{end_leftovers, wait_for};
use crate::launch::{Job, cannot_run, command_in, pass_on_only_standard_descriptors, signals};
use crate::variables::{CachePlace, Scope};
use temporary_directory::TemporaryDirectory;
use walled::Walled;

/// Returns the exit code. With an error, the command has not run.
pub fn run(job: &Job) -> Result<i32> {
    let tree = proof::check_kernel()?;
    let caches = job.caches()?;
    create_preserved_caches(&caches)?;
    let mut dirs = job.make_dirs(Scope::GUARD, &caches)?;
    // Also for an npm that is started with variables of its caller's choice, as turbo does it.
    let npmrc = dirs.home.path().join(".npmrc");
    fs::write(&npmrc, "update-notifier=false\n").at("write", &npmrc)?;
    let mut builder = job.guard_policy(&dirs.env, &caches)?;
    let own_temporary = TemporaryDirectory::open(job, builder.project())?;
    own_temporary.name_in(&mut dirs.env);
    for folder in &dirs.caches.links {
        builder.add_own_folder(folder.path());
    }
    let walled = Walled::prepare(job, tree, builder, own_temporary.path(), dirs.home.path())?;

    let (program, arguments) = (&job.command[0], &job.command[1..]);
    let (env, folder) = (&dirs.env, &job.facts.start);
    pass_on_only_standard_descriptors();
    let (supervisor, started) = walled.start(|| spawn(env, folder, program, arguments))?;
    let code = match started {
        Ok(mut child) => {
            signals::forward(&child, child.id());
            wait_for(&mut child).at("wait for", program.as_ref())?
        }
        Err(error) => cannot_run(program, &error, ""),
    };

    let leftovers = end_leftovers(tree);
    supervisor.files.finish();
    Ok(supervisor.files.report.speaker.finish(job, code, leftovers))
}

/// Builds the walls and proves them, without a command. Where Landlock is not among them, this says why.
pub fn try_walls(job: &Job) -> Result<Option<&'static str>> {
    let tree = proof::check_kernel()?;
    let folder = Folder::create(&job.temporary_directory, "guard")?;
    let mut builder = job.minimal_policy();
    // Outside a project, as in the home, the folder stands for one.
    job.add_project(&mut builder)
        .or_else(|_| builder.add_project(folder.path(), None, &[]))?;
    let walled = Walled::prepare(job, tree, builder, folder.path(), folder.path())?;
    let without_landlock = walled.ruleset.as_ref().err().copied();
    // No folder can be run, but the attempt shows whether another process's calls can be read.
    drop(walled.start(|| Command::new("/").spawn())?);
    Ok(without_landlock)
}

/// Given its path, a program starts without a copy of this whole process, which saves a millisecond. Only a search by
/// its name also runs a script that has no `#!`, and gives a shell's errors.
fn spawn(env: &Snapshot, folder: &Path, name: &OsStr, arguments: &[OsString]) -> io::Result<Child> {
    let start = |program: &OsStr| signals::spawn(command_in(env, program, arguments).arg0(name));
    match which::which_in(name, env.get("PATH"), folder) {
        Ok(path) if !name.as_encoded_bytes().contains(&b'/') => {
            start(path.as_ref()).or_else(|_| start(name))
        }
        _ => start(name),
    }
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
