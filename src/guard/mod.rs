//! The guard: walls that the kernel enforces around a command, and the supervisor that stays outside them.
//!
//! A call goes from `kernel` through `calls` to `supervisor`, which asks `files`, `network` or `processes`. What
//! they refuse goes to the report. `landlock_rules` is the second wall, and `start` puts it all together.

mod calls;
mod files;
pub mod kernel;
mod landlock_rules;
mod network;
mod processes;
mod project_cache;
mod start;
mod streams;
mod supervisor;

pub use start::{run, try_walls};
