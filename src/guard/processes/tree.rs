//! The processes of the run. The supervisor adopts their orphans, so each descends from it.

use std::fs;
use std::path::Path;

use crate::base::paths::{children, file_name};
use crate::base::process_status::ProcessStatus;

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
    pub fn read(id: i32) -> Option<Self> {
        let status = ProcessStatus::of(id);
        let state = status.text("State")?;
        Some(Self {
            id: status.number("Tgid")?,
            parent: status.number("PPid")?,
            group: status.number("NSpgid")?,
            // The first thread can end before the others.
            is_zombie: state.starts_with(['Z', 'X']) && status.number("Threads")? <= 1,
            is_stopped: state.starts_with('T'),
            is_in_pid_namespace: status.text("NStgid")?.contains('\t'),
            seccomp_filters: status.number("Seccomp_filters")?,
        })
    }

    pub fn all() -> Vec<Self> {
        let entries = children(Path::new("/proc"));
        let ids = entries
            .iter()
            .filter_map(|entry| file_name(entry).parse().ok());
        ids.filter_map(Self::read).collect()
    }
}

#[derive(Clone, Copy)]
pub struct ProcessTree {
    pub supervisor: i32,
    filters_outside: i32,
}

impl ProcessTree {
    /// `None` where `/proc` is missing, or belongs to another PID namespace.
    pub fn of_this_process() -> Option<Self> {
        let supervisor = std::process::id() as i32;
        let is_ours = fs::read_link("/proc/self").ok()? == Path::new(&supervisor.to_string());
        let filters_outside = Process::read(supervisor)
            .filter(|_| is_ours)?
            .seccomp_filters;
        Some(Self {
            supervisor,
            filters_outside,
        })
    }

    pub fn has(&self, id: i32) -> bool {
        Process::read(id).is_some_and(|process| self.includes(&process))
    }

    /// A process of the run descends from the supervisor and has our seccomp filter. The filter is checked because the
    /// shell that became the supervisor may have had children of its own, such as a `tee`.
    pub fn includes(&self, process: &Process) -> bool {
        // If an ancestor ends while we follow the parents, the process gets a new parent.
        let once_more = || self.is_ancestor_of(&Process::read(process.id)?);
        process.seccomp_filters > self.filters_outside
            && self.is_ancestor_of(process).or_else(once_more) == Some(true)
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
