//! The floors that are open in one thread, and their effect on the process.

mod host;
mod planner;
mod process;
#[cfg(test)]
mod properties;
mod session;
pub mod shared_home;
mod stack;
mod stranded;
mod test_floor;

pub use host::Host;
pub use session::Session;
pub use stack::Test;
