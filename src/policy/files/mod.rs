//! What a run may do with a file.

mod above;
mod names;

pub use above::{Standin, standin_for};
#[allow(unused_imports)]
pub use names::{
    is_disposable, is_env_file, is_precious, is_snapshot, output_around, snapshot_beside,
};

/// Why an operation on a file was blocked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(dead_code)]
pub enum Cause {
    /// It lies in a home or another private place, and may not be read.
    Private,
    /// `hide` covers it.
    Hidden,
    /// The read was not refused: the file was shown as empty.
    ServedEmpty,
    /// A disk, or another window's terminal.
    Device,
    /// It lies outside the project, and may not be changed.
    Outside,
    /// `read` covers it.
    ReadOnly,
    /// It is part of a repository's store, such as `.git`.
    Repository,
    Tracked,
    /// Git's index is damaged, so any file may be tracked.
    UnreadableIndex,
    /// Git neither tracks nor ignores it, and no guarded run made it.
    Untracked,
    /// Git ignores it, and nothing says that it can be made again.
    Ignored,
    EnvFile,
    Database,
    /// A new name for a protected file would let it be changed.
    HardLink,
    /// Writing it would change a file that has another name elsewhere, as in pnpm's store.
    HasOtherNames,
    /// A file with inline snapshots was written, and ended without any. Its old content was kept.
    InlineSnapshotsLost,
}
