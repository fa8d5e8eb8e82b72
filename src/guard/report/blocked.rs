//! One thing that was blocked, and why.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Read,
    Write,
    Connect,
    Signal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Private,
    /// Not refused: a stand-in was read.
    ServedEmpty,
    Device,
    Outside,
    Repository,
    Tracked,
    Untracked,
    Precious,
    HardLink,
    HasOtherNames,
    ForeignServer,
    AbstractSocket,
    Remote,
    Lookup,
    NamelessLookup,
    OtherProtocol,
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
    pub fn read(path: &Path, cause: Cause) -> Self {
        Self {
            action: Action::Read,
            target: path.to_string_lossy().into_owned(),
            cause,
        }
    }

    pub fn write(path: &Path, cause: Cause) -> Self {
        Self {
            action: Action::Write,
            ..Self::read(path, cause)
        }
    }

    pub fn connect(target: String, cause: Cause) -> Self {
        Self {
            action: Action::Connect,
            target,
            cause,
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
