//! What git knows about the project, read from its files: git itself may be missing, or distrust the checkout.

mod index;
mod repository;
mod worktree;

pub use repository::Repository;
pub use worktree::Worktree;
