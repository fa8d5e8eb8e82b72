//! Renames. Outside the run's own folders the supervisor makes the call itself, because only then does it know
//! whether and when the paths in its record have changed.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use nix::errno::Errno;
use rustix::fs::{CWD, RenameFlags, renameat_with};
use walkdir::WalkDir;

use super::{Files, entry_at};
use crate::base::paths::moved;
use crate::guard::kernel::{Answer, Caller, PathArg};
use crate::policy::files::{FileCause, Operation, Verdict, decide};
use crate::policy::run::Access;
use crate::report::Blocked;

/// An entry that is about to move, and whether it is only lent to the run.
type Moving = (PathBuf, bool);

impl Files {
    pub(super) fn rename(
        &self,
        caller: Caller,
        from: &PathArg,
        to: &PathArg,
        flags: u32,
    ) -> Result<Answer, Errno> {
        let flags = RenameFlags::from_bits_retain(flags);
        let swaps = flags.contains(RenameFlags::EXCHANGE);
        let _paths_change = self
            .renaming
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        let wants_folder = [from, to]
            .iter()
            .any(|it| it.path.as_os_str().as_bytes().ends_with(b"/"));
        let (from, to) = (&entry_named_by(caller, from)?, &entry_named_by(caller, to)?);
        self.shortcuts.note_move(from, to);
        let is_free = |path: &Path| self.policy.explain(path).access == Access::Write;
        if is_free(from) && is_free(to) && self.policy.hidden.is_empty() {
            return Ok(Answer::Proceed);
        }
        if !entry_at(from)?.is_dir() && wants_folder {
            return Err(Errno::ENOTDIR);
        }
        if flags.contains(RenameFlags::NOREPLACE) && entry_at(to).is_ok() {
            return Err(Errno::EEXIST);
        }
        if flags.contains(RenameFlags::WHITEOUT) {
            return Err(Errno::EINVAL);
        }

        let going = self.admit_tree(caller, from)?;
        let coming = if swaps {
            self.admit_tree(caller, to)?
        } else {
            Vec::new()
        };
        let replaces_lent = self.with_facts(caller, |facts| {
            let operation = Operation::MoveOnto(to);
            self.is_lent(caller, operation, decide(&self.policy, operation, facts))
        })?;
        self.created.rename(from, to, swaps, || {
            renameat_with(CWD, from, CWD, to, flags)
                .map_err(|errno| Errno::from_raw(errno.raw_os_error()))
        })?;
        if replaces_lent {
            self.created.lend(to);
        }
        for (entries, from, to) in [(going, from, to), (coming, to, from)] {
            for (old, is_lent) in entries {
                let new = moved(&old, from, to).unwrap_or_default();
                if is_lent {
                    self.created.lend(&old);
                    self.created.lend(&new);
                }
                if !is_free(to) {
                    self.created.add(new);
                }
            }
        }
        Ok(Answer::Return(0))
    }

    /// A folder can move only if all that it holds can.
    fn admit_tree(&self, caller: Caller, top: &Path) -> Result<Vec<Moving>, Errno> {
        self.with_facts(caller, |facts| {
            let mut entries = Vec::new();
            for entry in WalkDir::new(top).follow_root_links(false) {
                let path = match entry {
                    Ok(entry) => entry.into_path(),
                    // A folder that cannot be listed may hold anything, unless the run made it.
                    Err(error) => {
                        let folder = error.path().unwrap_or(top);
                        if entry_at(folder).is_err() || self.is_made_by_run(folder) {
                            continue;
                        }
                        let blocked = Blocked::write(folder, FileCause::Untracked);
                        return Err(self.refuse(caller, blocked));
                    }
                };
                let operation = Operation::Move(&path);
                match decide(&self.policy, operation, facts) {
                    // A call that was answered before this one has just removed it.
                    Verdict::Fail(libc::ENOENT) => {}
                    verdict => {
                        let is_lent = self.is_lent(caller, operation, verdict)?;
                        entries.push((path, is_lent));
                    }
                }
            }
            Ok(entries)
        })
    }

    fn is_lent(
        &self,
        caller: Caller,
        operation: Operation,
        verdict: Verdict,
    ) -> Result<bool, Errno> {
        match verdict {
            Verdict::Lend => Ok(true),
            Verdict::AllowAndRecord => Ok(self.created.is_lent(operation.path())),
            refusal => self
                .carry_out(caller, operation, refusal)
                .and(Err(Errno::EACCES)),
        }
    }
}

/// A rename never follows a symlink at the end, not even before a slash, and it refuses `.` and `..` there.
fn entry_named_by(caller: Caller, argument: &PathArg) -> Result<PathBuf, Errno> {
    let mut names = argument
        .path
        .as_os_str()
        .as_bytes()
        .split(|byte| *byte == b'/');
    if matches!(
        names.rfind(|name| !name.is_empty()),
        None | Some(b"." | b"..")
    ) {
        return Err(Errno::EBUSY);
    }
    let without_slash = PathArg::new(argument.from, argument.path.components().as_path(), false);
    caller.resolve(&without_slash)?.ok_or(Errno::ENOENT)
}
