//! Turns the policy's plans into the environments of a floor. Nothing here writes one.

use std::collections::VecDeque;

use super::{Environment, Environments};
use crate::base::env::Name;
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
        for environment in &mut environments.all {
            *environment = sweeps.cover(request, &places, environment)?;
        }
        Ok(Self {
            environments,
            cache_links: pins.folders,
        })
    }
}

/// Test after test starts from the same environment, and planning afresh would be most of what a floor costs.
#[derive(Default)]
pub struct Sweeps(VecDeque<Sweep>);

struct Sweep {
    bare: Environment,
    places: Places,
    plan: Plan,
    /// The whole plan of the first call without `env`, and its result.
    usual: Option<(Plan, Environment)>,
}

impl Sweeps {
    /// The thread's own environment and a runner's copy, each also under an enclosing floor.
    const MOST: usize = 4;

    /// All requests must have the same facts.
    fn cover(
        &mut self,
        request: &Request,
        places: &Places,
        bare: &Environment,
    ) -> Result<Environment> {
        let options = request.options;
        if request.scope != Scope::TEST || !options.keep.is_empty() || !options.unset.is_empty() {
            return Ok(applied(&request.plan(places, bare.variables())?, bare));
        }
        let sweep = self.of(request, places, bare);
        if let Some((plan, covered)) = sweep.usual.as_ref().filter(|_| options.env.is_empty()) {
            let mut covered = covered.clone();
            for (name, value) in plan.moved_to(places) {
                covered.apply((name, Some(&value)));
            }
            debug_assert_eq!(
                *covered.variables(),
                request
                    .plan(places, bare.variables())?
                    .applied_to(bare.variables())
            );
            return Ok(covered);
        }
        let plan = request.complete(sweep.plan.clone(), places, bare.variables())?;
        let covered = applied(&plan, bare);
        if options.env.is_empty() {
            sweep.usual = Some((plan, covered.clone()));
        }
        Ok(covered)
    }

    fn of(&mut self, request: &Request, places: &Places, bare: &Environment) -> &mut Sweep {
        let is_same = |known: &Sweep| {
            known.places.temporary_directory == places.temporary_directory
                && known.places.pins == places.pins
                && known.bare.changes_to(bare).is_empty()
        };
        if let Some(index) = self.0.iter().position(is_same) {
            return &mut self.0[index];
        }
        self.0.truncate(Self::MOST - 1);
        self.0.push_front(Sweep {
            bare: bare.clone(),
            places: places.clone(),
            plan: request.sweep(places, bare.variables()),
            usual: None,
        });
        &mut self.0[0]
    }
}

fn applied(plan: &Plan, bare: &Environment) -> Environment {
    let mut covered = bare.clone();
    // From the end, so that removing thousands of variables does not move the rest each time.
    for change in plan.changes(bare.variables()).into_iter().rev() {
        covered.apply(change);
    }
    covered.align_spellings();
    covered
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
