//! Which tests are running, for the tripwire and for the guard's report. Neither may guess.

use super::late_work::LateWork;
use super::stack::Stack;
use super::{Id, Test};
use crate::base::error::Suspects;
use crate::base::supervisor;

#[derive(Default)]
pub struct RunningTests {
    /// The file that runs between tests, where that is known.
    pub file: Option<String>,
    /// As a runner's hooks report them.
    running: Vec<Test>,
    /// What the supervisor was last told: the file, and the test.
    announced: [Option<String>; 2],
}

impl RunningTests {
    pub fn start(&mut self, test: Test) {
        self.note_file_of(&test);
        self.running.push(test);
    }

    pub fn note_file_of(&mut self, test: &Test) {
        if test.is_only_file {
            self.file.clone_from(&test.file);
        }
    }

    pub fn end(&mut self, id: Id) -> Option<Test> {
        let position = self.running.iter().rposition(|test| test.id == id)?;
        Some(self.running.remove(position))
    }

    /// Whether a test that began inside this one has not ended.
    pub fn runs_inside(&self, outer: &Test) -> bool {
        let is_inside = |test: &Test| test.id > outer.id && outer.encloses(test) == Some(true);
        self.running.iter().any(is_inside)
    }

    /// The running tests that are not waiting for one inside them.
    pub fn innermost(&self) -> Vec<&Test> {
        self.running
            .iter()
            .filter(|test| !self.runs_inside(test))
            .collect()
    }

    pub fn suspects(&self, stack: &Stack, late_work: &LateWork) -> Suspects {
        let floors = stack.floors();
        let mut tests = self.innermost();
        if tests.is_empty() {
            let mut with_floor = floors.iter().map(|floor| &floor.test);
            tests.extend(with_floor.rfind(|test| test.name.0.is_some()));
        }
        let mut files = tests.iter().map(|test| test.file.as_ref());
        let file = files
            .next()
            .flatten()
            .filter(|first| files.all(|file| file == Some(first)));
        let are_others_unknown = floors.iter().any(|floor| floor.test.is_beside_others);
        if are_others_unknown && tests.len() == 1 {
            tests.clear();
        }
        Suspects {
            file: file.or(self.file.as_ref()).cloned(),
            tests: tests
                .iter()
                .filter_map(|test| test.name.0.clone())
                .collect(),
            late: late_work.first_test().cloned(),
            had_own_home: stack.innermost_home().is_some(),
        }
    }

    /// Tells the guard the file, and the test if no other can be at work.
    pub fn announce(&mut self, mut suspects: Suspects) {
        let is_certain = suspects.tests.len() == 1 && suspects.late.is_none();
        let news = [suspects.file, suspects.tests.pop().filter(|_| is_certain)];
        if news != self.announced {
            supervisor::announce(news[0].as_deref(), news[1].as_deref());
            self.announced = news;
        }
    }
}
