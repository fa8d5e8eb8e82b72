//! The process floor: an environment that is never restored, and a home that has to stay empty.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use super::Environments;
use super::env_diff::EnvDiff;
use super::planner::Planner;
use super::tripwire::Tripwire;
use crate::base::env::{self, Name, Snapshot};
use crate::base::error::{At, Result};
use crate::base::paths;
use crate::base::throwaway::{is_throwaway, keeps_homes};
use crate::facts::Facts;
use crate::facts::lineage;
use crate::home::{Folder, is_live};
use crate::options::Options;
use crate::variables::{PROCESS_HOME, Request, Scope, TOOL_FOLDERS, XDG_FOLDERS};

const KIND: &str = "process";

/// What the module that turns the floor on knows of the runner.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EntryPoint {
    /// The test file, where the floor is for one.
    pub file: Option<String>,
    /// The parent's floor will not do, because workers that share a home cannot be told apart.
    pub needs_own_home: bool,
}

pub struct ProcessFloor {
    pub tripwire: Tripwire,
    pub file: Option<String>,
    pub home: Folder,
    /// For what tools need to find in place, since the home starts empty.
    tools: Folder,
    cache_links: Vec<Folder>,
    pub is_kept: bool,
    /// What it did to `process.env`.
    pub diff: EnvDiff,
}

impl ProcessFloor {
    pub fn create(facts: &Facts, original: &Snapshot) -> Result<Self> {
        let temporary_directory = facts.temporary_directory(original);
        let home = Folder::create(&temporary_directory, KIND)?;
        let tools = Folder::create(&temporary_directory, "tools")?;
        // Without these, Windows refuses to say where a program's data goes.
        let app_data = XDG_FOLDERS.iter().filter(|it| it.starts_with("AppData"));
        let in_tools = TOOL_FOLDERS.map(|name| tools.path().join(name));
        for folder in app_data.map(|name| home.path().join(name)).chain(in_tools) {
            fs::create_dir_all(&folder).at("create", &folder)?;
        }
        let mut tripwire = Tripwire::new(home.path())?;
        let config = &facts.project.config;
        tripwire.is_on = config.tripwire.unwrap_or(true);
        tripwire.ignored.add(&config.tripwire_ignore)?;
        Ok(Self {
            tripwire,
            file: None,
            home,
            tools,
            cache_links: Vec::new(),
            is_kept: keeps_homes(original),
            diff: EnvDiff {
                before: original.clone(),
                after: original.clone(),
            },
        })
    }

    /// What the environments become. A second call adds its options to the first.
    pub fn environments(
        &mut self,
        facts: &Facts,
        options: &Options,
        before: &Environments,
    ) -> Result<Environments> {
        let mut places = self.home.places();
        places.tools = self.tools.path().to_owned();
        let request = Request::new(Scope::PROCESS, facts, options);
        let (mut after, cache_links) =
            Planner::default().environments(&request, &places, before)?;
        let marker = (&Name::new(PROCESS_HOME), Some(self.home.path().as_os_str()));
        after.apply(marker);

        self.tripwire.ignored.add(&options.tripwire_ignore)?;
        self.tripwire.is_on = options.tripwire.unwrap_or(self.tripwire.is_on);
        self.cache_links.extend(cache_links);
        self.diff.after = after.visible().clone();
        Ok(after)
    }

    pub fn close(mut self) -> Result<()> {
        if self.is_kept {
            self.home.keep()
        } else {
            self.home.close()
        }
    }
}

/// The home of the process floor that `env` is on. The variable alone proves nothing: it may be stale, or have been
/// copied into a shell that still has the real home.
pub fn live_home(env: &Snapshot) -> Option<&Path> {
    let named = env.path(PROCESS_HOME)?;
    let home = env.path(env::HOME)?;
    let is_real = |origin: Snapshot| {
        let real_homes = [origin.path(env::HOME), crate::facts::passwd_home()];
        let is_same = |real: &Path| paths::resolve(real).ok() == paths::resolve(home).ok();
        real_homes.into_iter().flatten().any(is_same)
    };
    let has_left_real_home = is_throwaway(home) || !lineage::origin(env).is_none_or(is_real);
    (has_left_real_home && is_live(named, KIND)).then_some(named)
}
