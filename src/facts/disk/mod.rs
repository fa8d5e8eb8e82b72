//! What the access plan needs to know about the disk. Nothing here decides what a run may see.

// Only Linux has a layer that carries out the plan.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports))]

mod cache_folder;
mod found;
mod software;
mod system;

pub use cache_folder::CacheFolder;
pub use found::Found;
pub use software::{OF_PROGRAM, Software, SoftwareSearch, Thoroughness};
pub use system::{closed_to_others, linked_folders};
