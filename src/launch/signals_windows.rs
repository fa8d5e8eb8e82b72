//! The console hands Ctrl-C to every process on it, so there is nothing to pass on. `js/cli.js` keeps this one alive.

use std::io;
use std::process::{Child, Command};

pub fn catch() {}

pub fn received() -> Option<i32> {
    None
}

pub(super) fn restore_defaults_for_children() {}

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

pub fn forward(_child: &Child, _command: u32) {}

pub fn wait(child: &mut Child) -> io::Result<i32> {
    Ok(child.wait()?.code().unwrap_or(1))
}
