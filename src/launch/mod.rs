//! A job, its signals and its exit code.

mod direct;
mod exit;
mod job;
#[cfg_attr(unix, path = "signals.rs")]
#[cfg_attr(windows, path = "signals_windows.rs")]
pub mod signals;

pub use direct::run_directly;
pub use exit::{NOT_STARTED, WRONG_USAGE, cannot_run};
pub use job::{Installation, Job};
