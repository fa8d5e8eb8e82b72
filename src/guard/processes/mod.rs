//! The signals that the run's processes send.

mod signals;

pub use crate::launch::processes::{Process, ProcessTree, end_leftovers, wait_for};
pub use signals::decide_signal;
