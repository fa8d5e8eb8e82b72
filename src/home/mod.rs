//! Throwaway folders: how they are made, owned and removed. Every shortcut for speed is in here.

mod background;
mod entries;
mod files;
mod folder;
mod linked_caches;
#[cfg_attr(unix, path = "unix/lock.rs")]
#[cfg_attr(windows, path = "windows/lock.rs")]
mod lock;
mod names;
mod prebuilt;
mod private;
mod registry;
mod removal;
mod run_folder;
mod skeleton;
#[cfg_attr(unix, path = "unix/tree.rs")]
#[cfg_attr(windows, path = "windows/tree.rs")]
mod tree;

pub use entries::{entries_under, entries_without};
pub use files::write_files;
pub use folder::Folder;
pub use linked_caches::LinkedCaches;
#[cfg(target_os = "linux")]
pub use private::persistent_cache_dir;
pub use registry::{remove_everything, start_removing_everything};
pub use run_folder::is_live;
pub use skeleton::add_git_files;
pub use skeleton::build_home;
