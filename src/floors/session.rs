//! All that one thread remembers.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Host;
use super::process::ProcessFloor;
use super::shared_home::Hold;
use super::stack::Stack;
use super::stranded::Stranded;
use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::facts::Facts;
use crate::policy::leaks;

pub struct Session {
    /// The environment and the working directory when stricttest was first loaded in this thread.
    loaded: Snapshot,
    start: PathBuf,
    facts: Option<Rc<Facts>>,
    pub(super) is_worker: bool,
    pub(super) stack: Stack,
    pub(super) stranded: Option<Stranded>,
    pub(super) process_floor: Option<ProcessFloor>,
    /// The environment has left the real home for good.
    pub(super) is_never_restored: bool,
    pub(super) hold: Option<Hold>,
}

impl Session {
    pub fn new(loaded: Snapshot, start: PathBuf, is_worker: bool) -> Self {
        let (stack, is_never_restored) = (Stack::default(), false);
        Self {
            loaded,
            start,
            facts: None,
            is_worker,
            stack,
            stranded: None,
            process_floor: None,
            is_never_restored,
            hold: None,
        }
    }

    /// Read on first use, so that a mistake in `package.json` is reported by the call that it affects.
    pub fn facts(&mut self, host: &dyn Host) -> Result<Rc<Facts>> {
        if let Some(facts) = &self.facts {
            return Ok(Rc::clone(facts));
        }
        let mut facts = Facts::gather(&self.loaded, &self.start, &host.startup()?, &|text| {
            host.parse_env(text)
        })?;
        if super::process::live_home(&self.loaded).is_some() {
            // An isolated parent chose all of it.
            facts.inherited = Snapshot::default();
        }
        Ok(Rc::clone(self.facts.insert(Rc::new(facts))))
    }

    /// How many of the host's environments the open floors will restore by number.
    pub fn environments_in_use(&self) -> usize {
        self.stack.0.last().map_or(0, |frame| frame.saved.len())
    }

    pub fn find_leaks(&mut self, host: &dyn Host, paths: &[PathBuf]) -> Result<Vec<String>> {
        let (facts, environments) = (self.facts(host)?, host.environments()?);
        let mut found = Vec::new();
        for env in &environments {
            found.extend(leaks::in_environment(&facts, env)?);
        }
        found.sort_unstable();
        found.dedup();
        found.extend(leaks::in_paths(&environments[host.visible()], paths)?);
        Ok(found)
    }

    /// The hold that this thread needs before it moves its home, if it has none yet.
    pub(super) fn new_hold(&self, temporary_directory: &Path) -> Result<Option<Hold>> {
        (self.is_worker && self.hold.is_none())
            .then(|| Hold::take(temporary_directory))
            .transpose()
    }
}
