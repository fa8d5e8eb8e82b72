//! A command to run, and the environment that it gets.

use std::path::{Path, PathBuf};

use super::signals;
use crate::base::env::Snapshot;
use crate::base::error::{Result, notice};
use crate::base::options::Options;
use crate::facts::Facts;
use crate::policy::{PROCESS_HOME, Places, Request, Scope};

/// The files of the running program, which the sandbox starts again inside.
pub struct Installation {
    pub node: PathBuf,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    pub addon: PathBuf,
}

pub struct Job<'a> {
    pub command: Vec<String>,
    /// Those of the command line.
    pub options: Options,
    /// As inherited.
    pub env: Snapshot,
    pub facts: &'a Facts,
    pub installation: &'a Installation,
}

impl Job<'_> {
    pub fn request(&self) -> Request<'_> {
        Request::new(Scope::PROCESS, self.facts, &self.options)
    }

    /// The process floor's, except that it names no home to adopt: test processes build their own floors.
    pub fn environment(&self, places: &Places) -> Result<Snapshot> {
        let mut plan = self.request().plan(places, &self.env)?;
        plan.set(PROCESS_HOME, None, "test processes build their own floors");
        Ok(plan.applied_to(&self.env))
    }

    /// A suite that fails for want of a variable gives no hint of that itself.
    pub fn explain_failure(&self, code: i32) {
        if code == 0 || signals::received().is_some() {
            return;
        }
        let temporary_directory = self.facts.temporary_directory(&self.env);
        let places = Places::at(Path::new("home"), &temporary_directory);
        let plan = self.request().plan(&places, &self.env);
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
