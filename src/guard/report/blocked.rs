//! One thing that was blocked, and why.

use std::path::Path;

use crate::policy::{files, net};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Read,
    Write,
    Connect,
    Signal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    File(files::Cause),
    Network(net::Cause),
    /// A signal to a process that the run did not start.
    OtherProcess,
    /// The supervisor could not tell what the call was for.
    Unreadable,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Blocked {
    pub action: Action,
    pub target: String,
    pub cause: Cause,
}

impl From<files::Cause> for Cause {
    fn from(cause: files::Cause) -> Self {
        Self::File(cause)
    }
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Connect => "connect",
            Self::Signal => "signal",
        }
    }
}

impl Blocked {
    pub fn read(path: &Path, cause: impl Into<Cause>) -> Self {
        Self {
            action: Action::Read,
            target: path.to_string_lossy().into_owned(),
            cause: cause.into(),
        }
    }

    pub fn write(path: &Path, cause: impl Into<Cause>) -> Self {
        Self {
            action: Action::Write,
            ..Self::read(path, cause)
        }
    }

    pub fn connect(target: String, cause: net::Cause) -> Self {
        Self {
            action: Action::Connect,
            target,
            cause: Cause::Network(cause),
        }
    }

    pub fn signal(process: i32) -> Self {
        Self {
            action: Action::Signal,
            target: process.to_string(),
            cause: Cause::OtherProcess,
        }
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.target)
    }
}
