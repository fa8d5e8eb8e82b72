//! Every way in which a call can fail, and the `code` that JavaScript sees.

mod argument;
mod floor;
mod guard;
mod remedy;
mod sandbox;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use argument::Mistake;
pub use floor::*;
pub use guard::GuardError;
pub use remedy::Remedy;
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
    /// Becomes a `TypeError`.
    #[error("{0}")]
    Argument(String),
    #[error("{0}")]
    Overlap(String),
    /// JavaScript words this one, since it finds most cases itself.
    #[error("the floor is released")]
    Released,
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    HomeTouched(String),
    #[error("{0}")]
    SandboxRequired(String),
    #[error("Could not {action} {}: {source}.\n{}", path.display(), remedy)]
    Io {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
        remedy: String,
    },
}

impl Error {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Mistake(error) => error.code(),
            Self::Floor(error) => error.code(),
            Self::Sandbox(error) => error.code(),
            Self::Guard(error) => error.code(),
            Self::Argument(_) => "ERR_INVALID_ARG_VALUE",
            Self::Overlap(_) => "ERR_STRICTTEST_OVERLAP",
            Self::Released => "ERR_STRICTTEST_RELEASED",
            Self::Unsupported(_) => "ERR_STRICTTEST_UNSUPPORTED",
            Self::HomeTouched(_) => "ERR_STRICTTEST_HOME_TOUCHED",
            Self::SandboxRequired(_) => "ERR_STRICTTEST_SANDBOX_REQUIRED",
            Self::Io { .. } => "ERR_STRICTTEST_IO",
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Io { path, .. } => Some(path),
            _ => None,
        }
    }

    /// Replaces the general advice of an I/O error with one that fits the place.
    pub fn with_remedy(mut self, advice: &'static str) -> Self {
        if let Self::Io { remedy, .. } = &mut self {
            *remedy = advice.to_owned();
        }
        self
    }
}

pub trait At<T> {
    /// Names the path and, as a verb, what was being done to it.
    fn at(self, action: &'static str, path: &Path) -> Result<T>;

    /// The same, with advice that fits the place.
    fn at_with(self, action: &'static str, path: &Path, remedy: Remedy) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for std::result::Result<T, E> {
    fn at(self, action: &'static str, path: &Path) -> Result<T> {
        self.or_else(|source| {
            let source: io::Error = source.into();
            let remedy = Remedy::usual_for(&source);
            Err(source).at_with(action, path, remedy)
        })
    }

    fn at_with(self, action: &'static str, path: &Path, remedy: Remedy) -> Result<T> {
        self.map_err(|source| Error::Io {
            action,
            path: path.to_owned(),
            source: source.into(),
            remedy: remedy.to_string(),
        })
    }
}

/// Tells the user something on stderr. A closed stderr is no reason to fail.
pub fn notice(message: impl std::fmt::Display) {
    let _ = io::stderr().write_all(format!("stricttest: {message}\n").as_bytes());
}
