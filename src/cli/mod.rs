//! The `stricttest` command.

mod arguments;
mod doctor;
mod job;
mod run;
#[cfg_attr(unix, path = "signals.rs")]
#[cfg_attr(windows, path = "signals_windows.rs")]
pub mod signals;

pub use job::{Installation, Job};
pub use run::main;
#[cfg(target_os = "linux")]
pub use run::{NOT_STARTED, cannot_run};
