//! What a run can ask to do with a file.

use std::path::Path;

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
