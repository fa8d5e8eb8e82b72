//! For any environment, and any order of opening floors, releasing them and leaving work behind: the real values
//! never show while a whole floor is open or late work may run, and otherwise the environment ends as it began.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::host::Leftover;
use super::{Environments, Helper, Host, Id, Outcome, Session, Test, Work};
use crate::base::env::{self, Name, Snapshot};
use crate::base::error::{Error, FloorError, Result};
use crate::facts::Startup;
use crate::options::CREDENTIAL_VARS;
use crate::options::{Options, Pattern};
use crate::variables::Scope;

/// In every value that must not reach a test.
const REAL: &str = "the-real";

/// A Node without Node.
struct Memory {
    environments: RefCell<Vec<Snapshot>>,
    /// For each timer, the last floor that had begun when it was set.
    timers: RefCell<Vec<Id>>,
    /// While set, no single write may bring a real value back.
    is_guarded: Cell<bool>,
}

impl Host for Memory {
    fn environments(&self, _in_use: usize) -> Result<Environments> {
        let all = self.environments.borrow().clone();
        Ok(Environments {
            visible: all.len() - 1,
            all,
            obstacle: None,
        })
    }

    fn write(&self, environment: usize, current: &Snapshot, target: &Snapshot) -> Result<()> {
        for change in current.changes_to(target) {
            self.environments.borrow_mut()[environment].apply(change);
        }
        self.check();
        Ok(())
    }

    fn chdir(&self, _: &Path) -> Result<Option<String>> {
        unreachable!("no step moves the working directory")
    }

    fn pending_work(&self, since: Id, _: bool) -> Result<Option<Work>> {
        let timer = Work {
            kind: Leftover::Timer,
            place: None,
        };
        let is_pending = self.timers.borrow().iter().any(|after| *after >= since);
        Ok(is_pending.then_some(timer))
    }

    fn startup(&self) -> Result<Startup> {
        Ok(Startup::default())
    }
}

impl Memory {
    fn check(&self) {
        if !self.is_guarded.get() {
            return;
        }
        for env in self.environments.borrow().iter() {
            assert!(env.path(env::HOME).is_some(), "no home");
            for (name, value) in env.iter() {
                assert!(!value.to_string_lossy().contains(REAL), "{name:?} shows");
            }
        }
    }
}

/// A leading `~` is the developer's home.
fn variable() -> impl Strategy<Value = (String, String)> {
    let named = |names: &'static str, values: &'static str| (names, values).boxed();
    let credential = select(CREDENTIAL_VARS.to_vec()).prop_map(|name| (name.into(), REAL.into()));
    prop_oneof![
        credential,
        named("APP[0-9]_TOKEN|GIT_[0-9]", REAL),
        named("npm_config_[0-4]|NPM_CONFIG_[5-9]", REAL),
        named(
            "APP[0-9]_URL",
            "postgres://app:the-real@db\\.example\\.invalid/a"
        ),
        named("APP[0-9]_DIR", "~\\.app[0-9]"),
        named("XDG_CONFIG_HOME|GIT_CONFIG_GLOBAL|HISTFILE", "~[0-9]"),
        named("PLAIN_[0-9]{1,2}", "[^\\x00~]{0,20}"),
    ]
}

#[derive(Clone, Debug)]
enum Step {
    Open(Scope, Box<Options>),
    OpenConcurrent,
    SetVariable(String, Option<String>),
    SetTimer,
    RunTimers,
    Release(Outcome),
    ReleaseAny(Index),
}

fn step() -> impl Strategy<Value = Step> {
    let options = select(vec![
        Options::default(),
        Options {
            env: vec![("GITHUB_TOKEN".into(), Some("fake".into()))],
            ..Options::default()
        },
        Options {
            unset: vec![Pattern::new("PLAIN_1*")],
            ..Options::default()
        },
        Options {
            keep: vec![Pattern::new("PLAIN_*")],
            ..Options::default()
        },
    ]);
    let parts = vec![
        Scope::HOME,
        Scope::GIT_CONFIG,
        Scope::CREDENTIALS,
        Scope::TRANSPORTS,
    ];
    let change = ("PLAIN_[0-9]", proptest::option::of("[0-9]{1,4}"));
    prop_oneof![
        8 => options.prop_map(|options| Step::Open(Scope::TEST, Box::new(options))),
        8 => select(parts).prop_map(|scope| Step::Open(scope, Box::default())),
        2 => Just(Step::OpenConcurrent),
        4 => change.prop_map(|(name, value)| Step::SetVariable(name, value)),
        4 => Just(Step::SetTimer),
        3 => Just(Step::RunTimers),
        16 => Just(Step::Release(Outcome::Passed)),
        1 => Just(Step::Release(Outcome::GivenUp)),
        3 => any::<Index>().prop_map(Step::ReleaseAny),
    ]
}

struct Play {
    host: Memory,
    session: Session,
    /// Each open floor, and whether it is whole.
    open: Vec<(Id, bool)>,
    last_id: Id,
    homes: HashSet<PathBuf>,
    has_timed_out: bool,
    /// A floor was taken off while a timer of its test was pending, and that has not run yet.
    has_late_timer: bool,
}

impl Play {
    fn take(&mut self, step: &Step) {
        match step {
            Step::Open(scope, options) => self.open(*scope, options),
            Step::RunTimers => {
                self.host.timers.borrow_mut().clear();
                self.has_late_timer = false;
            }
            _ if self.open.is_empty() => {}
            Step::OpenConcurrent => self.open_concurrent(),
            Step::SetVariable(name, value) => {
                let visible = self.host.environments.borrow().len() - 1;
                let change = (&Name::new(name), value.as_ref().map(AsRef::as_ref));
                self.host.environments.borrow_mut()[visible].apply(change);
            }
            Step::SetTimer => self.host.timers.borrow_mut().push(self.last_id),
            Step::Release(outcome) => self.release(self.open.len() - 1, *outcome),
            Step::ReleaseAny(index) => self.release(index.index(self.open.len()), Outcome::Passed),
        }
        self.host.is_guarded.set(self.must_hide());
        self.host.check();
    }

    fn must_hide(&self) -> bool {
        let has_whole = self.open.iter().any(|(_, is_whole)| *is_whole);
        has_whole || self.has_timed_out || self.has_late_timer
    }

    fn open(&mut self, scope: Scope, options: &Options) {
        self.last_id += 1;
        let test = Test {
            id: self.last_id,
            ..Test::default()
        };
        let helper = Helper::Isolate(scope, Box::new(options.clone()));
        let floors = &mut self.session.test_floors;
        floors.apply(&test, &helper, &self.host).unwrap();
        let home = floors.stack.home_of(test.id).map(|it| it.path().to_owned());
        assert!(
            home.is_none_or(|home| self.homes.insert(home)),
            "a path was used twice"
        );
        self.open.push((test.id, scope == Scope::TEST));
    }

    fn open_concurrent(&mut self) {
        let before = self.host.environments.borrow().clone();
        let test = Test {
            id: Id::MAX,
            is_concurrent: true,
            ..Test::default()
        };
        let helper = Helper::Isolate(Scope::TEST, Box::default());
        let refused = self.session.test_floors.apply(&test, &helper, &self.host);
        assert!(matches!(
            refused,
            Err(Error::Floor(FloorError::Concurrent { .. }))
        ));
        assert_eq!(*self.host.environments.borrow(), before);
    }

    fn release(&mut self, position: usize, outcome: Outcome) {
        let (id, _) = self.open.remove(position);
        let is_innermost = position == self.open.len();
        self.has_timed_out |= outcome == Outcome::GivenUp;
        self.has_late_timer |= is_innermost && self.host.pending_work(id, true).unwrap().is_some();
        // What was hidden before and must be hidden after may not show in between.
        self.host
            .is_guarded
            .set(self.host.is_guarded.get() && self.must_hide());
        let released = self.session.test_floors.release(id, outcome, &self.host);
        assert_eq!(
            released.is_ok(),
            is_innermost,
            "only the innermost ends quietly"
        );
    }
}

fn play(variables: &[(String, String)], copies: usize, steps: &[Step], scratch: &Path) {
    let home = scratch.join(format!("{REAL}-home"));
    let mut shell =
        Snapshot::from_iter([("TMPDIR", scratch), ("TEMP", scratch), (env::HOME, &home)]);
    for (name, value) in variables {
        match value.strip_prefix('~') {
            Some(place) => shell.set(name, home.join(place)),
            None => shell.set(name, value),
        }
    }
    let began = vec![shell; copies];
    let host = Memory {
        environments: began.clone().into(),
        timers: RefCell::default(),
        is_guarded: false.into(),
    };
    let mut play = Play {
        session: Session::attach(scratch.to_owned(), false, &host).unwrap(),
        host,
        open: Vec::new(),
        last_id: 0,
        homes: HashSet::new(),
        has_timed_out: false,
        has_late_timer: false,
    };
    steps.iter().for_each(|step| play.take(step));

    // One more test, after all work has run.
    play.take(&Step::RunTimers);
    play.take(&Step::Open(Scope::TEST, Box::default()));
    while !play.open.is_empty() {
        play.take(&Step::Release(Outcome::Passed));
    }
    if !play.has_timed_out {
        assert_eq!(*play.host.environments.borrow(), began);
    }
    assert_eq!(play.homes.iter().find(|home| home.exists()), None);
}

#[test]
fn real_values_never_show_and_the_environment_ends_as_it_began() {
    let scratch = tempfile::tempdir().unwrap();
    let config = ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    proptest!(config, |(variables in vec(variable(), 0..30), copies in 1..=2usize, steps in vec(step(), 0..30))| {
        play(&variables, copies, &steps, scratch.path());
    });
}
