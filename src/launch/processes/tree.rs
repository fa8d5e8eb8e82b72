//! The processes of the run. The supervisor adopts their orphans, so each descends from it.

use std::fs;
use std::path::Path;

use super::reaping::has_children;
use crate::base::process_status::{ProcessStatus, entries_of, ids_in};

/// The thread whose call is waiting for the supervisor.
#[derive(Clone, Copy)]
pub struct Caller {
    pub thread: i32,
}

impl Caller {
    /// The proof at the start is the only caller that is a thread of this process.
    pub fn is_proof(self) -> bool {
        Path::new(&format!("/proc/self/task/{}", self.thread)).exists()
    }
}

pub struct Process {
    /// The id of the process, even if it was read by the id of one of its threads.
    pub id: i32,
    pub parent: i32,
    pub group: i32,
    pub is_zombie: bool,
    pub is_stopped: bool,
    /// It is in a PID namespace below ours.
    pub is_in_pid_namespace: bool,
    seccomp_filters: i32,
}

impl Process {
    /// Some fields are missing on kernels that are too old for the guard.
    pub fn read(id: i32) -> Option<Self> {
        let status = ProcessStatus::of(id);
        let state = status.text("State")?;
        Some(Self {
            id: status.number("Tgid")?,
            parent: status.number("PPid")?,
            group: status.number("NSpgid").unwrap_or_default(),
            // The first thread can end before the others.
            is_zombie: state.starts_with(['Z', 'X']) && status.number("Threads")? <= 1,
            is_stopped: state.starts_with('T'),
            is_in_pid_namespace: status.text("NStgid").is_some_and(|ids| ids.contains('\t')),
            seccomp_filters: status.number("Seccomp_filters").unwrap_or_default(),
        })
    }

    pub fn all() -> Vec<Self> {
        ids_in("/proc").into_iter().filter_map(Self::read).collect()
    }

    fn has_variable(&self, name: &str) -> bool {
        let start = format!("{name}=");
        let entries = entries_of(self.id, "environ");
        entries
            .iter()
            .any(|entry| entry.as_encoded_bytes().starts_with(start.as_bytes()))
    }
}

#[derive(Clone, Copy)]
pub struct ProcessTree {
    pub supervisor: i32,
    marker: Marker,
}

/// What tells the run's processes from our other descendants. The shell or the runner that became this process may have
/// had children of its own, such as a `tee`.
#[derive(Clone, Copy)]
enum Marker {
    /// It has more seccomp filters than this.
    Filters(i32),
    /// It was started with this variable.
    Variable(&'static str),
    /// There are no others.
    Unneeded,
}

impl ProcessTree {
    /// For a run that gets the guard's seccomp filter. `None` where `/proc` is missing, or belongs to another PID
    /// namespace.
    pub fn of_this_process() -> Option<Self> {
        let supervisor = std::process::id() as i32;
        let is_ours = fs::read_link("/proc/self").ok()? == Path::new(&supervisor.to_string());
        let itself = Process::read(supervisor).filter(|_| is_ours)?;
        Some(Self {
            supervisor,
            marker: Marker::Filters(itself.seccomp_filters),
        })
    }

    /// For a run that has not started yet, and gets no filter but this variable.
    pub fn without_filter(variable: &'static str) -> Option<Self> {
        let marker = match has_children() {
            true => Marker::Variable(variable),
            false => Marker::Unneeded,
        };
        Self::of_this_process().map(|tree| Self { marker, ..tree })
    }

    pub fn has(&self, id: i32) -> bool {
        Process::read(id).is_some_and(|process| self.includes(&process))
    }

    pub fn includes(&self, process: &Process) -> bool {
        // If an ancestor ends while we follow the parents, the process gets a new parent.
        let once_more = || self.is_ancestor_of(&Process::read(process.id)?);
        let is_descendant = || self.is_ancestor_of(process).or_else(once_more) == Some(true);
        match self.marker {
            Marker::Filters(outside) => process.seccomp_filters > outside && is_descendant(),
            Marker::Variable(name) => is_descendant() && process.has_variable(name),
            Marker::Unneeded => is_descendant(),
        }
    }

    fn is_ancestor_of(&self, process: &Process) -> Option<bool> {
        let mut parent = process.parent;
        while parent != self.supervisor && parent != 0 {
            parent = Process::read(parent)?.parent;
        }
        Some(parent == self.supervisor)
    }

    pub fn living(&self) -> Vec<Process> {
        let mut processes = Process::all();
        processes.retain(|process| !process.is_zombie && self.includes(process));
        processes
    }
}
