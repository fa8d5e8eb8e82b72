//! What git knows about the project, read from its files: git itself may be missing, or distrust the checkout. Only
//! `program` asks git, for what lies in its objects and refs.

mod index;
mod program;
mod repository;
mod worktree;

pub use gix_index::hash::ObjectId;
pub use index::{Index, holds_blob};
pub use program::{Git, Refs};
pub use repository::Repository;
pub use worktree::{IgnoreFile, Worktree};
