//! What the policy for files asks about the disk and the caller.

use std::path::{Path, PathBuf};

use super::verdict::Errno;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EntryKind {
    File,
    Folder,
    Symlink,
    BlockDevice,
    Other,
}

/// What `lstat` tells.
#[derive(Clone, Copy)]
pub struct Entry {
    pub kind: EntryKind,
    pub mode: u32,
    pub user: u32,
    pub group: u32,
    pub link_count: u64,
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
    fn is_made_by_run(&self, path: &Path) -> bool;
    /// What the index of that checkout says.
    fn tracking(&self, checkout: &Path, path: &Path) -> Tracking;
    /// Whether the `.gitignore` in `folder` ignores the path or brings it back. `None` where no line matches.
    fn ignore_rule(&self, folder: &Path, path: &Path, is_folder: bool) -> Option<bool>;
    /// `files` of the `package.json` in that folder.
    fn published(&self, package: &Path) -> Vec<String>;
    fn is_empty_folder(&self, path: &Path) -> bool;
    /// False only for a git store whose remotes are all paths on this machine.
    fn may_have_remote(&self, store: &Path) -> bool;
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
