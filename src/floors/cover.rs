//! Turns the policy's plans into the environments of a floor. Nothing here writes one.

use super::recent_plans::RecentPlans;

use super::Environments;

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
        let visible = before.visible();
        let caches = LinkedCaches::make(request.caches(visible)?, request.facts, visible)?;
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
