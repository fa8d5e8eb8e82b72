//! The `stricttest` command, and `stricttest/guard`, which starts it from a runner's config.

mod arguments;
mod dev_server;
mod dispatch;
mod display;
mod editors;
mod fallback;
mod inner_guard;
mod raw_arguments;
mod restart;
mod shell;

pub use dev_server::may_reuse_server;
pub use dispatch::main;
pub use restart::{is_protected, restart};
