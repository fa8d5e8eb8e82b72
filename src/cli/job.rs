//! A command to run, and the environment that it gets.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::context::Context;
use crate::env::Snapshot;
use crate::error::Result;
use crate::options::Options;
use crate::policy::{Floor, Layer, PROCESS_HOME};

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
    pub context: &'a Context,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    pub installation: &'a Installation,
}

impl Job<'_> {
    /// The process floor's, except that it names no home to adopt: test processes build their own floors.
    pub fn environment(
        &self,
        home: &Path,
        temporary_directory: &Path,
        pins: &[(&'static str, OsString)],
    ) -> Result<Snapshot> {
        let floor = Floor {
            layer: Layer::Process,
            context: self.context,
            options: &self.options,
            home,
            temporary_directory,
            pins,
        };
        let mut plan = floor.plan(&self.env)?;
        plan.set(PROCESS_HOME, None, "test processes build their own floors");
        Ok(plan.applied_to(&self.env))
    }
}
