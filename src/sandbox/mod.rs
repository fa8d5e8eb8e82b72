//! The sandbox: detecting it anywhere, and building it on Linux.

pub mod detect;
#[cfg(target_os = "linux")]
mod linux;
mod requirement;
#[cfg(not(target_os = "linux"))]
mod unavailable;

#[cfg(target_os = "linux")]
pub use linux::{enter, probe, run};
pub use requirement::require;
#[cfg(not(target_os = "linux"))]
pub use unavailable::{probe, run};
