//! The `stricttest` command.

mod arguments;
mod dispatch;
mod doctor;

pub use dispatch::main;
