//! Turns the policy's plans into the environments of a floor. Nothing here writes one.

use std::collections::VecDeque;
use std::path::PathBuf;

use super::{Environment, Environments};
use crate::base::env::{Name, Snapshot};
use crate::base::error::Result;
use crate::home::{Folder, Pins};
use crate::policy::{Places, Plan, Request, Scope};

pub struct Cover {
    pub environments: Environments,
    /// Throwaway folders that their variables name.
    pub cache_links: Vec<Folder>,
}

impl Cover {
    pub fn plan(
        request: &Request,
        places: Places,
        before: &Environments,
        sweeps: &mut Sweeps,
    ) -> Result<Self> {
        let pins = Pins::make(request, before.visible().variables())?;
        let places = places.with_pins(&pins.variables);
        let mut environments = before.clone();
        for (covered, bare) in environments.all.iter_mut().zip(&before.all) {
            let swept = sweeps.of(request, &places, bare.variables());
            let plan = request.complete(swept, &places, bare.variables())?;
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

/// Test after test starts from the same environment, and judging its variables is half of what a floor costs.
#[derive(Default)]
pub struct Sweeps(VecDeque<Sweep>);

struct Sweep {
    env: Snapshot,
    temporary_directory: PathBuf,
    plan: Plan,
}

impl Sweeps {
    /// The thread's own environment and a runner's copy, each also under an enclosing floor.
    const MOST: usize = 4;

    /// All requests must have the same facts.
    fn of(&mut self, request: &Request, places: &Places, env: &Snapshot) -> Plan {
        let options = request.options;
        if request.scope != Scope::TEST || !options.keep.is_empty() || !options.unset.is_empty() {
            return request.sweep(places, env);
        }
        let is_same = |known: &&Sweep| {
            known.temporary_directory == places.temporary_directory && known.env == *env
        };
        if let Some(known) = self.0.iter().find(is_same) {
            return known.plan.clone();
        }
        let plan = request.sweep(places, env);
        self.0.truncate(Self::MOST - 1);
        self.0.push_front(Sweep {
            env: env.clone(),
            temporary_directory: places.temporary_directory.clone(),
            plan: plan.clone(),
        });
        plan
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
