//! What a floor does to each variable, and why. Every layer, `findLeaks` and `doctor` read this one policy.

mod env_files;
pub mod git;

mod dot_folders;
mod plan;
mod planning;
#[cfg(test)]
mod properties;
mod request;
pub mod rules;
pub mod settings;
mod sweep;

pub use env_files::PLACEHOLDER;
#[cfg(target_os = "linux")]
pub use env_files::Replacement;
pub use plan::{Assignment, Edit, Plan};
pub use planning::FROM_ENV_FILE;
pub use request::{CachePlace, Request, Scope};
pub use settings::{GIT_FILES, PROCESS_HOME, Places, TOOL_FOLDERS, XDG_FOLDERS, is_set_by_floor};
pub use sweep::Risk;
