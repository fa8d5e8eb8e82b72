//! Which processes are the run's, the signals that they send, and their end.

mod ending;
mod family;
mod signals;

pub use ending::{end_leftovers, wait_for};
pub use family::{Family, Process};
pub use signals::decide_signal;
