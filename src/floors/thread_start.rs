//! How a thread was when stricttest was first loaded in it.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::rc::Rc;

use super::Host;
use super::process::live_home;
use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::facts::Facts;

#[derive(Default)]
pub struct ThreadStart {
    pub env: Snapshot,
    pub is_worker: bool,
    pub folder: PathBuf,
    facts: OnceCell<Rc<Facts>>,
}

impl ThreadStart {
    /// Read on first use, so that a mistake in `package.json` is reported by the call that it affects.
    pub fn facts(&self, host: &dyn Host) -> Result<Rc<Facts>> {
        if let Some(facts) = self.facts.get() {
            return Ok(Rc::clone(facts));
        }
        let mut facts = Facts::of(&self.env, &self.folder, &host.startup()?)?;
        if live_home(&self.env).is_some() {
            // An isolated parent chose all of it.
            facts.inherited = Snapshot::default();
        }
        Ok(Rc::clone(self.facts.get_or_init(|| Rc::new(facts))))
    }
}
