//! A command to run, and the environment that it gets.

use std::path::PathBuf;

use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::base::options::Options;
use crate::facts::Facts;
use crate::policy::{PROCESS_HOME, Places, Request, Scope};

/// The files of the running program, which the sandbox starts again inside.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub struct Installation {
    pub node: PathBuf,
    pub addon: PathBuf,
}

pub struct Job<'a> {
    pub command: Vec<String>,
    /// Those of the command line.
    pub options: Options,
    /// As inherited.
    pub env: Snapshot,
    pub facts: &'a Facts,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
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
}
