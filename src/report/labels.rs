//! Which test a thread is running. The floors announce it, and a child keeps the test that started it.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::base::lock;
use crate::base::process_status::{content_of, ids_in};
use crate::launch::processes::Process;

const LONGEST_NAME: usize = 1000;
const FEWEST_TO_PRUNE: usize = 1024;
/// Under some runners no test asks for its blocks, so none is ever closed.
const MOST_OPEN_TESTS: usize = 4096;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Label {
    pub file: Option<String>,
    pub test: Option<String>,
    /// Tells one run of a test from a retry, and from another test of the same name.
    pub test_id: Option<u64>,
}

#[derive(Default)]
pub struct Labels {
    /// By thread.
    announced: Table,
    /// By process.
    inherited: Table,
    /// The id of each test that has not ended, by its thread and its announcement. A test is announced again after
    /// each of its subtests.
    open_tests: Mutex<HashMap<(i32, String), u64>>,
    next_id: AtomicU64,
}

impl Labels {
    pub fn announce(&self, thread: i32, file: &str, test: &str) {
        let known = |text: &str| {
            let start: String = text.chars().take(LONGEST_NAME).collect();
            (!start.is_empty()).then_some(start)
        };
        let test_id = (!test.is_empty()).then(|| self.open_test(thread, file, test));
        let label = Label {
            file: known(file),
            test: known(test),
            test_id,
        };
        // A thread announces twice for each test, so its time is not read again. Should its id have been reused, its
        // blocks only lack their test.
        if let Some((_, known)) = lock(&self.announced.0).by_id.get_mut(&thread) {
            *known = label;
            return;
        }
        self.announced.set(thread, label);
    }

    fn open_test(&self, thread: i32, file: &str, test: &str) -> u64 {
        let mut open = lock(&self.open_tests);
        if open.len() >= MOST_OPEN_TESTS {
            open.clear();
        }
        let id = open.entry((thread, format!("{file}\0{test}")));
        *id.or_insert_with(|| self.next_id.fetch_add(1, Ordering::Relaxed))
    }

    /// Returns the id of the thread's test. The next test of that name gets another.
    pub fn close_test(&self, thread: i32) -> Option<u64> {
        let id = lock(&self.announced.0).by_id.get(&thread)?.1.test_id?;
        lock(&self.open_tests).retain(|_, open| *open != id);
        Some(id)
    }

    /// Node waits until its child has started the program, so the test that asked for it is still the current one.
    pub fn note_exec(&self, process: i32) {
        if !self.announced.is_empty() && self.inherited.get(process).is_none() {
            let label = Process::read(process).map(|process| self.inherited_by(&process));
            self.inherited.set(process, label.unwrap_or_default());
        }
    }

    pub fn of(&self, thread: i32) -> Label {
        if let Some(own) = self.announced.get(thread) {
            return own;
        }
        let Some(process) = Process::read(thread).filter(|_| !self.announced.is_empty()) else {
            return Label::default();
        };
        // Any other thread works for those that run JavaScript, as Node's pool does for a file operation.
        let shared = (thread != process.id).then(|| self.shared_in(process.id));
        shared
            .flatten()
            .unwrap_or_else(|| self.inherited_by(&process))
    }

    /// What all the threads that may have asked for a call have in common. `None` if no thread has announced anything.
    fn shared_in(&self, process: i32) -> Option<Label> {
        let threads = threads_of(process);
        let (announcers, labels): (Vec<i32>, Vec<Label>) = threads
            .iter()
            .filter_map(|id| Some((*id, self.announced.get(*id)?)))
            .unzip();
        let first = labels.first()?;
        if announcers == [process] {
            return Some(first.clone());
        }
        // A worker that never loaded stricttest may have asked too. Its thread has the same name as other workers'.
        let name_of = |thread: &i32| content_of(process, &format!("task/{thread}/comm"));
        let names: Vec<_> = announcers.iter().map(name_of).collect();
        let is_silent_worker =
            |thread: &i32| !announcers.contains(thread) && names.contains(&name_of(thread));
        if threads.iter().any(is_silent_worker) || labels.iter().any(|it| it.file != first.file) {
            return Some(Label::default());
        }
        if labels.iter().all(|label| label == first) {
            return Some(first.clone());
        }
        Some(Label {
            file: first.file.clone(),
            ..Label::default()
        })
    }

    fn inherited_by(&self, process: &Process) -> Label {
        if let Some(label) = self.inherited.get(process.id) {
            return label;
        }
        if process.parent == std::process::id() as i32 {
            return Label::default();
        }
        let has_started_it = |thread: &i32| {
            let list = content_of(process.parent, &format!("task/{thread}/children"));
            let list = String::from_utf8_lossy(&list);
            list.split(' ').any(|child| child.parse() == Ok(process.id))
        };
        let threads = threads_of(process.parent);
        let mut announcers = threads
            .iter()
            .filter_map(|id| Some((id, self.announced.get(*id)?)));
        match announcers.find(|(thread, _)| has_started_it(thread)) {
            Some((_, label)) => label,
            None => Process::read(process.parent)
                .map(|it| self.inherited_by(&it))
                .unwrap_or_default(),
        }
    }
}

fn threads_of(process: i32) -> Vec<i32> {
    ids_in(&format!("/proc/{process}/task"))
}

/// Labels by id. The kernel reuses ids, so each holds only for the thread that started at its time.
#[derive(Default)]
struct Table(Mutex<Rows>);

#[derive(Default)]
struct Rows {
    by_id: HashMap<i32, (u64, Label)>,
    after_last_pruning: usize,
}

impl Table {
    fn is_empty(&self) -> bool {
        lock(&self.0).by_id.is_empty()
    }

    fn get(&self, id: i32) -> Option<Label> {
        let (started, label) = lock(&self.0).by_id.get(&id)?.clone();
        (start_time(id) == Some(started)).then_some(label)
    }

    fn set(&self, id: i32, label: Label) {
        let Some(started) = start_time(id) else {
            return;
        };
        let mut rows = lock(&self.0);
        rows.by_id.insert(id, (started, label));
        if rows.by_id.len() > FEWEST_TO_PRUNE.max(2 * rows.after_last_pruning) {
            rows.by_id
                .retain(|id, (started, _)| start_time(*id) == Some(*started));
            rows.after_last_pruning = rows.by_id.len();
        }
    }
}

/// The 22nd field of `stat`. Fields are counted from the end of the second, a name that may hold spaces.
fn start_time(thread: i32) -> Option<u64> {
    let bytes = content_of(thread, &format!("task/{thread}/stat"));
    let text = String::from_utf8_lossy(&bytes);
    text.rsplit_once(") ")?.1.split(' ').nth(19)?.parse().ok()
}
