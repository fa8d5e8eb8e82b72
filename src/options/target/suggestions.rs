//! Which databases `init` and the report tell the user to allow: this project's for tests, and none of the developer's.

use super::database::{Database, Names};
use super::engine::Engine;
use crate::base::words::{is_for_tests, words};

/// Unless it is set up otherwise, Redis has the databases 0 to 15.
const LAST_OF_REDIS: u32 = 15;

/// The databases that the project's settings name, each with whether its file or its variable is for tests.
#[derive(Clone, Copy)]
pub struct Suggestions<'a>(pub &'a [(Database, bool)]);

impl Suggestions<'_> {
    /// A server on another machine may be a shared stage.
    pub fn local(self) -> Vec<Database> {
        self.among(|it| it.host.is_loopback())
    }

    pub fn among(self, is_wanted: impl Fn(&Database) -> bool) -> Vec<Database> {
        let wanted = self.0.iter().filter(|(it, _)| is_wanted(it));
        let mut found = Vec::new();
        for database in wanted.filter_map(|(it, _)| self.for_database(it)) {
            if !found.contains(&database) {
                found.push(database);
            }
        }
        found
    }

    /// The databases of all workers, or else this one alone, unless that would open one of the developer's.
    pub fn for_database(self, database: &Database) -> Option<Database> {
        // Redis's numbers say nothing, so the place has to.
        let developers = self.0.iter().filter(|(it, is_in_place_for_tests)| {
            with_workers(it).is_none() || (it.engine == Engine::Redis && !is_in_place_for_tests)
        });
        let is_safe = |wider: &Database| !developers.clone().any(|(it, _)| wider.covers(it));
        let candidates = [with_workers(database)?, database.clone()];
        candidates.into_iter().find(is_safe)
    }
}

/// `None` unless it is for tests. Redis's 0 is where every client starts, so it holds the developer's keys.
fn with_workers(database: &Database) -> Option<Database> {
    let names = match &database.names {
        Names::Pattern(name) if is_projects_own(name) => {
            Names::Pattern(format!("{}*", without_worker(name)))
        }
        Names::Pattern(name) if is_for_tests(name) => database.names.clone(),
        Names::Numbers(numbers) if !numbers.contains(&0) => {
            Names::Numbers(*numbers.start()..=LAST_OF_REDIS.max(*numbers.end()))
        }
        _ => return None,
    };
    Some(Database {
        names,
        ..database.clone()
    })
}

/// `shop_test` is, and `test` is not: `test*` would also open other projects' `test_shop` and `testimonials`.
fn is_projects_own(name: &str) -> bool {
    is_for_tests(name) && words(name).count() > 1
}

/// A worker adds its number or a random id, as in `shop_test_3`.
fn without_worker(mut name: &str) -> &str {
    while let Some((start, last)) = name.rsplit_once(['_', '-'])
        && last.contains(|letter: char| letter.is_ascii_digit())
        && is_projects_own(start)
    {
        name = start;
    }
    name
}
