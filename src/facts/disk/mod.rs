//! What the run's policy needs to know about the disk. Nothing here decides what a run may see.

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
