//! As under the guard: this process adopts the run's orphans, so all that is left of the run descends from it.

use std::io;
use std::process::Child;

use nix::sys::prctl;

use crate::launch::processes::{ProcessTree, end_leftovers, wait_for};
use crate::launch::signals;

pub struct Leftovers(Option<ProcessTree>);

impl Leftovers {
    /// Before the command starts, with `variable` in its environment.
    pub fn watch(variable: &'static str) -> Self {
        let _ = prctl::set_child_subreaper(true);
        Self(ProcessTree::without_filter(variable))
    }

    /// Returns their names.
    pub fn end(self) -> Vec<String> {
        self.0.map(end_leftovers).unwrap_or_default()
    }
}

pub fn wait(child: &mut Child) -> io::Result<i32> {
    let status = wait_for(child.id());
    signals::stop_forwarding();
    status.map(signals::exit_code)
}
