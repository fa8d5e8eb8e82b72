//! Opens and releases the floors of a thread's tests.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::Serialize;

use super::cover::Cover;
use super::effect::Effect;
use super::late_work::LateWork;
use super::recent_plans::RecentPlans;
use super::roster::Roster;
use super::shared_home::Hold;
use super::shelter::{Shelter, Withheld};
use super::stack::{Floor, Stack};
use super::start::Start;
use super::turn::Turn;
use super::working_directory::WorkingDirectory;
use super::{Environments, Helper, Host, Id, Outcome, Test};
use crate::base::env::{Name, Snapshot};
use crate::base::error::{FloorError, Result, Suspects};
use crate::base::options::Options;
use crate::base::throwaway::keeps_homes;
use crate::facts::Facts;
use crate::home::{self, Folder};
use crate::policy::{Request, Scope};

pub struct TestFloors {
    start: Rc<Start>,
    pub(super) stack: Stack,
    pub(super) roster: Roster,
    shelter: Shelter,
    working_directory: WorkingDirectory,

    recent_plans: RecentPlans,
    hold: Option<Hold>,
    turn: Option<Turn>,
    /// By any test so far. An exit handler may be any one's.
    withheld: Withheld,
    has_had_floor: bool,
}

/// How a release has left the thread.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Released {
    /// An enclosing floor is open, or late work is sheltered.
    is_on_floor: bool,
    is_sheltered: bool,
}

impl TestFloors {
    pub fn new(start: Rc<Start>) -> Self {
        Self {
            start,
            stack: Stack::default(),
            roster: Roster::default(),
            shelter: Shelter::default(),
            working_directory: WorkingDirectory::default(),

            recent_plans: RecentPlans::default(),
            hold: None,
            turn: None,
            withheld: Withheld::default(),
            has_had_floor: false,
        }
    }

    pub fn environments(&self, host: &dyn Host) -> Result<Environments> {
        host.environments(self.stack.environments_in_use())
    }

    pub fn has_had_floor(&self) -> bool {
        self.has_had_floor
    }

    pub fn suspects(&self) -> Suspects {
        self.roster.suspects(&self.stack)
    }

    /// Tells the guard who is running.
    pub fn announce(&mut self) {
        self.roster.announce(&self.stack);
    }

    /// Outermost first.
    pub fn effects(&self) -> impl Iterator<Item = Effect<'_>> {
        let open = self.stack.floors().iter().map(Floor::effect);
        self.shelter.effect().into_iter().chain(open)
    }

    /// Whether more than a part of `isolate` is in force.
    pub fn is_whole(&self) -> bool {
        self.shelter.is_standing() || self.stack.floors().iter().any(|floor| floor.is_whole)
    }

    /// Whether a test that called `chdir(t)` may still run.
    pub fn has_moved(&self) -> bool {
        let floors = self.stack.floors();
        self.working_directory.has_late_work() || floors.iter().any(|floor| floor.moved.is_some())
    }

    /// Opens a test's floor or adds to it, and returns the test's home if it has one.
    pub fn apply(
        &mut self,
        test: &Test,
        helper: &Helper,
        host: &dyn Host,
    ) -> Result<Option<PathBuf>> {
        let known_home = self.stack.get(test.id).and_then(Floor::home_path);
        if matches!(helper, Helper::Cover(Scope::HOME, _)) && known_home.is_some() {
            return Ok(known_home);
        }
        self.stack.admit(test)?;
        let is_new = self.stack.get(test.id).is_none();
        if is_new {
            self.unwind(host)?;
            if !self.start.is_worker && self.turn.is_none() {
                self.turn = Some(Turn::take()?);
            }
            self.roster.note_file_of(test);
        }
        let applied = match helper {
            Helper::Cover(scope, options) => self.cover(test, *scope, options, host),
            Helper::Chdir(folder) => self.chdir(test, folder, host),
        };
        self.has_had_floor |= applied.is_ok();
        if applied.is_err() && is_new {
            // Nobody else would: the test registers its cleanup only after this call.
            self.stack.release(test.id, Outcome::Passed)?;
            self.unwind(host)?;
        }
        applied.map(|()| self.stack.get(test.id).and_then(Floor::home_path))
    }

    /// A runner's hook reports a test, which need not have a floor.
    pub fn start_test(&mut self, test: Test, host: &dyn Host) -> Result<()> {
        self.roster.start(test);
        // Gives back what late work no longer needs.
        self.undo(Vec::new(), host)
    }

    pub fn end_test(&mut self, id: Id, outcome: Outcome, host: &dyn Host) -> Result<()> {
        self.stack.record(outcome);
        self.roster.end(id, outcome, host)
    }

    /// The runner has given up on a test whose cleanups have yet to run.
    pub fn abandon(&mut self, id: Id, outcome: Outcome, host: &dyn Host) -> Result<()> {
        self.stack.abandon(id, outcome);
        if let Some(floor) = self.stack.get(id) {
            self.roster.tell_of(
                LateWork::of(&floor.test, outcome, host)?,
                floor.moved.is_some(),
            );
        }
        Ok(())
    }

    /// A floor that is not open is left alone.
    pub fn release(&mut self, id: Id, outcome: Outcome, host: &dyn Host) -> Result<Released> {
        if let Some(floor) = self.stack.get(id) {
            if self.roster.runs_inside(&floor.test) {
                self.stack.record(Outcome::GivenUp);
            }
            self.stack.release(id, outcome)?;
            self.unwind(host)?;
        }
        Ok(Released {
            is_on_floor: self.effects().next().is_some(),
            is_sheltered: self.shelter.is_standing(),
        })
    }

    /// Undoes the floors at the top that are over.
    pub fn unwind(&mut self, host: &dyn Host) -> Result<()> {
        let finished = self.stack.pop_finished();
        self.undo(finished, host)
    }

    /// The caller is about to move the home for good, so nothing from before may come back.
    pub fn never_restore(&mut self, facts: &Facts, current: &Environments) -> Result<()> {
        self.hold_home(facts, current)?;
        self.shelter.make_permanent();
        Ok(())
    }

    pub fn cover_exit_handlers(&mut self, host: &dyn Host) -> Result<()> {
        let facts = self.start.facts(host)?;
        let current = self.environments(host)?;
        self.never_restore(&facts, &current)?;
        let covered = self
            .shelter
            .cover(&current, &self.withheld, &self.stack, &facts)?;
        current.change_to(&covered, host)
    }

    pub fn enter_empty_folder(&mut self, host: &dyn Host) -> Result<()> {
        self.working_directory.enter_empty_folder(&self.start, host)
    }

    fn cover(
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
        let old_home = self
            .stack
            .get(test.id)
            .and_then(|floor| floor.home.as_ref());
        let mut new_home = None;
        if scope.has_home() && old_home.is_none() {
            new_home = Some(open_home(&facts, before.visible(), scope)?);
        }
        let home = new_home.as_ref().or(old_home);
        let places = home.map(Folder::places).unwrap_or_default();
        let cover = Cover::plan(&request, &places, &before, &mut self.recent_plans)?;
        if scope.has_git_config() {
            home::write_files(&places.home, &options.files)?;
            if old_home.is_some() {
                home::add_git_files(&places.home)?;
            }
        }
        if new_home.is_some() {
            self.hold_home(&facts, &before)?;
        }

        let written = before.change_to(&cover.environments, host);
        let withheld = Withheld::by(options);
        self.withheld.add(&withheld);
        let floor = self.stack.get_or_open(test, before);
        floor.covered = cover.environments.visible().clone();
        floor.is_whole |= scope.is_whole();
        floor.home = floor.home.take().or(new_home);
        floor.cache_links.extend(cover.cache_links);
        floor.withheld.add(&withheld);
        written
    }

    fn chdir(&mut self, test: &Test, folder: &Path, host: &dyn Host) -> Result<()> {
        if self.start.is_worker {
            return Err(FloorError::ChdirInWorker.into());
        }
        let before = self.environments(host)?.if_isolable()?;
        let step = self.working_directory.enter(folder, host)?;
        let mut after = before.clone();
        after.apply((&Name::new("PWD"), Some(step.to.as_os_str())));
        let written = before.change_to(&after, host);
        let floor = self.stack.get_or_open(test, before);
        floor.covered = after.visible().clone();
        floor.moved = Some(step.after(floor.moved.take()));
        written
    }

    /// Every step runs, and the first failure is returned.
    fn undo(&mut self, finished: Vec<Floor>, host: &dyn Host) -> Result<()> {
        self.roster.forget_finished_work(host)?;
        let outcome = finished.iter().map(|floor| floor.outcome).max();
        let late = match finished.first().zip(outcome) {
            Some((outermost, outcome)) => LateWork::of(&outermost.test, outcome, host)?,
            None => None,
        };
        self.roster.tell_of(
            late.clone(),
            finished.iter().any(|floor| floor.moved.is_some()),
        );

        let mut result = self.restore_environments(&finished, late.clone(), host);
        if !self.start.is_worker {
            result = result.and(self.restore_working_directory(&finished, late, host));
        }
        for floor in finished {
            result = result.and(floor.close());
        }
        if self.stack.floors().is_empty() {
            self.shelter.vacate();
            self.turn = None;
        }
        if !self.shelter.is_in_use() && self.stack.innermost_home().is_none() {
            self.hold = None;
        }
        result
    }

    /// The target is complete before anything is written, so the real values never show while late work may run.
    fn restore_environments(
        &mut self,
        finished: &[Floor],
        late: Option<LateWork>,
        host: &dyn Host,
    ) -> Result<()> {
        let is_last = self.stack.floors().is_empty();
        let in_use = match finished.last() {
            Some(innermost) => innermost.saved.all.len(),
            None if is_last && self.shelter.can_be_lifted(host)? => 0,
            None => return Ok(()),
        };
        let current = host.environments(in_use)?;
        let mut target = match finished.first() {
            Some(outermost) => outermost.saved.clone().extended_to(&current),
            None => current.clone(),
        };
        if late.is_none() && !self.shelter.is_standing() {
            return current.change_to(&target, host);
        }

        let facts = self.start.facts(host)?;
        self.hold_home(&facts, &target)?;
        let mut withheld = Withheld::default();
        for floor in finished {
            withheld.add(&floor.withheld);
        }
        if is_last {
            target = self.shelter.settle(target, late, withheld, &facts, host)?;
        } else if late.is_some() {
            // The enclosing floors began earlier, so their own release will find the same work.
            target = self
                .shelter
                .cover(&target, &withheld, &self.stack, &facts)?;
            for enclosing in self.stack.floors_mut() {
                enclosing.withheld.add(&withheld);
            }
        }
        current.change_to(&target, host)
    }

    fn restore_working_directory(
        &mut self,
        finished: &[Floor],
        late: Option<LateWork>,
        host: &dyn Host,
    ) -> Result<()> {
        let left = self
            .working_directory
            .leave(finished, late, &self.start, host);
        if !self.working_directory.has_waited() {
            return left;
        }
        let current = self.environments(host)?;
        let mut target = current.clone();
        self.working_directory.correct_variable(&mut target);
        left.and(current.change_to(&target, host))
    }

    /// A worker needs this before it moves its home.
    fn hold_home(&mut self, facts: &Facts, environments: &Environments) -> Result<()> {
        if self.start.is_worker && self.hold.is_none() {
            let env = environments.visible();
            self.hold = Some(Hold::take(&facts.temporary_directory(env))?);
        }
        Ok(())
    }
}

fn open_home(facts: &Facts, env: &Snapshot, scope: Scope) -> Result<Folder> {
    let mut home = Folder::for_home(&facts.temporary_directory(env), scope.has_git_config())?;
    if keeps_homes(env) {
        home.keep()?;
    }
    Ok(home)
}
