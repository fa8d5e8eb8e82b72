//! What a name alone says about an entry in the project, or in a folder above it. The guard asks git for the rest.

mod above;
mod inside;

pub use above::{Standin, standin_for};
pub use inside::{is_disposable, is_precious, is_snapshot, output_around, snapshot_beside};
