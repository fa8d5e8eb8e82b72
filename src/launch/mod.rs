//! A job, its signals and its exit code.

#[cfg(unix)]
mod descriptors;
mod direct;
mod exit;
mod job;
pub mod kept_copies;
pub mod likeness;
pub mod parallel;
mod policy;
#[cfg(target_os = "linux")]
pub mod processes;
mod project_files;
#[cfg_attr(unix, path = "signals.rs")]
#[cfg_attr(windows, path = "signals_windows.rs")]
pub mod signals;
mod withheld;

#[cfg(target_os = "linux")]
pub use descriptors::pass_on_only_standard_descriptors;
pub use direct::{run_and_wait, run_directly, run_without_walls};
pub use exit::{NOT_STARTED, WRONG_USAGE, cannot_run};
pub use job::{Installation, Job, command_in};
pub use kept_copies::KeptCopies;
pub use policy::finish_policy;
pub use project_files::ProjectFiles;
