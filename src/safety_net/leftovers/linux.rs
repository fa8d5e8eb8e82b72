//! As under the guard: this process adopts the run's orphans, so all that is left of the run descends from it.

use std::collections::BTreeSet;

use nix::sys::prctl;

use super::changes::MOST_NAMED;
use crate::base::env::Snapshot;
use crate::base::error::{Result, notice};
use crate::base::text::{first_few, printable};
use crate::launch::processes::{ProcessTree, end_leftovers, wait_for};
use crate::launch::{Job, run_and_wait, signals};

/// `variable` is in the command's environment.
pub fn run_and_end(job: &Job, env: &Snapshot, variable: &'static str) -> Result<i32> {
    let _ = prctl::set_child_subreaper(true);
    let tree = ProcessTree::without_filter(variable);
    let ending = run_and_wait(job, env, |child| {
        let status = wait_for(child.id());
        signals::stop_forwarding();
        status.map(signals::exit_code)
    });
    let programs = tree.map(end_leftovers).unwrap_or_default();
    let processes = match programs.len() {
        0 => return ending,
        1 => "1 process that was".to_owned(),
        count => format!("{count} processes that were"),
    };
    let names: BTreeSet<_> = programs.iter().map(|name| printable(name)).collect();
    let names = first_few(&Vec::from_iter(names), MOST_NAMED);
    notice(format_args!("ended {processes} left running: {names}"));
    ending
}
