//! The files behind the standard descriptors, and the run's terminals.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::identity::{FileId, FileVersion};
use crate::base::paths::children;

const TERMINALS: &str = "/dev/pts";

/// Where the command's input or output goes, which it may open again as `/dev/stdout`.
pub struct Stream {
    pub path: PathBuf,
    pub is_writable: bool,
    id: FileId,
}

pub struct Streams {
    /// Those that have a name.
    pub named: Vec<Stream>,
    /// The developer's other windows, each with its change time: the kernel reuses their numbers.
    other_terminals: Vec<(PathBuf, Option<i64>)>,
}

impl Streams {
    pub fn of_this_process() -> Self {
        let stream = |descriptor| {
            let path = fs::read_link(format!("/proc/self/fd/{descriptor}")).ok()?;
            let found = fs::symlink_metadata(&path)
                .ok()
                .filter(|it| path.is_absolute() && !it.is_dir())?;
            Some(Stream {
                path,
                is_writable: descriptor > 0 || !found.is_file(),
                id: FileId::of(&found),
            })
        };
        let terminals = children(TERMINALS.as_ref());
        Self {
            named: (0..=2).filter_map(stream).collect(),
            other_terminals: terminals
                .iter()
                .filter_map(|path| terminal_at(path))
                .collect(),
        }
    }

    pub fn has(&self, path: &Path, for_writing: bool) -> bool {
        let is_it = |stream: &Stream| {
            stream.path == path
                && (stream.is_writable || !for_writing)
                && fs::symlink_metadata(path).is_ok_and(|found| FileId::of(&found) == stream.id)
        };
        self.named.iter().any(is_it)
            || terminal_at(path).is_some_and(|it| !self.other_terminals.contains(&it))
    }
}

fn terminal_at(path: &Path) -> Option<(PathBuf, Option<i64>)> {
    if path.parent() != Some(TERMINALS.as_ref()) {
        return None;
    }
    Some((
        path.to_owned(),
        FileVersion::of(&fs::symlink_metadata(path).ok()?).changed,
    ))
}
