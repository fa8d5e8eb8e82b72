//! Which processes are the run's, the signals that they send, and their end.

mod ending;
mod signals;
mod tree;

pub use ending::{end_leftovers, wait_for};
pub use signals::decide_signal;
pub use tree::{Process, ProcessTree};
