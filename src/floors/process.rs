//! The process floor and its tripwire.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::Host;
use super::planner::{plan_all, write_all};
use super::session::Session;
use super::stack::Test;
use super::test_floor::keeps_homes;
use crate::base::env::{self, Snapshot};
use crate::base::error::{Error, Result, notice};
use crate::base::lineage;
use crate::base::options::Options;
use crate::base::paths;
use crate::home::Pins;
use crate::home::{Folder, entries_under, is_live};
use crate::policy::{PROCESS_HOME, Places, Request, Scope};

const MOST_LISTED: usize = 20;

pub struct ProcessFloor {
    home: Folder,
    cache_links: Vec<Folder>,
    tripwire: bool,
    is_kept: bool,
    /// The test file, where the entry point knows it.
    file: Option<String>,
}

/// The home of the process floor that `env` is on. The variable alone proves nothing: it may be stale, or have been
/// copied into a shell that still has the real home.
pub fn live_home(env: &Snapshot) -> Option<&Path> {
    let (named, home) = (env.path(PROCESS_HOME)?, env.path(env::HOME)?);
    let is_real = |origin: Snapshot| {
        let real_homes = [origin.path(env::HOME), crate::facts::passwd_home()];
        real_homes
            .into_iter()
            .flatten()
            .any(|real| paths::resolve(real).ok() == paths::resolve(home).ok())
    };
    let has_left_real_home =
        crate::base::throwaway::is_throwaway(home) || !lineage::origin(env).is_none_or(is_real);
    (has_left_real_home && is_live(named, "process")).then_some(named)
}

impl Session {
    pub fn is_process_isolated(&self, host: &dyn Host) -> Result<bool> {
        Ok(self.process_floor.is_some()
            || live_home(&host.environments()?[host.visible()]).is_some())
    }

    /// Returns the home. A second call for the same file adds its options to the first.
    pub fn isolate_process(
        &mut self,
        host: &dyn Host,
        options: &Options,
        file: Option<String>,
    ) -> Result<PathBuf> {
        // A runner skips `afterAll` when a file has no test to run.
        if self
            .process_floor
            .as_ref()
            .is_some_and(|floor| file.is_some() && floor.file.is_some() && floor.file != file)
        {
            self.release_process(None, "")?;
        }
        if self.process_floor.is_none()
            && let Some(home) = live_home(&host.environments()?[host.visible()])
        {
            return Ok(home.to_owned());
        }
        let facts = self.facts(host)?;
        self.make_way_for(host, &Test::default())?;
        if let Some(open) = self.stack.0.last() {
            return Err(Error::Overlap(format!(
                "isolateProcess() was called while {} had a floor open, whose release would undo it.\n\
                 Call it before any test, or load stricttest/register first.",
                open.test.describe().replace("A test", "a test")
            )));
        }

        let environments = host.environments()?;
        let env = &environments[host.visible()];
        let request = Request::new(Scope::PROCESS, &facts, options);
        let pins = Pins::make(&request, env)?;
        let mut new_floor = None;
        let home = match &self.process_floor {
            Some(floor) => &floor.home,
            None => {
                let home = Folder::create(&facts.temporary_directory(env), "process")?;
                let tripwire = facts.project.config.tripwire.unwrap_or(true);
                &new_floor
                    .insert(ProcessFloor {
                        home,
                        cache_links: Vec::new(),
                        tripwire,
                        is_kept: keeps_homes(env),
                        file: None,
                    })
                    .home
            }
        };
        let (path, temporary_directory) = (home.path().to_owned(), &home.run().temporary_directory);
        let places = Places::at(&path, temporary_directory).with_pins(&pins.variables);
        let mut plans = plan_all(&request, &places, &environments)?;
        plans.iter_mut().for_each(|plan| {
            plan.set(
                PROCESS_HOME,
                Some(path.clone().into()),
                "names the home for children",
            )
        });
        self.hold = self.new_hold(temporary_directory)?.or(self.hold.take());

        self.process_floor = self.process_floor.take().or(new_floor).map(|mut floor| {
            floor.tripwire = options.tripwire.unwrap_or(floor.tripwire);
            floor.file = floor.file.take().or(file);
            floor.cache_links.extend(pins.folders);
            floor
        });
        (self.is_never_restored, self.stranded) = (true, None);
        write_all(host, &plans, &environments).map(|()| path)
    }

    /// Checks the wire and removes the home, if it is still the one given and this thread made it.
    pub fn release_process(&mut self, home: Option<&Path>, what_ran: &str) -> Result<()> {
        let Some(mut floor) = self
            .process_floor
            .take_if(|floor| home.is_none_or(|home| home == floor.home.path()))
        else {
            return Ok(());
        };
        let home = floor.home.path();
        // What cannot be listed in full is still there.
        let top_level = || {
            paths::children(home)
                .iter()
                .map(|entry| paths::file_name(entry).into_owned())
                .collect()
        };
        let entries = if floor.tripwire {
            entries_under(home).unwrap_or_else(|_| top_level())
        } else {
            Vec::new()
        };
        let removed = if floor.is_kept {
            floor.home.keep()
        } else {
            floor.home.close()
        };
        if entries.is_empty() {
            return removed;
        }
        removed.unwrap_or_else(notice);
        Err(tripped(floor.file.as_deref().unwrap_or(what_ran), &entries))
    }
}

fn tripped(file: &str, entries: &[String]) -> Error {
    let mut listing = entries
        .iter()
        .take(MOST_LISTED)
        .fold(String::new(), |listing, entry| {
            listing + "  " + entry + "\n"
        });
    if entries.len() > MOST_LISTED {
        let _ = writeln!(listing, "  and {} more", entries.len() - MOST_LISTED);
    }
    Error::HomeTouched(format!(
        "{file} wrote into the home. Without stricttest, these would be in your real one:\n{listing}\
         Call isolate(t) in the test that wrote them, or set `tripwire: false` \
         if this file's tests mean to share a home."
    ))
}
