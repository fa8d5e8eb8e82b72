//! Turns the policy's plans into the environments of a floor. Nothing here writes one.

use super::plans::RecentPlans;

use super::Environments;
use crate::base::env::{Name, Snapshot};
use crate::base::error::Result;
use crate::home::{Folder, LinkedCaches};
use crate::policy::{Places, Request};

pub struct Cover {
    pub environments: Environments,
    /// Throwaway folders that their variables name.
    pub cache_links: Vec<Folder>,
}

impl Cover {
    pub fn plan(
        request: &Request,
        places: &Places,
        before: &Environments,
        recent: &mut RecentPlans,
    ) -> Result<Self> {
        let caches = LinkedCaches::make(request, before.visible())?;
        let mut environments = before.clone();
        for env in &mut environments.all {
            let plan = recent.plan(request, env, &places.temporary_directory, &caches.places)?;
            *env = plan.applied_to(env, places);
        }
        Ok(Self {
            environments,
            cache_links: caches.links,
        })
    }
}

/// One environment before a floor, and under it.
#[derive(Clone, Copy)]
pub struct Effect<'a> {
    pub before: &'a Snapshot,
    pub after: &'a Snapshot,
}

impl<'a> Effect<'a> {
    /// The variables that the floor changed.
    pub fn names(self) -> impl Iterator<Item = &'a Name> {
        let changes = self.before.changes_to(self.after);
        changes.into_iter().map(|(name, _)| name)
    }

    /// Undoes it in an environment that has lived on, where nothing has changed the variable since.
    pub fn undo(self, environment: &mut Snapshot) {
        for name in self.names() {
            if environment.get(name) == self.after.get(name) {
                environment.copy_from(self.before, name);
            }
        }
    }
}
