//! What a floor does to each variable, and why. Every layer, `findLeaks` and `doctor` read this one policy.

pub mod caches;
pub mod git;
pub mod leaks;
pub mod lineage;
mod plan;
pub mod rules;
mod secrets;
mod settings;
mod sweep;
pub mod toolchains;
mod urls;

pub use plan::{Edit, Floor, Layer, Plan};
pub use rules::CREDENTIAL_VARS;
pub use secrets::mentions_secret;
pub use settings::{GIT_FILES, PROCESS_HOME, XDG_FOLDERS, is_set_by_floor};
pub use sweep::{Risk, is_secret};
