//! Why a floor did not open, or did not end well.

#[derive(Debug, thiserror::Error)]
pub enum FloorError {}

impl FloorError {
    pub(super) fn code(&self) -> &'static str {
        match *self {}
    }
}
