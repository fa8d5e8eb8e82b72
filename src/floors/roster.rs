//! Which tests are running, for the tripwire and for the guard's report. Neither may guess.

use super::late_work::LateWork;
use super::stack::Stack;
use super::{Host, Id, Outcome, Test};
use crate::base::error::{LateWorkNotice, Result, Suspects, notice};
use crate::base::supervisor;

#[derive(Default)]
pub struct Roster {
    /// The file that runs between tests, where that is known.
    pub file: Option<String>,
    /// As a runner's hooks report them.
    running: Vec<Test>,
    late: Option<LateWork>,
    /// Whether the user has heard of late work, and whether that included the working directory.
    has_told: Option<bool>,
    /// What the supervisor was last told: the file, and the test.
    announced: [Option<String>; 2],
}

impl Roster {
    pub fn start(&mut self, test: Test) {
        self.note_file_of(&test);
        self.running.push(test);
    }

    pub fn note_file_of(&mut self, test: &Test) {
        if test.is_only_file {
            self.file.clone_from(&test.file);
        }
    }

    pub fn end(&mut self, id: Id, outcome: Outcome, host: &dyn Host) -> Result<()> {
        if let Some(position) = self.running.iter().rposition(|test| test.id == id) {
            let test = self.running.remove(position);
            self.note(LateWork::of(&test, outcome, host)?);
        }
        Ok(())
    }

    /// Says once which test left what, and once more if a later one keeps the working directory away too.
    pub fn tell_of(&mut self, late: Option<LateWork>, had_moved: bool) {
        let Some(mut late) = late else {
            return;
        };
        if late.test.0.is_none()
            && let [running] = self.innermost()[..]
        {
            late.test = running.name.clone();
        }
        if self.has_told < Some(had_moved) {
            self.has_told = Some(had_moved);
            notice(LateWorkNotice {
                test: &late.test,
                leftover: &late.leftover,
                had_moved,
            });
        }
        self.note(Some(late));
    }

    fn note(&mut self, late: Option<LateWork>) {
        self.late = LateWork::join(self.late.take(), late);
    }

    pub fn forget_finished_work(&mut self, host: &dyn Host) -> Result<()> {
        LateWork::forget_if_over(&mut self.late, host)
    }

    /// Whether a test that began inside this one has not ended.
    pub fn runs_inside(&self, outer: &Test) -> bool {
        let is_inside = |test: &Test| test.id > outer.id && outer.encloses(test) == Some(true);
        self.running.iter().any(is_inside)
    }

    pub fn suspects(&self, stack: &Stack) -> Suspects {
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
            late: self.late.as_ref().map(|late| late.test.clone()),
            had_own_home: stack.innermost_home().is_some(),
        }
    }

    pub fn announce(&mut self, stack: &Stack) {
        let mut suspects = self.suspects(stack);
        let is_certain = suspects.tests.len() == 1 && suspects.late.is_none();
        let news = [suspects.file, suspects.tests.pop().filter(|_| is_certain)];
        if news != self.announced {
            supervisor::announce(news[0].as_deref(), news[1].as_deref());
            self.announced = news;
        }
    }

    /// The running tests that are not waiting for one inside them.
    fn innermost(&self) -> Vec<&Test> {
        let has_inner = |test: &Test| self.runs_inside(test);
        self.running
            .iter()
            .filter(|test| !has_inner(test))
            .collect()
    }
}
