//! Reading, listing and running. Where there is Landlock, it refuses what is private too, but tells nobody and serves
//! nothing else.

use std::path::Path;

use libc::{EACCES, ENOTDIR};

use super::above::{self, Above};
use super::names;
use super::{Content, EntryFacts, EntryKind, Errno, FileCause, Judge, Program, Right, Verdict};
use crate::policy::private::PASSWORD_HASHES;
use crate::policy::run::Access;

/// The entries of `/proc/PID` that the kernel shows only to those who may trace the process. Its links are closed
/// where a path is resolved.
const ONLY_FOR_DEBUGGERS: [&str; 13] = [
    "environ",
    "mem",
    "auxv",
    "stack",
    "syscall",
    "maps",
    "smaps",
    "smaps_rollup",
    "numa_maps",
    "pagemap",
    "fdinfo",
    "io",
    "personality",
];

impl<Facts: EntryFacts> Judge<'_, Facts> {
    pub(super) fn read(
        &self,
        path: &Path,
        link: Option<&Path>,
        wants_folder: bool,
    ) -> Result<Verdict, Errno> {
        if !wants_folder && let Some(verdict) = self.read_as_env_file(path, link)? {
            return Ok(verdict);
        }
        let mut names = [path].into_iter().chain(link);
        if let Some(hidden) = names.find(|name| self.policy.hides(name)) {
            return Ok(self.block(FileCause::Hidden, hidden, Right::Read));
        }
        let access = self.policy.explain(path).access;
        if access.is_private() {
            return self.read_private(path, link.unwrap_or(path), wants_folder, access);
        }
        self.read_system(path)
    }

    pub(super) fn inspect(&self, path: &Path) -> Result<Verdict, Errno> {
        Ok(if self.policy.hides(path) {
            self.block(FileCause::Hidden, path, Right::Read)
        } else if self.policy.explain(path).access.is_private() {
            self.block(FileCause::Private, path, Right::Read)
        } else {
            Verdict::Allow
        })
    }

    /// A dotfile is often a symlink into a repository of them, and counts where the symlink is: at `named`.
    fn read_private(
        &self,
        path: &Path,
        named: &Path,
        wants_folder: bool,
        access: Access,
    ) -> Result<Verdict, Errno> {
        let entry = self.facts.entry(path)?;
        let project = &self.policy.project;
        if self.facts.is_own_stream(path, false) {
            return Ok(Verdict::Allow);
        }
        // Perl asks for these with each user that it looks up. Root gets the answer that every other user does.
        if PASSWORD_HASHES.iter().any(|it| path == Path::new(it)) {
            return Err(EACCES);
        }
        if wants_folder && entry.kind != EntryKind::Folder {
            return Err(ENOTDIR);
        }
        // Yarn 1 lists each folder above the project that has a `package.json`, and gives up if it cannot.
        let is_above = entry.kind == EntryKind::Folder && project.starts_with(path);
        if is_above && self.facts.caller() == Program::Yarn1 {
            return Ok(Verdict::Serve(Content::EmptyFolder));
        }
        if entry.kind != EntryKind::File {
            return Ok(self.block(FileCause::Private, path, Right::Read));
        }
        let above = match above::served_as(named, project) {
            // A symlink named `package.json` may point at a secret, so it reads as empty.
            Some(Above::Itself) if named.file_name() != path.file_name() => Some(Above::Text("")),
            None => above::served_as(path, project),
            found => found,
        };
        let is_served = access == Access::Blank || above.is_some();
        // libgit2 reads as many bytes as `stat` gave, and fails if there are fewer.
        if (is_served && names::is_gits_settings(named)) || self.facts.is_named_in_git_config(path)
        {
            return Ok(Verdict::Serve(Content::BlankLines(entry.length)));
        }
        let serve = |text| {
            Verdict::Serve(Content::Text {
                text,
                named: named.to_owned(),
            })
        };
        Ok(match above {
            _ if access == Access::Blank => serve(""),
            Some(Above::Text(text)) => serve(text),
            Some(Above::Itself) => Verdict::Serve(Content::Real),
            None => self.block(FileCause::Private, path, Right::Read),
        })
    }

    fn read_system(&self, path: &Path) -> Result<Verdict, Errno> {
        if let Some(process) = names::process_in(path) {
            // `ps` asks about every process, and is used to this answer.
            let is_private = ONLY_FOR_DEBUGGERS
                .iter()
                .any(|name| path.iter().any(|it| it == *name));
            if is_private && !self.facts.is_own_process(process) {
                return Err(EACCES);
            }
        } else if path.starts_with("/dev") && !names::is_harmless_device(path) {
            // A disk holds the homes too.
            let is_disk = self.facts.entry(path)?.kind == EntryKind::BlockDevice;
            if is_disk || (names::is_terminal(path) && !self.facts.is_own_stream(path, false)) {
                return Ok(self.block(FileCause::Device, path, Right::Read));
            }
        }
        Ok(Verdict::Allow)
    }
}
