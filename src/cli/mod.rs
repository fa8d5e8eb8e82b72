//! The `stricttest` command, and `stricttest/guard`, which starts it from a runner's config.

pub mod arguments;
mod dispatch;
mod fallback;
mod inner_guard;
mod raw_arguments;
mod restart;
mod shell;

pub use dispatch::main;
pub use fallback::InPlace;
pub use restart::{is_protected, restart};
