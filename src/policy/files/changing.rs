//! Making, changing, moving and removing: what each kind of change adds to the rule in `permission.rs`.

use std::path::Path;

use libc::{EACCES, EEXIST, EISDIR, ENOENT, ENOTEMPTY, EOPNOTSUPP};

use super::facts::{Entry, EntryFacts, EntryKind, Program, ProjectFacts, Right};
use super::judge::Judge;
use super::names;
use super::operation::Alteration;
use super::permission::{Permission, deepest_write, is_in_shared_folder, may_make_entries_at};
use super::verdict::{Errno, FileCause, Verdict};
use crate::policy::run::Access;

impl<Facts: EntryFacts> Judge<'_, Facts> {
    pub(super) fn write(&self, path: &Path, creates: bool) -> Result<Verdict, Errno> {
        if self.is_free(path) || names::is_harmless_device(path) {
            return Ok(Verdict::Allow);
        }
        let entry = match self.facts.entry(path) {
            Err(ENOENT) if creates => return Ok(self.new_entry(path)),
            entry => entry?,
        };
        if entry.kind == EntryKind::Folder {
            return Err(EISDIR);
        }
        // Chromium's own sandbox sets itself up in `/proc`.
        let is_own_process =
            names::process_in(path).is_some_and(|id| self.facts.is_own_process(id));
        // pnpm takes a lock in `/tmp` whatever TMPDIR says, and an empty file holds nothing to lose.
        let is_shared_lock = entry.length == 0
            && names::is_lock(path)
            && is_in_shared_folder(self.policy, path)
            && self.permission(path, Some(entry)) == Err(FileCause::Outside);
        if is_own_process || is_shared_lock || self.facts.is_own_stream(path, true) {
            return Ok(Verdict::Allow);
        }
        Ok(self.change_content(path, entry))
    }

    /// Root sees the system as other users do, so that a tool such as Xvfb chooses the temporary directory. In the
    /// project and the homes the kernel answers, or a program that gives up quietly would hide a block.
    pub(super) fn ask_to_write(&self, path: &Path) -> Result<Verdict, Errno> {
        let is_system = matches!(
            self.policy.explain(path).access,
            Access::Unlisted | Access::Read
        ) && !["/dev", "/proc"].iter().any(|it| path.starts_with(it))
            && !may_make_entries_at(self.policy, &path.join("new"));
        if is_system
            && self
                .permission(path, Some(self.facts.entry(path)?))
                .is_err()
            && !self.facts.is_own_stream(path, true)
        {
            return Err(EACCES);
        }
        Ok(Verdict::Allow)
    }

    pub(super) fn create(&self, path: &Path) -> Result<Verdict, Errno> {
        if self.is_free(path) {
            return Ok(Verdict::Allow);
        }
        match self.facts.entry(path) {
            Ok(_) => Err(EEXIST),
            Err(ENOENT) => Ok(self.new_entry(path)),
            Err(errno) => Err(errno),
        }
    }

    fn new_entry(&self, path: &Path) -> Verdict {
        match self.permission(path, None) {
            Ok(_) => Verdict::AllowAndRecord,
            Err(cause) => self.block(cause, path, Right::Link),
        }
    }

    /// It gets a name only from a later call. Programs that are refused in this way make an ordinary file instead.
    pub(super) fn create_unnamed(&self, folder: &Path) -> Verdict {
        match self.permission(&folder.join("unnamed"), None) {
            Ok(_) => Verdict::Allow,
            Err(_) => Verdict::Fail(EOPNOTSUPP),
        }
    }

    pub(super) fn remove(&self, path: &Path) -> Result<Verdict, Errno> {
        if self.is_free(path) {
            return Ok(Verdict::Allow);
        }
        let entry = self.facts.entry(path)?;
        match self.permission(path, Some(entry)) {
            Ok(Permission::Lent) => Ok(Verdict::Lend),
            Ok(Permission::Output) if self.is_reinstall(path) => {
                Ok(self.block(FileCause::Reinstall, path, Right::Link))
            }
            Ok(_) => Ok(Verdict::Allow),
            // Removers try this first, and then go on to what the folder holds.
            Err(cause)
                if cause != FileCause::Outside
                    && cause != FileCause::Hidden
                    && self.is_full_folder(path, entry) =>
            {
                Err(ENOTEMPTY)
            }
            Err(cause) => Ok(self.block(cause, path, Right::Link)),
        }
    }

    /// `npm ci` empties `node_modules` first, and only then finds that the guard has taken its registry, its token and
    /// its cache. So in a package of the developer's it would destroy what it would have restored without the guard.
    fn is_reinstall(&self, path: &Path) -> bool {
        let Some(modules) = path.parent().filter(|it| it.ends_with("node_modules")) else {
            return false;
        };
        let manifest = modules.with_file_name("package.json");
        let is_protected = |entry| self.permission(&manifest, Some(entry)).is_err();
        self.facts.caller() == Program::NpmCi
            && deepest_write(self.policy, path).is_none()
            && self.facts.entry(&manifest).is_ok_and(is_protected)
    }

    pub(super) fn alter(&self, path: &Path, alteration: Alteration) -> Result<Verdict, Errno> {
        if self.is_free(path) || (names::is_terminal(path) && self.facts.is_own_stream(path, true))
        {
            return Ok(Verdict::Allow);
        }
        let entry = self.facts.entry(path)?;
        let keeps = |wanted: u32, actual: u32| wanted == actual || wanted == u32::MAX;
        let (changes_nothing, right) = match alteration {
            Alteration::Length => return Ok(self.change_content(path, entry)),
            Alteration::Mode(mode) => ((mode ^ entry.mode) & 0o7777 == 0, Right::Own),
            Alteration::Owner {
                user: u32::MAX,
                group: u32::MAX,
            } => return Ok(Verdict::Skip),
            Alteration::Owner { user, group } => (
                keeps(user, entry.user) && keeps(group, entry.group),
                Right::Own,
            ),
            Alteration::Other => (false, Right::Write),
        };
        if changes_nothing {
            return Ok(self
                .facts
                .lacks(right, path)
                .map_or(Verdict::Skip, Verdict::Fail));
        }
        Ok(match self.permission_in_place(path, entry) {
            Ok(Permission::MadeByRun) => Verdict::AllowAndRecord,
            Ok(_) => Verdict::Allow,
            Err(cause) => self.block(cause, path, right),
        })
    }

    /// An output that is moved could as well have been copied and removed, and the copy would be the run's.
    pub(super) fn move_away(&self, path: &Path) -> Result<Verdict, Errno> {
        Ok(self.rename(path, Some(self.facts.entry(path)?)))
    }

    pub(super) fn move_onto(&self, path: &Path) -> Result<Verdict, Errno> {
        match self.facts.entry(path) {
            Err(ENOENT) => Ok(self.rename(path, None)),
            entry => Ok(self.rename(path, Some(entry?))),
        }
    }

    fn rename(&self, path: &Path, entry: Option<Entry>) -> Verdict {
        match self.permission(path, entry) {
            Ok(Permission::Lent) => Verdict::Lend,
            Ok(_) => Verdict::AllowAndRecord,
            Err(cause) => self.block(cause, path, Right::Link),
        }
    }

    /// Through the new name the file could be changed, also by a later run that has no `write` for it.
    pub(super) fn hard_link(&self, path: &Path) -> Result<Verdict, Errno> {
        Ok(
            match self.permission_in_place(path, self.facts.entry(path)?) {
                Ok(Permission::Lent) => Verdict::Lend,
                Ok(_) => Verdict::Allow,
                Err(_) => Verdict::Block {
                    cause: FileCause::HardLink,
                    target: path.to_owned(),
                },
            },
        )
    }

    fn change_content(&self, path: &Path, entry: Entry) -> Verdict {
        let may_hold_snapshots =
            entry.kind == EntryKind::File && entry.link_count == 1 && names::is_source(path);
        match self.permission_in_place(path, entry) {
            Ok(Permission::MadeByRun) => Verdict::AllowAndRecord,
            // Such a file stops counting, or the run could declare the developer's files disposable.
            Ok(_) if names::declares_outputs(path) => Verdict::Lend,
            Ok(_) => Verdict::Allow,
            Err(FileCause::Tracked | FileCause::Untracked)
                if may_hold_snapshots && self.facts.holds_inline_snapshots(path) =>
            {
                Verdict::AllowAndHold
            }
            Err(cause) => self.block(cause, path, Right::Write),
        }
    }

    /// pnpm's packages are hard links into its store, so a write in `node_modules` would change a file of the home.
    fn permission_in_place(&self, path: &Path, entry: Entry) -> Result<Permission, FileCause> {
        let permission = self.permission(path, Some(entry))?;
        let is_given = matches!(permission, Permission::Free | Permission::MadeByRun)
            || deepest_write(self.policy, path).is_some();
        if entry.kind == EntryKind::File && entry.link_count > 1 && !is_given {
            return Err(FileCause::HasOtherNames);
        }
        Ok(permission)
    }

    fn is_free(&self, path: &Path) -> bool {
        self.policy.explain(path).access == Access::Write && !self.policy.hides(path)
    }

    fn is_full_folder(&self, path: &Path, entry: Entry) -> bool {
        entry.kind == EntryKind::Folder && !self.facts.project().is_empty_folder(path)
    }
}
