//! The sandbox under bubblewrap.

mod bubblewrap;
mod copy;
mod diagnosis;
mod enter;
mod layout;
mod mounts;
mod outputs;
mod programs;
mod run;
mod system;
mod workspace;

pub use enter::enter;
pub use run::{probe, run};
