//! Making, changing, moving and removing.
//!
//! Where a call would fail anyway, the answer is the kernel's error, given from here: nothing was blocked, and no
//! file can appear between our look and the kernel's.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::OFlag;
use walkdir::WalkDir;

use super::{Files, entry_at};
use crate::guard::calls::operation::Alteration;
use crate::guard::kernel::{Answer, Caller};
use crate::guard::report::Blocked;
use crate::policy::files::Cause;
use crate::policy::run::Access;

pub struct Changing<'a> {
    pub files: &'a Files,
    pub caller: Caller,
}

enum Area {
    /// The run's own folders, and preserved caches.
    Free,
    Granted {
        names_git: bool,
    },
    Project,
    /// `/tmp` and its like.
    Shared,
    Closed(Cause),
}

impl Changing<'_> {
    /// Returns false where the call turns out only to read.
    pub fn open(&self, path: &Path, flags: OFlag) -> Result<bool, Errno> {
        if self.is_free(path) {
            return Ok(true);
        }
        if flags.contains(OFlag::O_TMPFILE) {
            // It gets a name only from a later call. Programs that are told this make an ordinary file.
            let objection = self.objection(&path.join("unnamed"), None);
            return objection.map_or(Ok(true), |_| Err(Errno::EOPNOTSUPP));
        }
        let found = match entry_at(path) {
            Err(Errno::ENOENT) if flags.contains(OFlag::O_CREAT) => {
                return self.admit_new(path).map(|()| true);
            }
            found => found?,
        };
        if flags.contains(OFlag::O_CREAT | OFlag::O_EXCL) {
            return Err(Errno::EEXIST);
        }
        if !flags.intersects(OFlag::O_ACCMODE | OFlag::O_TRUNC) {
            return Ok(false);
        }
        if found.is_dir() {
            return Err(Errno::EISDIR);
        }
        if !self.files.may_write_system(path, &found) {
            self.admit_in_place(path, &found)?;
        }
        // Another process of the run may remove it first, and then this call makes it anew.
        if flags.contains(OFlag::O_CREAT) && self.files.made.has(path, &found) {
            self.files.made.expect(path, self.caller);
        }
        Ok(true)
    }

    pub fn create(&self, path: &Path) -> Result<Answer, Errno> {
        if self.is_free(path) {
            return Ok(Answer::Proceed);
        }
        match entry_at(path) {
            Ok(_) => return Err(Errno::EEXIST),
            Err(Errno::ENOENT) => {}
            Err(errno) => return Err(errno),
        }
        // `mkdir -p` climbs until it finds a parent, and one refusal says it all.
        entry_at(path.parent().unwrap_or(path))?;
        if !self.files.writable.lies_below(path) {
            self.admit_new(path)?;
        }
        Ok(Answer::Proceed)
    }

    pub fn remove(&self, path: &Path) -> Result<Answer, Errno> {
        if self.is_free(path) {
            return Ok(Answer::Proceed);
        }
        let found = entry_at(path)?;
        let Some(cause) = self.objection(path, Some(&found)) else {
            return Ok(Answer::Proceed);
        };
        // Removers try this first, and then go on to what the folder holds.
        let is_full = || fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some());
        if found.is_dir() && matches!(self.area(path), Area::Project) && is_full() {
            return Err(Errno::ENOTEMPTY);
        }
        Err(self.refuse(path, cause))
    }

    pub fn alter(&self, path: &Path, alteration: Alteration) -> Result<Answer, Errno> {
        if self.is_free(path) {
            return Ok(Answer::Proceed);
        }
        let found = entry_at(path)?;
        let keeps = |wanted: u32, actual: u32| wanted == actual || wanted == u32::MAX;
        let changes_nothing = match alteration {
            Alteration::Mode(mode) => (mode ^ found.mode()) & 0o7777 == 0,
            Alteration::Owner { user, group } => {
                keeps(user, found.uid()) && keeps(group, found.gid())
            }
            Alteration::Other => false,
        };
        if changes_nothing {
            return Ok(Answer::Return(0));
        }
        if !self.files.streams.is_new_terminal(path, &found) {
            self.admit_in_place(path, &found)?;
        }
        Ok(Answer::Proceed)
    }

    pub fn rename(
        &self,
        from: &Path,
        to: &Path,
        swaps: bool,
        replaces: bool,
    ) -> Result<Answer, Errno> {
        self.files.shortcuts.note_move(from, to);
        if self.is_free(from) && self.is_free(to) {
            return Ok(Answer::Proceed);
        }
        entry_at(from)?;
        let replaced = entry_at(to).ok();
        if replaced.is_some() && !replaces {
            return Err(Errno::EEXIST);
        }
        let mut moved = self.admit_move(from, to)?;
        if swaps {
            moved.extend(self.admit_move(to, from)?);
        } else if let Some(cause) = self.objection(to, replaced.as_ref()) {
            return Err(self.refuse(to, cause));
        }
        // What could be moved could as well have been copied and removed, and the copy would be the run's.
        for (path, found) in moved {
            self.files.made.add(path, &found);
        }
        Ok(Answer::Proceed)
    }

    /// `from` is nothing for a file that has no name yet.
    pub fn hard_link(&self, from: Option<&Path>, to: &Path) -> Result<Answer, Errno> {
        if let Some(from) = from.filter(|from| !self.is_free(from))
            && self.objection_in_place(from, &entry_at(from)?).is_some()
        {
            // Through the new name the file could be changed. With this error, programs copy it instead.
            let blocked = Blocked::write(from, Cause::HardLink);
            self.files.report.note(self.caller, blocked);
            return Err(Errno::EXDEV);
        }
        self.files.shortcuts.note_move(from.unwrap_or(to), to);
        self.create(to)
    }

    fn admit_new(&self, path: &Path) -> Result<(), Errno> {
        let Some(cause) = self.objection(path, None) else {
            self.files.made.expect(path, self.caller);
            return Ok(());
        };
        match entry_at(path.parent().unwrap_or(path)) {
            Ok(_) => Err(self.refuse(path, cause)),
            Err(missing) => {
                // On the next machine this home has the folder.
                if self.files.policy.explain(path).access == Access::Private {
                    self.refuse(path, cause);
                }
                Err(missing)
            }
        }
    }

    fn admit_in_place(&self, path: &Path, found: &Metadata) -> Result<(), Errno> {
        if let Some(cause) = self.objection_in_place(path, found) {
            return Err(self.refuse(path, cause));
        }
        // Otherwise the run could declare the developer's files ignored.
        if path.ends_with(".gitignore") {
            self.files.made.add(path.to_owned(), found);
        }
        Ok(())
    }

    /// Returns each entry that moves, under its new path.
    fn admit_move(&self, from: &Path, to: &Path) -> Result<Vec<(PathBuf, Metadata)>, Errno> {
        let mut moved = Vec::new();
        for entry in WalkDir::new(from).follow_root_links(false) {
            // What cannot be seen may be protected.
            let entry = entry.map_err(|_| self.refuse(from, Cause::Untracked))?;
            let Ok(found) = entry_at(entry.path()) else {
                continue;
            };
            if let Some(cause) = self.objection(entry.path(), Some(&found)) {
                return Err(self.refuse(entry.path(), cause));
            }
            let target = to
                .iter()
                .chain(entry.path().iter().skip(from.iter().count()));
            moved.push((target.collect(), found));
        }
        if self.is_free(to) {
            moved.clear();
        }
        Ok(moved)
    }

    /// pnpm's packages are hard links into its store, so a write in `node_modules` would change a file of the home.
    fn objection_in_place(&self, path: &Path, found: &Metadata) -> Option<Cause> {
        let has_other_names = found.is_file()
            && found.nlink() > 1
            && matches!(self.area(path), Area::Project)
            && !self.files.made.has(path, found);
        let objection = self.objection(path, Some(found));
        objection.or(has_other_names.then_some(Cause::HasOtherNames))
    }

    /// Why an entry may not be changed or, without `found`, made.
    fn objection(&self, path: &Path, found: Option<&Metadata>) -> Option<Cause> {
        let Files { project, made, .. } = self.files;
        match self.area(path) {
            Area::Free | Area::Granted { names_git: true } => None,
            Area::Closed(cause) => Some(cause),
            _ if project.is_in_repository(path) => Some(Cause::Repository),
            Area::Granted { .. } => None,
            Area::Project => project.objection(path, found),
            Area::Shared => found
                .filter(|found| !made.has(path, found))
                .map(|_| Cause::Outside),
        }
    }

    fn is_free(&self, path: &Path) -> bool {
        matches!(self.area(path), Area::Free)
    }

    fn area(&self, path: &Path) -> Area {
        let rule = self.files.policy.explain(path);
        if let Some(named) = self.files.writable.covering(path, rule) {
            return Area::Granted {
                names_git: named.names_git(),
            };
        }
        let is_below = |folder: &PathBuf| path != folder && path.starts_with(folder);
        match rule.access {
            Access::Write => Area::Free,
            Access::Project => Area::Project,
            Access::Repository => Area::Closed(Cause::Repository),
            Access::Unlisted if self.files.shared_folders.iter().any(is_below) => Area::Shared,
            _ => Area::Closed(Cause::Outside),
        }
    }

    fn refuse(&self, path: &Path, cause: Cause) -> Errno {
        self.files
            .report
            .note(self.caller, Blocked::write(path, cause));
        Errno::EACCES
    }
}
