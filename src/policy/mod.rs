//! What a run may do with files and the network. Nothing here reads the disk.

pub mod builder;
pub mod files;
mod names;
pub mod net;
pub mod private;
pub mod run;
