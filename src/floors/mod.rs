//! The floors that are open in one thread, and their effect on the process. Start at `session.rs`.

mod channel;
mod cover;
mod effect;
#[cfg(target_os = "linux")]
mod environ;
mod environments;
mod helper;
mod host;
mod housekeeping;
mod late_work;
mod leaks;
mod process;
mod recent_plans;

#[cfg(test)]
mod properties;
mod roster;
mod session;
mod shared_home;
mod shelter;
mod stack;
mod start;
mod test;
mod test_floors;
mod tripwire;
mod turn;
mod working_directory;

pub use channel::{Channel, EnvObject, ThreadRole};
pub use environments::Environments;
pub use helper::Helper;
pub use host::Host;
pub use late_work::Work;

pub use session::Session;
pub use test::{Id, Outcome, Test};
pub use test_floors::TestFloors;
