//! On macOS an orphan goes to launchd, and nothing tells whose it was. So none is ended.

pub use crate::launch::signals::wait;

pub struct Leftovers;

impl Leftovers {
    pub fn watch(_variable: &'static str) -> Self {
        Self
    }

    pub fn end(self) -> Vec<String> {
        Vec::new()
    }
}
