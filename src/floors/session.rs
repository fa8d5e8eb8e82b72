//! All that one thread remembers: its tests' floors, the process floor, and who is running.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::process::{EntryPoint, ProcessFloor, live_home};
use super::test_floors::TestFloors;
use super::{Host, leaks, shared_home};
use crate::base::env::Snapshot;
use crate::base::error::{FloorError, Result};
use crate::base::path_glob::PathGlob;
use crate::base::paths;
use crate::facts::Facts;
use crate::options::Options;
use crate::variables::Places;

#[derive(Default)]
pub struct Session {
    /// A call that changes which test is running goes through `step` instead.
    pub test_floors: TestFloors,
    process_floor: Option<ProcessFloor>,
}

impl Session {
    /// Records what the thread inherited.
    pub fn attach(folder: PathBuf, is_worker: bool, host: &dyn Host) -> Result<Self> {
        let own = host.environments(0)?.all.swap_remove(0);
        if is_worker {
            // It may have copied its environment while another worker held the process's home.
            host.write(0, &shared_home::without_held(own.clone()), &own)?;
        }
        let mut session = Self::default();
        let start = &mut session.test_floors.start;
        (start.env, start.folder, start.is_worker) = (own, folder, is_worker);
        Ok(session)
    }

    pub fn facts(&self, host: &dyn Host) -> Result<Rc<Facts>> {
        self.test_floors.start.facts(host)
    }

    pub fn visible_variables(&self, host: &dyn Host) -> Result<Snapshot> {
        Ok(self.test_floors.environments(host)?.visible().clone())
    }

    /// For a change of who is running: the tripwire looks before it, and the guard is told after it.
    pub fn step<T>(&mut self, change: impl FnOnce(&mut TestFloors) -> Result<T>) -> Result<T> {
        if let Some(floor) = &mut self.process_floor {
            floor.tripwire.look(|| self.test_floors.suspects());
        }
        let result = change(&mut self.test_floors);
        self.test_floors.announce();
        result
    }

    /// What an object must become before it can be `process.env`. Suites reset that to a copy that they took at load,
    /// which holds the real home and the real tokens.
    pub fn admit_assigned(&self, mut object: Snapshot, host: &dyn Host) -> Result<Snapshot> {
        let (floors, fallback) = (&self.test_floors.stack.floors, &self.test_floors.fallback);
        let loaded = &self.test_floors.start.env;
        let of_process = self.process_floor.iter().map(|floor| &floor.diff);
        let of_fallback = fallback.applied.iter().map(|(_, visible)| visible);
        let of_tests = floors.iter().map(|floor| &floor.diff);
        for diff in of_process.chain(of_fallback).chain(of_tests) {
            diff.redo(loaded, &mut object);
        }
        if !fallback.is_open() && !floors.iter().any(|floor| floor.is_whole) {
            return Ok(object);
        }
        // The suite may have hidden a real value behind a fake when the floor opened, so that no floor removed it.
        for (name, edit) in leaks::plan_for(&*self.facts(host)?, &object)?.dangers() {
            if loaded.get(name).is_some_and(|real| object.has(name, real)) {
                object.apply((name, edit.assignment.value(&Places::default()).as_deref()));
            }
        }
        Ok(object)
    }

    /// Puts the exit handlers on a floor once any test had one, unless the whole process is on one.
    pub fn prepare_exit(&mut self, host: &dyn Host) -> Result<()> {
        if !self.test_floors.has_had_floor || self.is_process_isolated(host)? {
            return Ok(());
        }
        self.test_floors.isolate_exit_handlers(host)
    }

    pub fn is_process_isolated(&self, host: &dyn Host) -> Result<bool> {
        Ok(self.process_floor.is_some() || live_home(&self.visible_variables(host)?).is_some())
    }

    /// Whether `eachTest` in `package.json` asks for a floor for each test of this file.
    pub fn isolates_each_test(&self, file: Option<&Path>, host: &dyn Host) -> Result<bool> {
        let facts = self.facts(host)?;
        let config = &facts.project.config;
        let mut is_excluded = false;
        for (folder, glob) in &config.each_test_exclude {
            let glob = PathGlob::new(paths::clean(&folder.join(glob)), "eachTest.exclude")?;
            is_excluded |= file.is_some_and(|file| glob.covers(file));
        }
        Ok(config.each_test == Some(true) && !is_excluded)
    }

    /// Returns the home. A second call for the same file adds its options to the first.
    pub fn isolate_process(
        &mut self,
        options: &Options,
        entry: EntryPoint,
        host: &dyn Host,
    ) -> Result<PathBuf> {
        let is_other_file = |floor: &ProcessFloor| floor.file.is_some() && floor.file != entry.file;
        // A runner skips `afterAll` when a file has no test to run.
        if entry.file.is_some() && self.process_floor.as_ref().is_some_and(is_other_file) {
            self.release_process(None, None)?;
        }
        let current = self.test_floors.environments(host)?.if_isolable()?;
        let may_adopt = self.process_floor.is_none() && !entry.needs_own_home;
        let home = match live_home(current.visible()).filter(|_| may_adopt) {
            Some(parents) => parents.to_owned(),
            None => self.open_process_floor(options, entry.file.as_ref(), host)?,
        };
        if entry.file.is_some() {
            self.test_floors.running.file = entry.file;
        }
        self.test_floors.announce();
        Ok(home)
    }

    /// Fails with what the tripwire has not reported yet. `script` is blamed where no test file is known.
    pub fn check_process(&mut self, script: Option<&str>) -> Result<()> {
        let Some(floor) = &mut self.process_floor else {
            return Ok(());
        };
        floor.tripwire.check(self.test_floors.suspects(), script)
    }

    /// The same at exit. The home stays for the handlers that are still to come, and goes with the process.
    pub fn check_process_at_exit(&mut self, script: Option<&str>) -> Result<()> {
        match &self.process_floor {
            Some(floor) if floor.is_kept => self.release_process(None, script),
            _ => self.check_process(script),
        }
    }

    /// Checks the home and removes it, if it is still the one given and this thread made it.
    pub fn release_process(&mut self, home: Option<&Path>, script: Option<&str>) -> Result<()> {
        let is_meant = |floor: &ProcessFloor| home.is_none_or(|home| home == floor.home.path());
        if !self.process_floor.as_ref().is_some_and(is_meant) {
            return Ok(());
        }
        let checked = self.check_process(script);
        let closed = self.process_floor.take().map(ProcessFloor::close);
        self.test_floors.running.file = None;
        self.test_floors.announce();
        checked.and(closed.unwrap_or(Ok(())))
    }

    /// All folders are about to be removed. A later one would be left behind, so exit handlers get their floor now.
    pub fn prepare_to_be_killed(&mut self, host: &dyn Host) -> Result<()> {
        let prepared = self.prepare_exit(host);
        self.process_floor = None;
        self.test_floors.has_had_floor = false;
        prepared
    }

    pub fn find_leaks(&self, paths: &[PathBuf], host: &dyn Host) -> Result<Vec<String>> {
        let facts = self.facts(host)?;
        leaks::find(&facts, &self.test_floors.environments(host)?, paths)
    }

    fn open_process_floor(
        &mut self,
        options: &Options,
        file: Option<&String>,
        host: &dyn Host,
    ) -> Result<PathBuf> {
        let facts = self.facts(host)?;
        self.test_floors.unwind(host)?;
        if let Some(open) = self.test_floors.stack.floors.last() {
            let test = open.test.name.clone();
            return Err(FloorError::ProcessUnderTest { test }.into());
        }
        let before = self.test_floors.environments(host)?;
        let mut new_floor = None;
        let floor = match &mut self.process_floor {
            Some(floor) => floor,
            None => new_floor.insert(ProcessFloor::create(&facts, before.visible())?),
        };
        let after = floor.environments(&facts, options, &before)?;
        floor.file = floor.file.take().or(file.cloned());
        let home = floor.home.path().to_owned();
        self.test_floors.never_restore(&facts, &before)?;
        self.process_floor = self.process_floor.take().or(new_floor);
        before.change_to(&after, host).map(|()| home)
    }
}
