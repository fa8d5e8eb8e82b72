//! The floors that are open in one thread, and their effect on the process. Start at `session.rs`.

mod env_access;
mod env_diff;
#[cfg(target_os = "linux")]
mod environ;
mod environments;
mod fallback_floor;
mod findings;
mod helper;
mod host;
mod late_work;
mod leaks;
mod planner;
mod process;
#[cfg(test)]
mod properties;
mod running_tests;
mod session;
mod shared_home;
mod stack;
mod test;
mod test_floors;
mod thread_start;
mod tripwire;
mod tripwire_ignore;
mod working_directory;

pub use env_access::{EnvAccess, EnvObject};
pub use environments::Environments;
pub use helper::Helper;
pub use host::{Host, Work};
pub use session::Session;
pub use test::{Id, Outcome, Test};
pub use test_floors::TestFloors;
