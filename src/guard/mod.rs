//! The guard: walls that the kernel enforces around a command, and the supervisor that stays outside them.
//!
//! A call goes from `kernel` through `calls` to `supervisor`, which asks `files`, `network` or `processes`. What
//! they refuse goes to `report`. `start` puts it all together.

#[cfg(target_os = "linux")]
mod calls;
#[cfg(target_os = "linux")]
mod files;
#[cfg(target_os = "linux")]
pub mod kernel;
#[cfg(target_os = "linux")]
mod network;
#[cfg(target_os = "linux")]
mod processes;
#[cfg(target_os = "linux")]
mod report;
#[cfg(target_os = "linux")]
mod start;
#[cfg(target_os = "linux")]
mod supervisor;
#[cfg(not(target_os = "linux"))]
mod unavailable;
#[cfg(target_os = "linux")]
mod walls;

#[cfg(target_os = "linux")]
pub use start::{probe, run};
#[cfg(not(target_os = "linux"))]
pub use unavailable::{probe, run};
