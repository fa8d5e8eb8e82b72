//! For any environment and any order of opening and releasing floors, the real values never show while a floor is
//! open, and the environment ends as it began. A failure names its seed.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use super::{Host, Session, Test};
use crate::base::env::{self, Change, Name, Snapshot};
use crate::base::error::{Error, Result};
use crate::base::options::{Options, Pattern};
use crate::base::secrets::CREDENTIAL_VARS;
use crate::facts::Startup;
use crate::policy::Scope;

/// In every value that must not reach a test.
const REAL: &str = "the-real";
const SCOPES: [Scope; 6] = [
    Scope::TEST,
    Scope::TEST,
    Scope::HOME,
    Scope::GIT_CONFIG,
    Scope::CREDENTIALS,
    Scope::TRANSPORTS,
];

struct Memory {
    environments: RefCell<Vec<Snapshot>>,
    /// While set, no single write may bring a real value back.
    is_guarded: Cell<bool>,
    seed: u64,
}

impl Host for Memory {
    fn environments(&self) -> Result<Vec<Snapshot>> {
        Ok(self.environments.borrow().clone())
    }

    fn visible(&self) -> usize {
        self.environments.borrow().len() - 1
    }

    fn write(&self, environment: usize, changes: &[Change]) -> Result<()> {
        changes
            .iter()
            .for_each(|change| self.environments.borrow_mut()[environment].apply(*change));
        self.check();
        Ok(())
    }

    fn chdir(&self, _: &Path) -> Result<()> {
        unreachable!("no step moves the working directory")
    }

    fn startup(&self) -> Result<Startup> {
        Ok(Startup::default())
    }

    fn parse_env(&self, _: &str) -> Result<Snapshot> {
        unreachable!("the project has no .env")
    }
}

impl Memory {
    fn check(&self) {
        for env in self
            .environments
            .borrow()
            .iter()
            .filter(|_| self.is_guarded.get())
        {
            assert!(env.path(env::HOME).is_some(), "seed {}: no home", self.seed);
            for (name, value) in env.iter() {
                assert!(
                    !value.to_string_lossy().contains(REAL),
                    "seed {}: {name:?} shows",
                    self.seed
                );
            }
        }
    }
}

fn word(rng: &mut Rng) -> String {
    (0..rng.usize(1..8)).map(|_| rng.digit(10)).collect()
}

fn developer(rng: &mut Rng, scratch: &Path) -> Snapshot {
    let home = scratch.join(format!("{REAL}-home"));
    let mut env = Snapshot::from_iter([("TMPDIR", scratch), ("TEMP", scratch), (env::HOME, &home)]);
    for _ in 0..rng.usize(..40) {
        let id = word(rng);
        match rng.u8(..9) {
            0 => env.set(CREDENTIAL_VARS[rng.usize(..CREDENTIAL_VARS.len())], REAL),
            1 => env.set(&format!("APP{id}_TOKEN"), REAL),
            2 => env.set(&format!("GIT_{id}"), REAL),
            3 => env.set(
                &format!(
                    "{}_{id}",
                    if rng.bool() {
                        "npm_config"
                    } else {
                        "NPM_CONFIG"
                    }
                ),
                REAL,
            ),
            4 => env.set(
                &format!("APP{id}_URL"),
                format!("postgres://app:{REAL}@db.example.invalid/{id}"),
            ),
            5 => env.set(&format!("APP{id}_DIR"), home.join(format!(".app{id}"))),
            6 => env.set(
                ["XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "HISTFILE"][rng.usize(..3)],
                home.join(id),
            ),
            7 => env.set(&format!("PLAIN_{id}"), ""),
            _ => env.set(
                &format!("PLAIN_{id}"),
                (0..20).map(|_| rng.char('\u{1}'..)).collect::<String>(),
            ),
        }
    }
    env
}

fn options(rng: &mut Rng) -> Options {
    let mut options = Options::default();
    match rng.u8(..6) {
        0 => options.env.push(("GITHUB_TOKEN".into(), Some(word(rng)))),
        1 => options.unset.push(Pattern::new("PLAIN_1*")),
        2 => options.keep.push(Pattern::new("PLAIN_*")),
        _ => {}
    }
    options
}

fn play(seed: u64, scratch: &Path, homes: &mut HashSet<PathBuf>) {
    let rng = &mut Rng::with_seed(seed);
    let began = vec![developer(rng, scratch); rng.usize(1..=2)];
    let host = &Memory {
        environments: began.clone().into(),
        is_guarded: false.into(),
        seed,
    };
    let mut session = Session::new(began[0].clone(), scratch.to_owned(), false);
    // Each open test, and whether it called `isolate` and not only a part of it.
    let (mut open, mut last_id, mut has_timed_out) = (Vec::<(u32, bool)>::new(), 0, false);

    for step in 0.. {
        let is_ending = step >= 30;
        match rng.u8(..10) {
            0..4 if !is_ending => {
                last_id += 1;
                let scope = SCOPES[rng.usize(..SCOPES.len())];
                let options = if scope == Scope::TEST {
                    options(rng)
                } else {
                    Options::default()
                };
                let home = session
                    .apply(
                        host,
                        &Test {
                            id: last_id,
                            ..Test::default()
                        },
                        scope,
                        &options,
                    )
                    .unwrap();
                assert!(
                    home.is_none_or(|home| homes.insert(home)),
                    "seed {seed}: a path was used twice"
                );
                open.push((last_id, scope == Scope::TEST));
            }
            _ if open.is_empty() && is_ending => break,
            _ if open.is_empty() => continue,
            4 => {
                let before = host.environments().unwrap();
                let concurrent = Test {
                    id: u32::MAX,
                    is_concurrent: true,
                    ..Test::default()
                };
                let refused = session.apply(host, &concurrent, Scope::TEST, &Options::default());
                assert!(matches!(refused, Err(Error::Overlap(_))), "seed {seed}");
                assert_eq!(host.environments().unwrap(), before, "seed {seed}");
            }
            5 => {
                let (name, value) = (Name::new(format!("PLAIN_{}", rng.u8(..10))), word(rng));
                host.write(
                    host.visible(),
                    &[(&name, rng.bool().then_some(value.as_ref()))],
                )
                .unwrap();
            }
            choice => {
                let position = if choice == 6 {
                    rng.usize(..open.len())
                } else {
                    open.len() - 1
                };
                let (id, _) = open.remove(position);
                let times_out =
                    seed.is_multiple_of(4) && position == open.len() && rng.u8(..8) == 0;
                if times_out {
                    session.abandon(id);
                    has_timed_out = true;
                } else if !has_timed_out && !open.iter().any(|(_, is_whole)| *is_whole) {
                    host.is_guarded.set(false);
                }
                let released = session.release(host, id, rng.bool());
                assert_eq!(
                    released.is_ok(),
                    position == open.len(),
                    "seed {seed}: only the innermost ends quietly"
                );
                host.is_guarded.set(host.is_guarded.get() || times_out);
            }
        }
        host.is_guarded
            .set(host.is_guarded.get() || open.iter().any(|(_, is_whole)| *is_whole));
        host.check();
    }
    assert_eq!(
        host.environments().unwrap() == began,
        !has_timed_out,
        "seed {seed}: the environment at the end"
    );
}

#[test]
fn real_values_never_show_and_the_environment_ends_as_it_began() {
    let (scratch, mut homes) = (tempfile::tempdir().unwrap(), HashSet::new());
    (0..300).for_each(|seed| play(seed, scratch.path(), &mut homes));
    assert_eq!(homes.iter().find(|home| home.exists()), None);
    crate::home::remove_everything();
}
