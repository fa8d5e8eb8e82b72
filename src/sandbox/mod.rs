//! The sandbox: detecting it anywhere, and building it on Linux.

pub mod detect;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod unavailable;

#[cfg(target_os = "linux")]
pub use linux::{enter, probe, run};
#[cfg(not(target_os = "linux"))]
pub use unavailable::{probe, run};
