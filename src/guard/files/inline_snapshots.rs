//! A runner updates inline snapshots by writing the test's own source file. The old content is kept meanwhile, and
//! stays if the file ends without any.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;
use std::{fs, io};

use super::created::WRITING_TAKES;
use super::entry_at;
use crate::base::lock;
use crate::guard::kernel::Caller;
use crate::launch::KeptCopies;
use crate::policy::files::has_inline_snapshots;
use crate::report::Report;

/// Nobody writes a longer source file, and a longer bundle is not read.
const LONGEST_SOURCE: u64 = 8 << 20;

pub struct InlineSnapshots(Mutex<State>);

struct State {
    copies: KeptCopies,
    held: BTreeMap<PathBuf, Held>,
}

struct Held {
    copy: PathBuf,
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
        let is_empty = || entry_at(file).is_ok_and(|found| found.len() == 0);
        has_any(file) || (lock(&self.0).held.contains_key(file) && is_empty())
    }

    /// The newest content with snapshots is the one to keep, since the developer may edit the file during a watch.
    pub fn hold(&self, writer: Caller, file: &Path, project: &Path) -> io::Result<()> {
        let mut state = lock(&self.0);
        let copy = match state.held.get(file) {
            Some(held) if !has_any(file) => held.copy.clone(),
            _ => state
                .copies
                .keep(file, file.strip_prefix(project).map_err(io::Error::other)?)?,
        };
        let written = SystemTime::now();
        state.held.insert(
            file.to_owned(),
            Held {
                copy,
                writer,
                written,
            },
        );
        Ok(())
    }

    pub fn finish(&self, report: &Report) {
        let state = lock(&self.0);
        for (file, held) in &state.held {
            // Only the developer can have removed the file, or changed it long after the run did.
            let modified = entry_at(file).ok().and_then(|found| found.modified().ok());
            let is_runs_work = modified.is_some_and(|time| time <= held.written + WRITING_TAKES);
            match (has_any(file), is_runs_work) {
                (true, _) => state.copies.discard(&held.copy),
                (false, true) => report.note_lost_snapshots(held.writer, file, &held.copy),
                (false, false) => {}
            }
        }
        state.copies.expire();
    }
}

fn has_any(file: &Path) -> bool {
    entry_at(file).is_ok_and(|found| found.is_file() && found.len() <= LONGEST_SOURCE)
        && fs::read(file).is_ok_and(|source| has_inline_snapshots(&source))
}
