//! One thing that was blocked, and why.

use std::path::Path;

use crate::launch::processes::program_of;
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
    File(files::FileCause),
    Network(net::NetworkCause),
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
    /// The program that a signal was for, or the kept copy of a file.
    pub(super) detail: Option<String>,
}

impl From<files::FileCause> for Cause {
    fn from(cause: files::FileCause) -> Self {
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
    pub(super) fn new(action: Action, target: impl ToString, cause: impl Into<Cause>) -> Self {
        Self {
            action,
            target: target.to_string(),
            cause: cause.into(),
            detail: None,
        }
    }

    pub fn read(path: &Path, cause: impl Into<Cause>) -> Self {
        Self::new(Action::Read, path.display(), cause)
    }

    pub fn write(path: &Path, cause: impl Into<Cause>) -> Self {
        Self::new(Action::Write, path.display(), cause)
    }

    pub fn connect(target: String, cause: net::NetworkCause) -> Self {
        Self::new(Action::Connect, target, Cause::Network(cause))
    }

    /// As for `kill`, -1 stands for every process.
    pub fn signal(process: i32) -> Self {
        Self {
            detail: Some(program_of(process)).filter(|name| !name.is_empty()),
            ..Self::new(Action::Signal, process, Cause::OtherProcess)
        }
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.target)
    }
}
