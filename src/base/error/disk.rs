//! Why a file operation failed, where the system does not say, and what to do about it.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum DiskFault {
    #[error("its links form a loop")]
    LinkLoop,
    #[error("every name is taken")]
    NoNameLeft,
    #[error("it exists and is not a folder of yours")]
    NotOwnFolder,
    #[error("its name is not UTF-8, so Node cannot reach it")]
    NameNotUtf8,
    #[error(
        "it is inside a git repository, and its name is one that git cannot be told to stop at"
    )]
    NoCeiling,
    #[error("its path in the real project leads through a symbolic link")]
    #[cfg(target_os = "linux")]
    LinkInProject,
    #[error("git said \"{0}\"")]
    GitRefused(String),
}

impl From<DiskFault> for io::Error {
    fn from(fault: DiskFault) -> Self {
        Self::other(fault)
    }
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Remedy {
    #[error("Check that the path and the folders above it exist.")]
    CheckPath,
    #[error("Free some space on that disk.")]
    FreeSpace,
    #[error("Check its owner and permissions.")]
    CheckPermissions,
    #[error("Check what is at that path.")]
    Look,
    #[error("Set TMPDIR (TEMP on Windows) to a folder that exists and that you can write to.")]
    ChooseTemporaryDirectory,
    #[error(
        "Stop the programs that the test started and close its files before it ends. \
         A later run tries again."
    )]
    StopPrograms,
    #[error("Unmount it. Nothing in it was removed.")]
    Unmount,
    #[error("Name a folder that is empty or does not exist yet.")]
    NameEmptyFolder,
    #[error("Install git, and put it on PATH.")]
    InstallGit,
    #[error("Leave the folder that a test starts in where it is, until the test has ended.")]
    KeepStartFolder,
    #[error("Replace the link with a folder, or let the tool write elsewhere.")]
    #[cfg(target_os = "linux")]
    ReplaceLink,
}

impl Remedy {
    pub(super) fn usual_for(error: &io::Error) -> Self {
        use io::ErrorKind::*;
        match error.kind() {
            NotFound => Self::CheckPath,
            StorageFull | QuotaExceeded => Self::FreeSpace,
            PermissionDenied | ReadOnlyFilesystem => Self::CheckPermissions,
            _ => Self::Look,
        }
    }
}
