//! What git knows about the project, read from its files: git itself may be missing, or distrust the checkout.

// Only the guard and the sandbox ask about more than the index.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

mod index;
mod repository;
mod worktree;

pub use index::Index;
pub use repository::Repository;
pub use worktree::{IgnoreFile, Worktree};
