//! The sandbox under bubblewrap.

mod bubblewrap;
mod changes;
mod copy;
mod copy_back;
mod enter;
mod filters;
mod lifecycle;
mod mounts;
mod outputs;
mod scratch;
mod socket_wall;

pub use enter::enter;
pub use lifecycle::{probe, run};
