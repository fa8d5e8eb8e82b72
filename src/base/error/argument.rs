//! A wrong argument, option or setting.

#[derive(Debug, thiserror::Error)]
pub enum Mistake {}

impl Mistake {
    pub(super) fn code(&self) -> &'static str {
        match *self {}
    }
}
