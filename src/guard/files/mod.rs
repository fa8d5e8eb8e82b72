//! The calls that name a file, and what the supervisor keeps in order to answer them. `judging` is the way in.

mod created;
mod earlier_runs;
mod env_files;
mod inline_snapshots;
mod judging;
mod observed;
mod reading;
mod rename;
mod shortcuts;

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::{Arc, RwLock};

use nix::errno::Errno;

use super::kernel::errno_of;
use super::landlock_rules::Coverage;
use super::streams::Streams;
use crate::facts::git::Worktree;
use crate::launch::processes::ProcessTree;
use crate::policy::run::RunPolicy;
use crate::report::Report;

pub use created::CreatedFiles;
pub use earlier_runs::EarlierRuns;
pub use env_files::EnvFiles;
pub use inline_snapshots::InlineSnapshots;
pub use shortcuts::Shortcuts;

pub struct Files {
    pub policy: Arc<RunPolicy>,
    pub report: Arc<Report>,
    /// `None` without Landlock.
    pub coverage: Option<Coverage>,
    pub worktree: Arc<Worktree>,
    pub created: Arc<CreatedFiles>,
    pub inline_snapshots: InlineSnapshots,
    pub env_files: EnvFiles,
    pub shortcuts: Shortcuts,
    pub streams: Streams,
    pub tree: ProcessTree,
    /// The run's own.
    pub temporary_directory: PathBuf,
    /// A rename holds this for writing, so that no path changes its meaning while another change is judged.
    pub renaming: RwLock<()>,
}

fn entry_at(path: &Path) -> Result<Metadata, Errno> {
    fs::symlink_metadata(path).map_err(errno_of)
}
