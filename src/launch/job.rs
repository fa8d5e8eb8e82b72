//! A command to run, and the environment that it gets.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use super::signals;
use crate::base::env::Snapshot;
use crate::base::error::{Result, notice};
use crate::base::options::Options;
use crate::facts::Facts;
use crate::home::{Folder, LinkedCaches};
use crate::policy::{CachePlace, PROCESS_HOME, Places, Request, Scope};

/// The files of the running program, which the sandbox starts again inside.
pub struct Installation {
    pub node: PathBuf,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    pub addon: PathBuf,
}

pub struct Job<'a> {
    pub command: Vec<String>,
    /// Those of the command line.
    options: Options,
    /// Those added to the project's.
    pub settings: Options,
    /// As inherited.
    pub env: Snapshot,
    pub temporary_directory: PathBuf,
    pub facts: &'a Facts,
    pub installation: &'a Installation,
}

/// The throwaway folders of a command that runs on this machine's own disk, and the environment that names them.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub struct Lodging {
    pub home: Folder,
    pub caches: LinkedCaches,
    pub env: Snapshot,
}

impl<'a> Job<'a> {
    pub fn new(
        command: Vec<String>,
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
            temporary_directory: facts.temporary_directory(&env),
            env,
            facts,
            installation,
        }
    }

    pub fn caches(&self) -> Result<Vec<CachePlace>> {
        self.request().caches(&self.env)
    }

    fn request(&self) -> Request<'_> {
        Request::new(Scope::PROCESS, self.facts, &self.options)
    }

    /// The process floor's, except that it names no home to adopt: test processes build their own floors.
    pub fn environment(&self, places: &Places, caches: &[CachePlace]) -> Result<Snapshot> {
        let plan = self
            .request()
            .plan(&self.env, &places.temporary_directory, caches)?;
        let mut env = plan.applied_to(&self.env, places);
        env.remove(PROCESS_HOME);
        Ok(env)
    }

    pub fn lodge(&self, caches: &[CachePlace]) -> Result<Lodging> {
        let caches = LinkedCaches::make(caches.to_vec(), self.facts, &self.env)?;
        let home = Folder::for_home(&self.temporary_directory, true)?;
        let env = self.environment(&home.places(), &caches.places)?;
        Ok(Lodging { home, caches, env })
    }

    /// A suite that fails for want of a variable gives no hint of that itself.
    pub fn explain_failure(&self, code: i32) {
        if code == 0 || signals::received().is_some() {
            return;
        }
        let plan = self.request().preview(&self.env);
        let variables = match plan.map_or(0, |plan| plan.withheld()) {
            0 => return,
            1 => "1 environment variable was".to_owned(),
            count => format!("{count} environment variables were"),
        };
        notice(format_args!(
            "{variables} withheld from this run; npx stricttest doctor says which."
        ));
    }
}

/// With these variables and no others.
pub fn command_in(env: &Snapshot, program: impl AsRef<OsStr>, arguments: &[String]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).env_clear().envs(env.iter());
    signals::restore_defaults_for_children();
    command
}
