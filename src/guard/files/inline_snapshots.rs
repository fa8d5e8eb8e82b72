//! A runner updates inline snapshots by writing the test's own source file. So may a careless test, and nothing tells
//! the two apart. Each content that git does not have is therefore kept.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use super::created::WRITING_TAKES;
use super::entry_at;
use crate::base::lock;
use crate::facts::git::Worktree;
use crate::facts::text_files::has_inline_snapshots;
use crate::guard::kernel::Caller;
use crate::launch::KeptCopies;
use crate::report::Report;

pub struct InlineSnapshots(Mutex<State>);

struct State {
    copies: KeptCopies,
    held: BTreeMap<PathBuf, Held>,
}

struct Held {
    /// Of the last content before a write. `None` if git has that.
    copy: Option<PathBuf>,
    copies_made: usize,
    writer: Caller,
    written: SystemTime,
}

impl InlineSnapshots {
    pub fn new(copies: KeptCopies) -> Self {
        Self(Mutex::new(State {
            copies,
            held: BTreeMap::new(),
        }))
    }

    /// A file that is held and empty counts too: its writer has only truncated it so far.
    pub fn are_in(&self, file: &Path) -> bool {
        has_inline_snapshots(file) || (lock(&self.0).held.contains_key(file) && is_empty(file))
    }

    /// The developer may edit the file between two writes of a watch, so a later copy never replaces an earlier one.
    pub fn hold(
        &self,
        writer: Caller,
        file: &Path,
        worktree: &Worktree,
        project: &Path,
    ) -> io::Result<()> {
        let state = &mut *lock(&self.0);
        let written = SystemTime::now();
        let held = state.held.entry(file.to_owned()).or_insert(Held {
            copy: None,
            copies_made: 0,
            writer,
            written,
        });
        (held.writer, held.written) = (writer, written);
        if worktree.can_restore(file) {
            held.copy = None;
        } else if !is_empty(file) {
            let mut name = file
                .strip_prefix(project)
                .map_err(io::Error::other)?
                .to_owned();
            if held.copies_made > 0 {
                name.add_extension((held.copies_made + 1).to_string());
            }
            held.copy = Some(state.copies.keep(file, &name)?);
            held.copies_made += 1;
        }
        Ok(())
    }

    pub fn finish(&self, report: &Report) {
        let state = lock(&self.0);
        for (file, held) in &state.held {
            // Only the developer can have removed the file, or changed it long after the run did.
            let modified = entry_at(file).ok().and_then(|found| found.modified().ok());
            let is_runs_work = modified.is_some_and(|time| time <= held.written + WRITING_TAKES);
            if is_runs_work && !has_inline_snapshots(file) {
                report.note_lost_snapshots(held.writer, file, held.copy.as_deref());
            }
        }
        state.copies.expire();
    }
}

fn is_empty(file: &Path) -> bool {
    entry_at(file).is_ok_and(|found| found.len() == 0)
}
