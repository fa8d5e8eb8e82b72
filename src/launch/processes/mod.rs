//! Which processes are the run's, their names, and their end.

mod ending;
mod name;
mod reaping;
mod tree;

pub use ending::{end_leftovers, wait_for};
pub use name::{arguments_of, program_of};
pub use tree::{Caller, Process, ProcessTree};
