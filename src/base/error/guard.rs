//! Why the guard did not start.

#[derive(Debug, thiserror::Error)]
pub enum GuardError {}

impl GuardError {
    pub(super) fn code(&self) -> &'static str {
        match *self {}
    }
}
