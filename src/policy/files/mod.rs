//! What a run may do with a file: `decide` is the one judgement. It reads no disk. What it must know it asks of
//! `EntryFacts`, and only when the answer matters.

mod above;
mod changing;
mod checkout;
mod env_files;
mod names;
mod reading;
#[cfg(all(test, unix))]
mod tests;

use std::path::{Path, PathBuf};

use super::run::RunPolicy;

pub use checkout::{Standing, outermost_ignored, standing};
#[cfg(target_os = "linux")]
pub use names::HARMLESS_DEVICES;
pub use names::{STORES, has_inline_snapshots, is_database, is_env_file};

/// One of the C library's `E...` numbers.
pub type Errno = i32;

/// Every path is absolute, with its symlinks resolved.
#[derive(Clone, Copy, Debug)]
pub enum Operation<'a> {
    Read {
        path: &'a Path,
        /// The symlink by which it was named, if any.
        link: Option<&'a Path>,
        wants_folder: bool,
    },
    /// Runs it, watches it or asks for its attributes. No other content can be served for these.
    Inspect(&'a Path),
    /// Asks whether it may be written, as `access` does.
    AskToWrite(&'a Path),
    /// Opens it for writing.
    Write {
        path: &'a Path,
        creates: bool,
    },
    /// Makes an entry of any kind, which must not exist.
    Create(&'a Path),
    /// `O_TMPFILE`, in this folder.
    CreateUnnamed(&'a Path),
    Remove(&'a Path),
    Alter(&'a Path, Alteration),
    /// Takes it away from its path. A rename asks this about each entry of the tree.
    Move(&'a Path),
    /// Renames something to this path.
    MoveOnto(&'a Path),
    /// Gives it a second name.
    HardLink(&'a Path),
}

impl<'a> Operation<'a> {
    pub fn path(self) -> &'a Path {
        match self {
            Self::Read { path, .. } | Self::Write { path, .. } | Self::Alter(path, _) => path,
            Self::Inspect(path)
            | Self::AskToWrite(path)
            | Self::Create(path)
            | Self::CreateUnnamed(path) => path,
            Self::Remove(path) | Self::Move(path) | Self::MoveOnto(path) | Self::HardLink(path) => {
                path
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Alteration {
    Length,
    Mode(u32),
    /// `u32::MAX` leaves one as it is.
    Owner {
        user: u32,
        group: u32,
    },
    /// Its times or attributes.
    Other,
}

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
        cause: Cause,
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    File,
    Folder,
    Symlink,
    BlockDevice,
    Other,
}

/// What `lstat` tells.
#[derive(Clone, Copy)]
pub struct Entry {
    pub kind: Kind,
    pub mode: u32,
    pub user: u32,
    pub group: u32,
    pub names: u64,
    pub length: u64,
}

/// What the kernel requires of the user for an operation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Right {
    Read,
    Write,
    /// To add it to its folder, or take it out.
    Link,
    Own,
}

/// What the rules for the checkout must know.
pub trait ProjectFacts {
    fn exists(&self, path: &Path) -> bool;
    /// Made by this run, or by an earlier guarded run and unchanged since.
    fn is_runs(&self, path: &Path) -> bool;
    /// What the index of that checkout says.
    fn tracking(&self, checkout: &Path, path: &Path) -> Tracking;
    /// Whether the `.gitignore` in `folder` ignores the path or brings it back. `None` where no line matches.
    fn ignore_rule(&self, folder: &Path, path: &Path, is_folder: bool) -> Option<bool>;
    /// `files` of the `package.json` in that folder.
    fn published(&self, package: &Path) -> Vec<String>;
    /// For a linked worktree, the store with which it is registered.
    fn main_store(&self, checkout: &Path) -> Option<PathBuf>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tracking {
    Untracked,
    /// A file, or a submodule.
    Listed,
    HoldsListed,
    UnreadableIndex,
}

/// What the guard's decisions must know besides.
pub trait EntryFacts {
    fn project(&self) -> &impl ProjectFacts;
    fn entry(&self, path: &Path) -> Result<Entry, Errno>;
    fn is_empty_folder(&self, path: &Path) -> bool;
    /// How the kernel would refuse this user, with no guard there.
    fn lacks(&self, right: Right, path: &Path) -> Option<Errno>;
    fn holds_inline_snapshots(&self, path: &Path) -> bool;
    /// The run's input or output, or a terminal that it has opened.
    fn is_own_stream(&self, path: &Path, for_writing: bool) -> bool;
    fn is_own_process(&self, id: i32) -> bool;
    fn is_named_in_git_config(&self, path: &Path) -> bool;
    fn caller(&self) -> Program;
}

/// The programs that need a rule of their own.
#[derive(Clone, Copy, PartialEq)]
pub enum Program {
    Yarn1,
    /// `npm ci`, under any of its names.
    NpmCi,
    Other,
}

pub fn decide(policy: &RunPolicy, operation: Operation, facts: &impl EntryFacts) -> Verdict {
    let judge = Judge { policy, facts };
    let verdict = match operation {
        Operation::Read {
            path,
            link,
            wants_folder,
        } => judge.read(path, link, wants_folder),
        Operation::Inspect(path) => judge.inspect(path),
        Operation::AskToWrite(path) => judge.ask_to_write(path),
        Operation::Write { path, creates } => judge.write(path, creates),
        Operation::Create(path) => judge.create(path),
        Operation::CreateUnnamed(folder) => Ok(judge.create_unnamed(folder)),
        Operation::Remove(path) => judge.remove(path),
        Operation::Alter(path, alteration) => judge.alter(path, alteration),
        Operation::Move(path) => judge.move_away(path),
        Operation::MoveOnto(path) => judge.move_onto(path),
        Operation::HardLink(path) => judge.hard_link(path),
    };
    verdict.unwrap_or_else(Verdict::Fail)
}

/// Its methods give `Err` for a call that would fail anyway. The error comes from here and not from the kernel, so
/// that no file can appear between our look and the kernel's.
struct Judge<'a, Facts> {
    policy: &'a RunPolicy,
    facts: &'a Facts,
}

impl<Facts: EntryFacts> Judge<'_, Facts> {
    /// What would have failed without the guard was not blocked.
    fn block(&self, cause: Cause, path: &Path, right: Right) -> Verdict {
        match self.facts.lacks(right, path) {
            Some(errno) => Verdict::Fail(errno),
            None => Verdict::Block {
                cause,
                target: path.to_owned(),
            },
        }
    }
}

/// Why an operation on a file was blocked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    /// `npm ci` would empty `node_modules`, and then fail to fill it.
    Reinstall,
    /// A new name for a protected file would let it be changed.
    HardLink,
    /// Writing it would change a file that has another name elsewhere, as in pnpm's store.
    HasOtherNames,
    /// A file with inline snapshots was written, and ended without any. Its old content was kept.
    InlineSnapshotsLost,
}
