//! What the run's policy needs to know about the disk. Nothing here decides what a run may see.

// Only Linux has a layer that carries out all of it.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports))]

mod cache_folder;
mod found;
#[cfg(target_os = "linux")]
mod mounts;
mod software;
mod system;

pub use cache_folder::CacheFolder;
pub use found::Found;
#[cfg(target_os = "linux")]
pub use mounts::second_mounts;
pub use software::{Software, SoftwareSearch, Thoroughness};
pub use system::{closed_to_others, linked_folders};
