//! What of the disk a run may read or change, and why. The sandbox, the guard and `doctor` read this one plan.

mod plan;

pub use plan::{Access, AccessPlan, Rule};
