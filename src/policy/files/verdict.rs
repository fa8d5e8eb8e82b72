//! The answers of the policy for files.

use std::path::PathBuf;

/// One of the C library's `E...` numbers.
pub type Errno = i32;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Allow,
    /// The entry is the run's from now on.
    AllowAndRecord,
    /// The entry is the developer's, who lets this run change it. Later runs get no right to what becomes of it.
    Lend,
    /// A file with inline snapshots, whose old content must be held first.
    AllowAndHold,
    /// The call would change nothing, so it succeeds without being made.
    Skip,
    /// The call fails, and that is nothing to report.
    Fail(Errno),
    Serve(Content),
    Block {
        cause: FileCause,
        target: PathBuf,
    },
}

/// What a read gets in place of the file that Landlock or the policy keeps closed.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// The file itself, which the supervisor opens.
    Real,
    /// A failed run mentions the file that is `named`.
    Text {
        text: &'static str,
        named: PathBuf,
    },
    /// This many line breaks.
    BlankLines(u64),
    EmptyFolder,
    /// The env file of this name, without its secrets.
    EnvFile(PathBuf),
}

/// Why an operation on a file was blocked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FileCause {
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
    /// `npm ci` would empty `node_modules`, and then fail to fill it.
    Reinstall,
    /// A new name for a protected file would let it be changed.
    HardLink,
    /// Writing it would change a file that has another name elsewhere, as in pnpm's store.
    HasOtherNames,
    /// A file with inline snapshots was written, and ended without any. Its old content was kept.
    InlineSnapshotsLost,
}
