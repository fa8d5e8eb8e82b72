//! Holding a process's calls, reading their arguments and answering them. Nothing here knows a rule.

pub mod address;
mod caller;
pub mod filter;
mod listener;
mod resolve;
mod threads;

pub use caller::Caller;
pub use filter::Trap;
pub use listener::{Answer, Call, Listener, errno_of, file_holding};
pub use resolve::{PathArg, note_chroot};
