//! A command to run, and the environment that it gets.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use super::signals;
use crate::base::env::Snapshot;
use crate::base::error::{At, Result};
use crate::base::lock;
use crate::facts::Facts;
use crate::home::{Folder, LinkedCaches, write_files};
use crate::options::Options;
use crate::variables::git;
use crate::variables::{CachePlace, PROCESS_HOME, Places, Plan, Request, Scope, Withheld};

/// The files of the running program, which the sandbox starts again inside.
pub struct Installation {
    pub node: PathBuf,
    pub addon: PathBuf,
}

pub struct Job<'a> {
    pub command: Vec<OsString>,
    /// Those of the command line.
    options: Options,
    /// Those added to the project's.
    pub settings: Options,
    /// Where `--report` goes.
    pub report: Option<PathBuf>,
    /// As inherited.
    pub env: Snapshot,
    pub temporary_directory: PathBuf,
    pub facts: &'a Facts,
    pub installation: &'a Installation,
    /// What the command does not get of the shell, and of the env files that it has read so far.
    pub withheld: Arc<Mutex<Withheld>>,
}

/// The throwaway folders of a command that runs on this machine's own disk, and the environment that names them.
pub struct RunDirs {
    pub home: Folder,
    pub caches: LinkedCaches,
    pub env: Snapshot,
}

impl<'a> Job<'a> {
    pub fn new(
        command: Vec<OsString>,
        options: Options,
        facts: &'a Facts,
        installation: &'a Installation,
    ) -> Self {
        let env = Snapshot::of_process();
        let mut settings = facts.project.config.clone();
        settings.extend(options.clone());
        Self {
            command,
            options,
            settings,
            report: None,
            temporary_directory: facts.temporary_directory(&env),
            env,
            facts,
            installation,
            withheld: Arc::default(),
        }
    }

    pub fn caches(&self) -> Result<Vec<CachePlace>> {
        self.request().caches(&self.env)
    }

    pub fn is_strict(&self) -> bool {
        self.settings
            .strict
            .is_some_and(|when| when.holds(&self.env))
    }

    pub fn may_run_without_walls(&self) -> bool {
        self.settings
            .if_available
            .is_some_and(|when| when.holds(&self.env))
    }

    pub fn request(&self) -> Request<'_> {
        Request::new(Scope::PROCESS, self.facts, &self.options)
    }

    /// That of a floor, except that it names no home to adopt: test processes build their own floors.
    pub fn environment(
        &self,
        scope: Scope,
        places: &Places,
        caches: &[CachePlace],
    ) -> Result<Snapshot> {
        Ok(self.environment_of(&self.plan(scope, places, caches)?, places))
    }

    fn plan(&self, scope: Scope, places: &Places, caches: &[CachePlace]) -> Result<Plan> {
        let request = Request::new(scope, self.facts, &self.options);
        let plan = request.plan(&self.env, &places.temporary_directory, caches)?;
        *lock(&self.withheld) = plan.withheld.clone();
        Ok(plan)
    }

    fn environment_of(&self, plan: &Plan, places: &Places) -> Snapshot {
        let mut env = plan.applied_to(&self.env, places);
        env.remove(PROCESS_HOME);
        env
    }

    pub fn make_dirs(&self, scope: Scope, caches: &[CachePlace]) -> Result<RunDirs> {
        let caches = LinkedCaches::make(caches.to_vec(), self.facts, &self.env)?;
        let home = Folder::for_home(&self.temporary_directory, true)?;
        let places = home.places();
        let plan = self.plan(scope, &places, &caches.places)?;
        for folder in plan.folders(&places) {
            fs::create_dir_all(&folder).at("create", folder.as_ref())?;
        }
        if scope.keeps_git_settings_in_file() {
            let files = git::files_of_guard(self.facts.project.checkout.as_deref());
            write_files(home.path(), &files.map(|(name, text)| (name.into(), text)))?;
        }
        let env = self.environment_of(&plan, &places);
        Ok(RunDirs { home, caches, env })
    }
}

/// With these variables and no others.
pub fn command_in(env: &Snapshot, program: impl AsRef<OsStr>, arguments: &[OsString]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).env_clear().envs(env.iter());
    signals::restore_defaults_for_children();
    command
}
