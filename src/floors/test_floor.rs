//! Opening and releasing the floor of a test.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::Host;
use super::planner::{plan_all, write_all};
use super::session::Session;
use super::stack::{Frame, State, Test, overlap};
use super::stranded::withheld_by;
use crate::base::env::{Name, Snapshot};
use crate::base::error::{At, Error, Result};
use crate::base::options::Options;
use crate::facts::Facts;
use crate::home::Pins;
use crate::home::{Folder, Home};
use crate::policy::{Request, Scope};

impl Session {
    /// Returns the test's home, if it has one.
    pub fn apply(
        &mut self,
        host: &dyn Host,
        test: &Test,
        scope: Scope,
        options: &Options,
    ) -> Result<Option<PathBuf>> {
        let home_of = |frame: &Frame| frame.home.as_ref().map(|home| home.path().to_owned());
        let known_home = self
            .stack
            .position(test.id)
            .and_then(|position| home_of(&self.stack.0[position]));
        if scope == Scope::HOME && known_home.is_some() {
            return Ok(known_home);
        }
        let facts = self.facts(host)?;
        self.make_way_for(host, test)?;
        let environments = host.environments()?;
        let env = &environments[host.visible()];

        let needs_home = scope.has_home() && known_home.is_none();
        let mut new_home = needs_home
            .then(|| open_home(&facts, env, scope))
            .transpose()?;
        let hold = new_home
            .as_ref()
            .map(|home| self.new_hold(home.temporary_directory()))
            .transpose()?
            .flatten();
        let request = Request::new(scope, &facts, options);
        let pins = Pins::make(&request, env)?;
        let old_home = self
            .stack
            .position(test.id)
            .and_then(|position| self.stack.0[position].home.as_mut());
        let home = new_home.as_mut().or(old_home);
        let places = home
            .as_ref()
            .map(|home| home.places())
            .unwrap_or_default()
            .with_pins(&pins.variables);
        let plans = plan_all(&request, &places, &environments)?;
        if let Some(home) = home.filter(|_| scope.has_git_config()) {
            home.write(&options.files)?;
            home.add_git_files()?;
        }

        let written = write_all(host, &plans, &environments);
        self.hold = self.hold.take().or(hold);
        let frame = self.frame(test, environments, host.visible());
        frame.home = frame.home.take().or(new_home);
        frame.cache_links.extend(pins.folders);
        frame.withheld.extend(withheld_by(options));
        written.map(|()| home_of(frame))
    }

    pub fn chdir(&mut self, host: &dyn Host, test: &Test, folder: &Path) -> Result<()> {
        if self.is_worker {
            return Err(Error::Unsupported(
                "chdir() does not work in a worker thread, because all threads share one working directory.\n\
                 Run these tests in processes: `pool: \"forks\"` in vitest, `workerThreads: false` in jest and ava. \
                 Or pass `cwd` to the code under test."
                    .into(),
            ));
        }
        self.make_way_for(host, test)?;
        let target = std::path::absolute(folder)
            .and_then(dunce::canonicalize)
            .at("enter", folder)?;
        if !target.is_dir() {
            return Err(io::Error::from(io::ErrorKind::NotADirectory)).at("enter", folder);
        }
        let environments = host.environments()?;
        let (count, is_new) = (environments.len(), self.stack.position(test.id).is_none());
        self.frame(test, environments, host.visible());
        host.chdir(&target).inspect_err(|_| {
            self.stack
                .0
                .truncate(self.stack.0.len() - usize::from(is_new))
        })?;
        (0..count).try_for_each(|index| {
            host.write(index, &[(&Name::new("PWD"), Some(target.as_os_str()))])
        })
    }

    /// Lets a runner release early, while an error can still fail the test.
    pub fn release_would_fail(&self, id: u32) -> bool {
        self.stack.position(id).is_some_and(|position| {
            let way_back = self.stack.0[position].working_directory.as_ref();
            let can_enter =
                |folder: &PathBuf| fs::metadata(folder.join(".")).is_ok_and(|found| found.is_dir());
            // On Windows an open file can block the removal, and only trying tells.
            cfg!(windows)
                || self.stack.open_above(position).is_some()
                || !way_back.is_none_or(can_enter)
        })
    }

    /// `is_idle` says that Node has no file operation or worker under way.
    pub fn release(&mut self, host: &dyn Host, id: u32, is_idle: bool) -> Result<()> {
        let Some(position) = self.stack.position(id) else {
            return Ok(());
        };
        let was_open =
            std::mem::replace(&mut self.stack.0[position].state, State::Released) == State::Open;
        let Some(inner) = self.stack.open_above(position) else {
            return self.unwind(host, is_idle && was_open);
        };
        let error = overlap(format!(
            "{} ended while {}, which isolated later, was still running.",
            self.stack.0[position].test.describe(),
            inner.test.describe().replace("A test", "another test")
        ));
        // An inner floor without a home of its own is still using this one.
        if inner.home.is_some() {
            self.stack.0[position].home = None;
        }
        if was_open { Err(error) } else { Ok(()) }
    }

    /// The floor of an abandoned test lasts until its cleanups have run, or until the next test needs the place.
    pub(super) fn make_way_for(&mut self, host: &dyn Host, test: &Test) -> Result<()> {
        self.stack.admit(test)?;
        if self.stack.position(test.id).is_some() {
            Ok(())
        } else {
            self.unwind(host, false)
        }
    }

    fn frame(&mut self, test: &Test, saved: Vec<Snapshot>, visible: usize) -> &mut Frame {
        let position = self.stack.position(test.id).unwrap_or_else(|| {
            let working_directory = env::current_dir().ok().filter(|_| !self.is_worker);
            let (test, state, cache_links, withheld) =
                (test.clone(), State::Open, Vec::new(), Vec::new());
            self.stack.0.push(Frame {
                test,
                state,
                saved,
                visible,
                working_directory,
                home: None,
                cache_links,
                withheld,
            });
            self.stack.0.len() - 1
        });
        &mut self.stack.0[position]
    }

    /// Undoes the floors at the top that are over. Every step runs, and the first failure is returned.
    fn unwind(&mut self, host: &dyn Host, _is_idle: bool) -> Result<()> {
        let finished = self.stack.pop_finished();
        let Some(outermost) = finished.first() else {
            return Ok(());
        };
        let mut result = self.restore_environments(host, outermost);
        if let Some(folder) = &outermost.working_directory
            && !env::current_dir().is_ok_and(|current| current == *folder)
        {
            let remedy =
                "Leave the folder that a test starts in where it is, until the test has ended.";
            result = result.and(
                host.chdir(folder)
                    .map_err(|error| error.with_remedy(remedy)),
            );
        }
        for frame in finished {
            result = result.and(frame.home.map_or(Ok(()), |home| home.close()));
            result = frame
                .cache_links
                .into_iter()
                .map(Folder::close)
                .fold(result, Result::and);
        }
        if !self.is_never_restored && self.stack.0.iter().all(|frame| frame.home.is_none()) {
            self.hold = None;
        }
        result
    }

    fn restore_environments(&mut self, host: &dyn Host, frame: &Frame) -> Result<()> {
        let current = host.environments()?;
        // A copy that the test made of `process.env` goes back to what `process.env` was.
        let saved = (0..current.len()).map(|index| {
            frame
                .saved
                .get(index)
                .unwrap_or(&frame.saved[frame.visible])
        });
        let stranded = self
            .stranded
            .is_some()
            .then(|| self.stranded_floor_over(host, saved.clone()))
            .transpose()?;
        let targets: Vec<_> = stranded
            .as_ref()
            .map_or_else(|| saved.collect(), |floors| floors.iter().collect());
        let writes = current
            .iter()
            .zip(targets)
            .enumerate()
            .map(|(index, (env, target))| host.write(index, &env.changes_to(target)));
        writes.fold(Ok(()), Result::and)
    }
}

pub fn open_home(facts: &Facts, env: &Snapshot, scope: Scope) -> Result<Home> {
    let mut home = Home::furnished(&facts.temporary_directory(env), scope.has_git_config())?;
    if keeps_homes(env) {
        home.keep()?;
    }
    Ok(home)
}

pub fn keeps_homes(env: &Snapshot) -> bool {
    env.get("STRICTTEST_KEEP_HOME")
        .is_some_and(|keep| keep == "1")
}
