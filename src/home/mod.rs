//! Throwaway folders: how they are made, owned and removed. Every shortcut for speed is in here.

mod entries;
mod files;
mod folder;
mod janitor;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
mod remove;
#[cfg_attr(not(target_os = "linux"), path = "no_reuse.rs")]
mod reuse;
mod run;
pub mod shared;
mod skeleton;
mod throwaway;

pub use entries::entries_under;
pub use folder::Folder;
pub use run::{is_live, is_throwaway, remove_everything, start_removing_everything};
pub use throwaway::Home;
#[cfg(target_os = "linux")]
pub use {run::LOOSE_HOME_PREFIX, skeleton::Skeleton};
