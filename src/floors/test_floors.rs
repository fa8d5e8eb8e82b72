//! Opens and releases the floors of a thread's tests.

use std::path::Path;
use std::slice;
use std::sync::{Mutex, MutexGuard};

use super::fallback_floor::{FallbackFloor, KeptAway};
use super::findings::Suspects;
use super::late_work::{LateWork, Protection};
use super::planner::Planner;
use super::running_tests::RunningTests;
use super::shared_home::SharedHomeLock;
use super::stack::{Floor, Stack};
use super::thread_start::ThreadStart;
use super::working_directory::WorkingDirectory;
use super::{Environments, Helper, Host, Id, Outcome, Test};
use crate::base::env::Name;
use crate::base::error::{FloorError, Result};
use crate::base::throwaway::keeps_homes;
use crate::facts::Facts;
use crate::home::{self, Folder};
use crate::options::Options;
use crate::variables::{Request, Scope};

/// Lets one main thread at a time keep floors in the process's environment. Only Deno has several, under `--parallel`.
static MAIN_THREAD: Mutex<()> = Mutex::new(());

#[derive(Default)]
pub struct TestFloors {
    pub start: ThreadStart,
    pub stack: Stack,
    pub running: RunningTests,
    late_work: LateWork,
    pub(super) fallback: FallbackFloor,
    cwd: WorkingDirectory,
    planner: Planner,
    shared_home: Option<SharedHomeLock>,
    main_thread: Option<MutexGuard<'static, ()>>,
    /// By any test so far, since an exit handler may be any test's.
    kept_away: KeptAway,
    pub(super) has_had_floor: bool,
}

impl TestFloors {
    pub fn environments(&self, host: &dyn Host) -> Result<Environments> {
        let innermost = self.stack.floors.last();
        host.environments(innermost.map_or(0, |floor| floor.saved.all.len()))
    }

    pub fn suspects(&self) -> Suspects {
        let late = self.late_work.first_test();
        self.running.suspects(&self.stack, late)
    }

    /// Tells the guard who is running.
    pub fn announce(&mut self) {
        self.running.announce(self.suspects());
    }

    /// Whether a test that called `chdir(t)` may still run.
    pub fn has_moved(&self) -> bool {
        self.late_work.needs(Protection::EmptyFolder)
            || self.stack.floors.iter().any(|floor| floor.moved.is_some())
    }

    /// Opens a test's floor or adds to it.
    pub fn apply(&mut self, test: &Test, helper: &Helper, host: &dyn Host) -> Result<()> {
        if matches!(helper, Helper::Isolate(Scope::HOME, _))
            && self.stack.home_of(test.id).is_some()
        {
            return Ok(());
        }
        self.stack.admit(test)?;
        let is_new = self.stack.get(test.id).is_none();
        if is_new {
            self.unwind(host)?;
            if !self.start.is_worker && self.main_thread.is_none() {
                let taken = MAIN_THREAD.try_lock();
                self.main_thread = Some(taken.map_err(|_| FloorError::OpenInAnotherThread)?);
            }
            self.running.note_file_of(test);
        }
        let applied = match helper {
            Helper::Isolate(scope, options) => self.isolate(test, *scope, options, host),
            Helper::Chdir(folder) => self.chdir(test, folder, host),
        };
        self.has_had_floor |= applied.is_ok();
        if applied.is_err() && is_new {
            // No cleanup would release it, because the test registers that after this call.
            self.stack.release(test.id, Outcome::Passed)?;
            self.unwind(host)?;
        }
        applied
    }

    /// A runner's hook reports a test, which need not have a floor.
    pub fn start_test(&mut self, test: Test, host: &dyn Host) -> Result<()> {
        self.running.start(test);
        // Gives back what late work no longer needs.
        self.undo(Vec::new(), host)
    }

    pub fn end_test(&mut self, id: Id, outcome: Outcome, host: &dyn Host) -> Result<()> {
        self.stack.record(outcome);
        match self.running.end(id) {
            Some(test) => self.late_work.add_test(&test, outcome, host),
            None => Ok(()),
        }
    }

    /// The runner has given up on a test whose cleanups have yet to run.
    pub fn abandon(&mut self, id: Id, outcome: Outcome, host: &dyn Host) -> Result<()> {
        self.stack.abandon(id, outcome);
        let floor = self.stack.get(id).map(slice::from_ref).unwrap_or_default();
        self.late_work
            .add_floors(floor, &self.running, &self.start, host)
            .map(drop)
    }

    /// A floor that is not open is left alone. Returns how the thread is left, in the words of `js/types.d.ts`.
    pub fn release(&mut self, id: Id, outcome: Outcome, host: &dyn Host) -> Result<&'static str> {
        if let Some(floor) = self.stack.get(id) {
            if self.running.runs_inside(&floor.test) {
                self.stack.record(Outcome::GivenUp);
            }
            self.stack.release(id, outcome)?;
            self.unwind(host)?;
        }
        Ok(if self.fallback.is_open() {
            "toFallbackFloor"
        } else if self.stack.floors.is_empty() {
            "completely"
        } else {
            "toEnclosingFloor"
        })
    }

    /// Undoes the floors at the top that are over.
    pub fn unwind(&mut self, host: &dyn Host) -> Result<()> {
        let finished = self.stack.pop_finished();
        self.undo(finished, host)
    }

    /// The caller is about to move the home for good, so nothing from before may come back.
    pub fn never_restore(&mut self, facts: &Facts, current: &Environments) -> Result<()> {
        self.lock_shared_home(facts, current)?;
        self.fallback.make_permanent();
        Ok(())
    }

    pub fn isolate_exit_handlers(&mut self, host: &dyn Host) -> Result<()> {
        let facts = self.start.facts(host)?;
        let current = self.environments(host)?;
        self.never_restore(&facts, &current)?;
        let home = self.stack.innermost_home();
        let target = self
            .fallback
            .environments(&current, &self.kept_away, home, &facts)?;
        current.change_to(&target, host)
    }

    pub fn enter_empty_folder(&mut self, host: &dyn Host) -> Result<()> {
        self.cwd.enter_empty_folder(&self.start, host)
    }

    fn isolate(
        &mut self,
        test: &Test,
        scope: Scope,
        options: &Options,
        host: &dyn Host,
    ) -> Result<()> {
        let facts = self.start.facts(host)?;
        let before = self.environments(host)?.if_isolable()?;
        let request = Request::new(scope, &facts, options);
        request.refuse_own_variables()?;
        let old_home = self.stack.home_of(test.id);
        let mut new_home = None;
        if scope.has_home() && old_home.is_none() {
            let temporary_directory = facts.temporary_directory(before.visible());
            let mut home = Folder::for_home(&temporary_directory, scope.has_git_config())?;
            if keeps_homes(before.visible()) {
                home.keep()?;
            }
            new_home = Some(home);
        }
        let home = new_home.as_ref().or(old_home);
        let places = home.map(Folder::places).unwrap_or_default();
        let (after, cache_links) = self.planner.environments(&request, &places, &before)?;
        if scope.has_git_config() {
            home::write_files(&places.home, &options.files)?;
            if old_home.is_some() {
                home::add_git_files(&places.home)?;
            }
        }
        if new_home.is_some() {
            self.lock_shared_home(&facts, &before)?;
        }

        let written = before.change_to(&after, host);
        let kept_away = KeptAway::by(options);
        self.kept_away.add(&kept_away);
        let floor = self.stack.note(test, before, &after);
        floor.is_whole |= scope.is_whole();
        floor.home = floor.home.take().or(new_home);
        floor.cache_links.extend(cache_links);
        floor.kept_away.add(&kept_away);
        written
    }

    fn chdir(&mut self, test: &Test, folder: &Path, host: &dyn Host) -> Result<()> {
        if self.start.is_worker {
            return Err(FloorError::ChdirInWorker.into());
        }
        let before = self.environments(host)?.if_isolable()?;
        let mut step = self.cwd.enter(folder, host)?;
        let mut after = before.clone();
        after.apply((&Name::new("PWD"), Some(step.to.as_os_str())));
        let written = before.change_to(&after, host);
        let floor = self.stack.note(test, before, &after);
        if let Some(earlier) = floor.moved.take() {
            step.from = earlier.from;
        }
        floor.moved = Some(step);
        written
    }

    /// Every step runs, and the first failure is returned.
    fn undo(&mut self, finished: Vec<Floor>, host: &dyn Host) -> Result<()> {
        self.late_work.forget_finished(host);
        let left_work = self
            .late_work
            .add_floors(&finished, &self.running, &self.start, host)?;
        let mut result = Ok(());
        if !self.start.is_worker {
            let must_wait = self.late_work.needs(Protection::EmptyFolder);
            result = self.cwd.leave(&finished, must_wait, &self.start, host);
        }
        result = result.and(self.restore_environments(&finished, left_work, host));
        for floor in finished {
            result = result.and(floor.close());
        }
        if self.stack.floors.is_empty() {
            self.fallback.remove_unused_folders();
            self.main_thread = None;
        }
        if !self.fallback.hides_home() && self.stack.innermost_home().is_none() {
            self.shared_home = None;
        }
        result
    }

    /// The target is complete before anything is written, so the real values never show while late work may run.
    fn restore_environments(
        &mut self,
        finished: &[Floor],
        left_work: bool,
        host: &dyn Host,
    ) -> Result<()> {
        let is_last = self.stack.floors.is_empty();
        let closes_fallback =
            is_last && self.fallback.is_open() && !self.late_work.needs(Protection::FallbackFloor);
        if finished.is_empty() && !closes_fallback && !self.cwd.has_waited() {
            return Ok(());
        }
        let current = match finished.last() {
            Some(innermost) => host.environments(innermost.saved.all.len())?,
            None => self.environments(host)?,
        };
        let mut target = match finished.first() {
            Some(outermost) => outermost.saved.clone().extended_to(&current),
            None => current.clone(),
        };
        if closes_fallback {
            self.fallback.close(&mut target);
        }
        if left_work {
            let (facts, kept_away) = (self.start.facts(host)?, self.late_work.kept_away.clone());
            self.lock_shared_home(&facts, &target)?;
            if is_last {
                self.fallback.open(&mut target, &kept_away, &facts)?;
            } else {
                // The enclosing floors began earlier, so their own release will find the same work.
                let home = self.stack.innermost_home();
                target = self
                    .fallback
                    .environments(&target, &kept_away, home, &facts)?;
            }
        }
        self.cwd.correct_variable(&mut target);
        current.change_to(&target, host)
    }

    /// A worker needs this before it moves its home.
    fn lock_shared_home(&mut self, facts: &Facts, environments: &Environments) -> Result<()> {
        if self.start.is_worker && self.shared_home.is_none() {
            let env = environments.visible();
            self.shared_home = Some(SharedHomeLock::take(&facts.temporary_directory(env))?);
        }
        Ok(())
    }
}
