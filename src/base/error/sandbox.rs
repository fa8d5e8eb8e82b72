//! Why the sandbox or a job did not start, or was required.

#[derive(Debug, thiserror::Error)]
pub enum SandboxError {}

impl SandboxError {
    pub(super) fn code(&self) -> &'static str {
        match *self {}
    }
}
