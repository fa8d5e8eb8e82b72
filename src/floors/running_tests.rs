//! Which tests are running, for the tripwire and for the guard's report. Neither may guess.

use super::findings::Suspects;
use super::stack::Stack;
use super::{Id, Test};
use crate::base::error::TestName;
use crate::base::supervisor::{self, Blocks};

#[derive(Default)]
pub struct RunningTests {
    /// The file that runs between tests, where that is known.
    pub file: Option<String>,
    /// As a runner's hooks report them.
    running: Vec<Test>,
    /// What the guard's supervisor was last told.
    announced_file: Option<String>,
    announced_test: Option<(Id, String)>,
    blocks: Vec<(Id, Blocks)>,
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

    /// Who can be at work. Where no runner reports any test, a floor may know its own. `late` is an earlier test whose
    /// work may still run.
    pub fn suspects(&self, stack: &Stack, late: Option<&TestName>) -> Suspects {
        let mut tests = self.innermost();
        let with_floor = stack.floors.iter().map(|floor| &floor.test);
        if tests.is_empty() {
            tests.extend(with_floor.clone().rfind(|test| test.name.0.is_some()));
        }
        let mut files = tests.iter().map(|test| test.file.as_ref());
        let first = files.next().flatten();
        let file = first.filter(|_| files.all(|file| file == first));
        if tests.len() == 1 && with_floor.into_iter().any(|test| test.is_beside_others) {
            tests.clear();
        }
        Suspects {
            file: file.or(self.file.as_ref()).cloned(),
            tests: tests.iter().map(|it| (it.id, it.name.0.clone())).collect(),
            late: late.cloned(),
            had_own_home: stack.innermost_home().is_some(),
        }
    }

    /// Tells the guard the file, and the test if no other can be at work.
    pub fn announce(&mut self, mut suspects: Suspects) {
        let is_alone = suspects.tests.len() == 1 && suspects.late.is_none();
        let only = suspects.tests.pop().filter(|_| is_alone);
        let (file, test) = (suspects.file, only.and_then(|(id, name)| Some((id, name?))));
        if (&file, &test) != (&self.announced_file, &self.announced_test) {
            self.fetch_blocks();
            supervisor::announce(file.as_deref(), test.as_ref().map(|(_, name)| &**name));
            (self.announced_file, self.announced_test) = (file, test);
        }
    }

    /// What the guard has blocked in the tests or floors with these numbers, and has not been taken yet.
    pub fn take_blocks(&mut self, ids: &[Id]) -> Option<Blocks> {
        self.fetch_blocks();
        let taken = self.blocks.extract_if(.., |(id, _)| ids.contains(id));
        taken
            .map(|(_, blocks)| blocks)
            .reduce(|first, next| Blocks {
                text: format!("{}\n{}", first.text, next.text),
                fails_test: first.fails_test || next.fails_test,
            })
    }

    /// The supervisor answers only for the test that is announced, and a runner may ask after its end.
    fn fetch_blocks(&mut self) {
        if let Some((id, _)) = self.announced_test {
            self.blocks
                .extend(supervisor::blocks_of_this_test().map(|blocks| (id, blocks)));
        }
    }
}
