//! Every way in which a call can fail, and the `code` that JavaScript sees.

mod argument;
mod fault;
mod floor;
mod guard;
mod sandbox;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use argument::Mistake;
pub use fault::Fault;
pub use floor::{FloorError, Obstacle, TestName};
pub use guard::GuardError;
pub use sandbox::SandboxError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Mistake(#[from] Mistake),
    #[error(transparent)]
    Floor(#[from] FloorError),
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
    #[error(transparent)]
    Guard(#[from] GuardError),
    #[error("Could not {action} {}: {source}.\n{remedy}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
        remedy: &'static str,
    },
}

impl Error {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Mistake(_) => "ERR_INVALID_ARG_VALUE",
            Self::Floor(error) => error.code(),
            Self::Sandbox(SandboxError::Required { .. }) => "ERR_STRICTTEST_SANDBOX_REQUIRED",
            Self::Sandbox(_) | Self::Guard(_) => "ERR_STRICTTEST_UNSUPPORTED",
            Self::Io { .. } => "ERR_STRICTTEST_IO",
        }
    }
}

pub trait At<T> {
    /// Names the path and, as a verb, what was being done to it.
    fn at(self, action: &'static str, path: &Path) -> Result<T>;

    /// The same, with advice that fits the place.
    fn at_with(self, action: &'static str, path: &Path, remedy: &'static str) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for std::result::Result<T, E> {
    fn at(self, action: &'static str, path: &Path) -> Result<T> {
        use io::ErrorKind::*;
        let result = self.map_err(Into::into);
        let remedy = match result.as_ref().map_err(io::Error::kind) {
            Err(NotFound) => "Check that the path and the folders above it exist.",
            Err(StorageFull | QuotaExceeded) => "Free some space on that disk.",
            Err(PermissionDenied | ReadOnlyFilesystem) => "Check its owner and permissions.",
            _ => "Check what is at that path.",
        };
        result.at_with(action, path, remedy)
    }

    fn at_with(self, action: &'static str, path: &Path, remedy: &'static str) -> Result<T> {
        self.map_err(|source| Error::Io {
            action,
            path: path.to_owned(),
            source: source.into(),
            remedy,
        })
    }
}

/// Tells the user something on stderr. A closed stderr is no reason to fail.
pub fn notice(message: impl std::fmt::Display) {
    let _ = io::stderr().write_all(format!("stricttest: {message}\n").as_bytes());
}
