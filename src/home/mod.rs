//! Throwaway folders: how they are made, owned and removed. Every shortcut for speed is in here.

mod entries;
mod files;
mod folder;
mod janitor;
mod pins;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
mod remove;
mod run;
mod skeleton;
mod throwaway;

pub use entries::entries_under;
pub use folder::Folder;
pub use pins::Pins;
pub use run::{is_live, remove_everything, start_removing_everything};
#[cfg(target_os = "linux")]
pub use skeleton::Skeleton;
pub use throwaway::Home;
