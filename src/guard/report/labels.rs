//! Which test a thread is running. The floors announce it, and a child keeps the test that started it.

use std::collections::HashMap;
use std::fs;
use std::sync::Mutex;

use crate::base::lock;
use crate::base::paths::{children, file_name};
use crate::guard::processes::Process;

const LONGEST_NAME: usize = 1000;
const FEWEST_TO_PRUNE: usize = 1024;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Label {
    pub file: Option<String>,
    pub test: Option<String>,
}

#[derive(Default)]
pub struct Labels {
    /// By thread.
    announced: Table,
    /// By process.
    inherited: Table,
}

impl Labels {
    pub fn announce(&self, thread: i32, message: &[u8]) {
        let text = String::from_utf8_lossy(message);
        // A message without the separator only asks whether we are here.
        if let Some((file, test)) = text.split_once('\0') {
            let part =
                |text: &str| (!text.is_empty()).then(|| text.chars().take(LONGEST_NAME).collect());
            self.announced.set(
                thread,
                Label {
                    file: part(file),
                    test: part(test),
                },
            );
        }
    }

    /// Node waits until its child has started the program, so the test that asked for it is still the current one.
    pub fn note_exec(&self, process: i32) {
        if !self.announced.is_empty() && self.inherited.get(process).is_none() {
            let label = Process::read(process).map(|process| self.handed_down_to(&process));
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
        let shared = (thread != process.id).then(|| self.of_whole(process.id));
        shared
            .flatten()
            .unwrap_or_else(|| self.handed_down_to(&process))
    }

    /// What holds for every thread that may have asked. Nothing if none has announced a test.
    fn of_whole(&self, process: i32) -> Option<Label> {
        let threads = threads_of(process);
        let (announcers, labels): (Vec<i32>, Vec<Label>) = threads
            .iter()
            .filter_map(|id| Some((*id, self.announced.get(*id)?)))
            .unzip();
        let first = labels.first()?;
        if announcers == [process] {
            return Some(first.clone());
        }
        // A worker that never loaded stricttest may have asked just as well. It has the name of the others.
        let name_of = |thread: &i32| fs::read(format!("/proc/{process}/task/{thread}/comm")).ok();
        let names: Vec<_> = announcers.iter().map(name_of).collect();
        let is_silent_worker =
            |thread: &i32| !announcers.contains(thread) && names.contains(&name_of(thread));
        if threads.iter().any(is_silent_worker) || labels.iter().any(|it| it.file != first.file) {
            return Some(Label::default());
        }
        let is_agreed = labels.iter().all(|label| label == first);
        Some(Label {
            file: first.file.clone(),
            test: first.test.clone().filter(|_| is_agreed),
        })
    }

    fn handed_down_to(&self, process: &Process) -> Label {
        if let Some(label) = self.inherited.get(process.id) {
            return label;
        }
        if process.parent == std::process::id() as i32 {
            return Label::default();
        }
        let has_started_it = |thread: &i32| {
            let list =
                fs::read_to_string(format!("/proc/{}/task/{thread}/children", process.parent));
            list.is_ok_and(|list| list.split(' ').any(|child| child.parse() == Ok(process.id)))
        };
        let threads = threads_of(process.parent);
        let mut announcers = threads
            .iter()
            .filter_map(|id| Some((id, self.announced.get(*id)?)));
        match announcers.find(|(thread, _)| has_started_it(thread)) {
            Some((_, label)) => label,
            None => Process::read(process.parent)
                .map(|it| self.handed_down_to(&it))
                .unwrap_or_default(),
        }
    }
}

fn threads_of(process: i32) -> Vec<i32> {
    let entries = children(format!("/proc/{process}/task").as_ref());
    entries
        .iter()
        .filter_map(|entry| file_name(entry).parse().ok())
        .collect()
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

/// The 22nd field. The second is a name, which may hold anything.
fn start_time(thread: i32) -> Option<u64> {
    let bytes = fs::read(format!("/proc/{thread}/task/{thread}/stat")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    text.rsplit_once(") ")?.1.split(' ').nth(19)?.parse().ok()
}
