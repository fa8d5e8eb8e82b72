//! Turns the policy's plans into the environments of a floor. Nothing here writes one.

use super::{Environment, Environments};
use crate::base::env::{Name, Snapshot};
use crate::base::error::Result;
use crate::home::{Folder, Pins};
use crate::policy::{Places, Request};

pub struct Cover {
    pub environments: Environments,
    /// Throwaway folders that their variables name.
    pub cache_links: Vec<Folder>,
}

impl Cover {
    pub fn plan(request: &Request, places: Places, before: &Environments) -> Result<Self> {
        let pins = Pins::make(request, before.visible().variables())?;
        let places = places.with_pins(&pins.variables);
        let mut environments = before.clone();
        for (covered, bare) in environments.all.iter_mut().zip(&before.all) {
            let plan = request.plan(&places, bare.variables())?;
            for change in plan.changes(bare.variables()) {
                covered.apply(change);
            }
            covered.align_spellings();
        }
        Ok(Self {
            environments,
            cache_links: pins.folders,
        })
    }
}

/// One environment before a floor, and under it.
#[derive(Clone, Copy)]
pub struct Effect<'a> {
    pub before: &'a Environment,
    pub after: &'a Environment,
}

impl<'a> Effect<'a> {
    /// The variables that the floor changed.
    pub fn names(self) -> impl Iterator<Item = &'a Name> {
        let changes = self.before.variables().changes_to(self.after.variables());
        changes.into_iter().map(|(name, _)| name)
    }

    /// Undoes it in an environment that has lived on, where nothing has changed the variable since.
    pub fn undo(self, environment: &mut Environment) {
        for name in self.names() {
            if environment.variables().value(name) == self.after.variables().value(name) {
                environment.copy_from(self.before, name);
            }
        }
    }
}

pub fn keeps_homes(env: &Snapshot) -> bool {
    env.get("STRICTTEST_KEEP_HOME")
        .is_some_and(|keep| keep == "1")
}
