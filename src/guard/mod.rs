//! The guard: walls that the kernel enforces around a command, and the supervisor that stays outside them.

#[cfg(target_os = "linux")]
pub mod kernel;
