//! What a run may do with files and the network. Nothing here reads the disk.

// Only Linux has walls that carry out all of these.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub mod builder;
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub mod files;
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod names;
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub mod net;
pub mod private;
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub mod run;
