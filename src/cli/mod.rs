//! The `stricttest` command, and `stricttest/guard`, which starts it from a runner's config.

mod arguments;
mod dispatch;
mod doctor;
mod fallback;
mod inner_guard;
mod raw_arguments;
mod restart;
mod setup;
mod shell;

pub use dispatch::main;
pub use fallback::InPlace;
pub use restart::{is_protected, restart};
