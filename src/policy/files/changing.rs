//! Making, changing, moving and removing. `standing` says whose an entry is, and the rest is what each kind of
//! change adds to that.

use std::path::Path;

use libc::{EACCES, EEXIST, EISDIR, ENOENT, ENOTEMPTY, EOPNOTSUPP};

use super::names::{self, is_database, is_env_file};
use super::{
    Alteration, Cause, Entry, EntryFacts, Errno, Judge, Kind, Program, ProjectFacts, Right,
    Standing, Verdict, checkout,
};
use crate::base::path_glob::PathGlob;
use crate::policy::run::Access;

/// Why an entry may be changed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Leave {
    /// It lies in the run's own folders or in a preserved cache, where nothing is recorded.
    Free,
    /// It is new, or a run made it.
    Runs,
    Output,
    /// It is the developer's: a snapshot, or named with `write`.
    Lent,
}

impl<Facts: EntryFacts> Judge<'_, Facts> {
    pub(super) fn write(&self, path: &Path, creates: bool) -> Result<Verdict, Errno> {
        if self.is_free(path) || names::is_harmless_device(path) {
            return Ok(Verdict::Allow);
        }
        let entry = match self.facts.entry(path) {
            Err(ENOENT) if creates => return Ok(self.new_entry(path)),
            entry => entry?,
        };
        if entry.kind == Kind::Folder {
            return Err(EISDIR);
        }
        // Chromium's own sandbox sets itself up in `/proc`.
        let is_own_process =
            names::process_in(path).is_some_and(|id| self.facts.is_own_process(id));
        // pnpm takes a lock in `/tmp` whatever TMPDIR says, and an empty file holds nothing to lose.
        let is_shared_lock = entry.length == 0
            && names::is_lock(path)
            && self.is_in_shared_folder(path)
            && self.standing(path, Some(entry)) == Err(Cause::Outside);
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
            && !self.may_make_entries_at(&path.join("new"));
        if is_system
            && self.standing(path, Some(self.facts.entry(path)?)).is_err()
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
        match self.standing(path, None) {
            Ok(_) => Verdict::AllowAndRecord,
            Err(cause) => self.block(cause, path, Right::Link),
        }
    }

    /// It gets a name only from a later call. Programs that are refused in this way make an ordinary file instead.
    pub(super) fn create_unnamed(&self, folder: &Path) -> Verdict {
        match self.standing(&folder.join("unnamed"), None) {
            Ok(_) => Verdict::Allow,
            Err(_) => Verdict::Fail(EOPNOTSUPP),
        }
    }

    pub(super) fn remove(&self, path: &Path) -> Result<Verdict, Errno> {
        if self.is_free(path) {
            return Ok(Verdict::Allow);
        }
        let entry = self.facts.entry(path)?;
        match self.standing(path, Some(entry)) {
            Ok(Leave::Lent) => Ok(Verdict::Lend),
            Ok(Leave::Output) if self.is_reinstall(path) => {
                Ok(self.block(Cause::Reinstall, path, Right::Link))
            }
            Ok(_) => Ok(Verdict::Allow),
            // Removers try this first, and then go on to what the folder holds.
            Err(cause)
                if cause != Cause::Outside
                    && cause != Cause::Hidden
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
        let is_protected = |entry| self.standing(&manifest, Some(entry)).is_err();
        self.facts.caller() == Program::NpmCi
            && self.deepest_write(path).is_none()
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
        Ok(match self.standing_in_place(path, entry) {
            Ok(Leave::Runs) => Verdict::AllowAndRecord,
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
        match self.standing(path, entry) {
            Ok(Leave::Lent) => Verdict::Lend,
            Ok(_) => Verdict::AllowAndRecord,
            Err(cause) => self.block(cause, path, Right::Link),
        }
    }

    /// Through the new name the file could be changed, also by a later run that has no `write` for it.
    pub(super) fn hard_link(&self, path: &Path) -> Result<Verdict, Errno> {
        Ok(
            match self.standing_in_place(path, self.facts.entry(path)?) {
                Ok(Leave::Lent) => Verdict::Lend,
                Ok(_) => Verdict::Allow,
                Err(_) => Verdict::Block {
                    cause: Cause::HardLink,
                    target: path.to_owned(),
                },
            },
        )
    }

    fn change_content(&self, path: &Path, entry: Entry) -> Verdict {
        let may_hold_snapshots =
            entry.kind == Kind::File && entry.names == 1 && names::is_source(path);
        match self.standing_in_place(path, entry) {
            Ok(Leave::Runs) => Verdict::AllowAndRecord,
            // Such a file stops counting, or the run could declare the developer's files disposable.
            Ok(_) if names::declares_outputs(path) => Verdict::Lend,
            Ok(_) => Verdict::Allow,
            Err(Cause::Tracked | Cause::Untracked | Cause::Ignored)
                if may_hold_snapshots && self.facts.holds_inline_snapshots(path) =>
            {
                Verdict::AllowAndHold
            }
            Err(cause) => self.block(cause, path, Right::Write),
        }
    }

    /// pnpm's packages are hard links into its store, so a write in `node_modules` would change a file of the home.
    fn standing_in_place(&self, path: &Path, entry: Entry) -> Result<Leave, Cause> {
        let leave = self.standing(path, Some(entry))?;
        let is_given =
            matches!(leave, Leave::Free | Leave::Runs) || self.deepest_write(path).is_some();
        if entry.kind == Kind::File && entry.names > 1 && !is_given {
            return Err(Cause::HasOtherNames);
        }
        Ok(leave)
    }

    /// Why an entry may or may not be changed or, without `entry`, made. The first rule that fits decides.
    pub(super) fn standing(&self, path: &Path, entry: Option<Entry>) -> Result<Leave, Cause> {
        let (policy, project) = (self.policy, self.facts.project());
        let rule = policy.explain(path);
        if policy.hides(path) {
            return Err(Cause::Hidden);
        }
        if rule.access == Access::Write {
            return Ok(Leave::Free);
        }
        let write = self.deepest_write(path);
        let read = policy
            .read_only
            .iter()
            .filter_map(|glob| glob.depth_covering(path))
            .max();
        if read.is_some() && read >= write {
            return Err(Cause::ReadOnly);
        }

        let is_runs = || entry.is_none() || project.is_runs(path);
        let is_in_project = path.starts_with(&policy.project);
        let standing = match rule.access {
            _ if is_in_project => {
                checkout::standing(policy, path, entry.map(|it| it.kind), project)
            }
            Access::Repository => Standing::Protected(Cause::Repository),
            // The project's `node_modules` is a symlink to here.
            Access::Project if path != rule.path => Standing::Output,
            _ if self.is_in_store_outside(path) => Standing::Protected(Cause::Repository),
            _ if self.may_make_entries_at(path) && is_runs() => Standing::Runs,
            _ => Standing::Protected(Cause::Outside),
        };
        match standing {
            Standing::Runs => Ok(Leave::Runs),
            Standing::Output => Ok(Leave::Output),
            Standing::Snapshot => Ok(Leave::Lent),
            Standing::Protected(cause)
                if write.is_none() || !self.write_opens(path, entry, cause) =>
            {
                Err(cause)
            }
            Standing::Protected(Cause::Outside) if is_runs() => Ok(Leave::Runs),
            Standing::Protected(_) => Ok(Leave::Lent),
        }
    }

    /// A folder above something private does not open it. A database opens the files that SQLite keeps beside it.
    fn writes_covering<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a PathGlob> {
        let is_private = self.policy.explain(path).access.is_private();
        let covers =
            move |glob: &&PathGlob| glob.covers(path) || glob.names(&names::main_file_of(path));
        self.policy
            .writable
            .iter()
            .filter(move |_| !is_private)
            .filter(covers)
    }

    fn deepest_write(&self, path: &Path) -> Option<usize> {
        let depth = |glob: &PathGlob| glob.depth_covering(path).unwrap_or(path.iter().count());
        self.writes_covering(path).map(depth).max()
    }

    /// `write` opens a store, an env file or a protected database only by its name.
    fn write_opens(&self, path: &Path, entry: Option<Entry>, cause: Cause) -> bool {
        let mut globs = self.writes_covering(path);
        let project = &self.policy.project;
        let is_file = entry.is_some_and(|it| it.kind != Kind::Folder);
        match path.strip_prefix(project) {
            _ if cause == Cause::Repository => {
                globs.any(|glob| names::leads_into_store(&glob.path))
            }
            Ok(_) if is_file && is_env_file(path) => {
                globs.any(|glob| is_env_file(&glob.path) && glob.names(path))
            }
            Ok(relative) if is_file && is_database(relative) => globs.any(|glob| {
                names::is_database_name(&glob.path) && glob.names(&names::main_file_of(path))
            }),
            _ => true,
        }
    }

    /// In `/tmp` and its like, and on the way to what `write` names.
    fn may_make_entries_at(&self, path: &Path) -> bool {
        self.is_in_shared_folder(path)
            || self
                .policy
                .writable
                .iter()
                .any(|glob| glob.path.starts_with(path))
    }

    fn is_in_shared_folder(&self, path: &Path) -> bool {
        let mut folders = self.policy.shared_folders.iter();
        self.policy.explain(path).access == Access::Unlisted
            && folders.any(|folder| path != folder && path.starts_with(folder))
    }

    fn is_in_store_outside(&self, path: &Path) -> bool {
        let project = self.facts.project();
        let mut stores = path.ancestors().filter(|entry| names::is_store(entry));
        stores.any(|store| project.exists(store) && !project.is_runs(store))
    }

    fn is_free(&self, path: &Path) -> bool {
        self.policy.explain(path).access == Access::Write && !self.policy.hides(path)
    }

    fn is_full_folder(&self, path: &Path, entry: Entry) -> bool {
        entry.kind == Kind::Folder && !self.facts.is_empty_folder(path)
    }
}
