//! What each layer does with each variable and each setting of an env file, and why. It changes nothing, and asks the
//! facts for all that it must know. `table.rs` reads a name and a value, and `judge.rs` has what comes before that.

mod addresses;
mod dot_folders;
mod env_files;
pub mod git;
mod judge;
mod placeholder;
mod plan;
mod planning;
#[cfg(test)]
mod properties;
mod replacement;
mod request;
pub mod rules;
mod served;
pub mod settings;
mod table;
mod test_values;
#[cfg(all(test, unix))]
mod tests;
mod withheld;

pub use addresses::STORE_WORD_LISTS;

pub use placeholder::PLACEHOLDER;
pub use plan::{Assignment, Edit, Plan, Risk};
pub use planning::FROM_ENV_FILE;
pub use request::{CachePlace, Request, Scope};
pub use served::UNREADABLE;
pub use settings::{GIT_FILES, PROCESS_HOME, Places, TOOL_FOLDERS, XDG_FOLDERS, is_set_by_floor};
pub use table::is_secret;
pub use withheld::Withheld;
