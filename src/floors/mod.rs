//! The floors that are open in one thread, and their effect on the process.

mod host;
mod pins;
mod planner;
mod process;
#[cfg(test)]
mod properties;
mod session;
mod stack;
mod stranded;
mod test_floor;

pub use host::Host;
pub use pins::Pins;
pub use session::Session;
pub use stack::Test;
