//! What of the disk a run may read or change, and why. The sandbox, the guard and `doctor` read this one plan.

// Only Linux has a layer that carries out the plan.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports))]

mod draft;
mod plan;
pub mod private;
mod software;
#[cfg(all(test, unix))]
mod tests;

pub use draft::{Draft, SYSTEM};
pub use plan::{Access, AccessPlan, Rule};
