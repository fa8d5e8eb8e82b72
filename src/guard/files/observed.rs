//! What the policy asks about the disk and the caller, answered from the real ones.

use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, AtFlags};
use nix::unistd::{AccessFlags, faccessat, geteuid};

use super::{Files, entry_at};
use crate::base::paths::file_name;
use crate::facts::git::Repository;
use crate::guard::kernel::Caller;
use crate::launch::ProjectFiles;
use crate::launch::processes::arguments_of;
use crate::policy::files::{self, Entry, EntryFacts, EntryKind, Program, ProjectFacts, Right};

const NPM_CI: [&str; 9] = [
    "ci",
    "clean-install",
    "ic",
    "install-clean",
    "isntall-clean",
    "install-ci-test",
    "cit",
    "clean-install-test",
    "sit",
];

pub struct Observed<'a> {
    pub files: &'a Files,
    pub caller: Caller,
    pub project: ProjectFiles<'a>,
}

impl EntryFacts for Observed<'_> {
    fn project(&self) -> &impl ProjectFacts {
        &self.project
    }

    fn entry(&self, path: &Path) -> Result<Entry, files::Errno> {
        let found = entry_at(path).map_err(|errno| errno as i32)?;
        let kind = match found.file_type() {
            kind if kind.is_file() => EntryKind::File,
            kind if kind.is_dir() => EntryKind::Folder,
            kind if kind.is_symlink() => EntryKind::Symlink,
            kind if kind.is_block_device() => EntryKind::BlockDevice,
            _ => EntryKind::Other,
        };
        Ok(Entry {
            kind,
            mode: found.mode(),
            user: found.uid(),
            group: found.gid(),
            link_count: found.nlink(),
            length: found.len(),
        })
    }

    fn lacks(&self, right: Right, path: &Path) -> Option<files::Errno> {
        let folder = path.parent().unwrap_or(path);
        let allowed = match right {
            Right::Read => may(AccessFlags::R_OK, path),
            Right::Write => may(AccessFlags::W_OK, path),
            Right::Own => owns(path),
            Right::Link => may(AccessFlags::W_OK | AccessFlags::X_OK, folder).and_then(|()| {
                let is_sticky = entry_at(folder)?.mode() & libc::S_ISVTX != 0;
                match is_sticky && entry_at(path).is_ok() {
                    true => owns(path).or_else(|_| owns(folder)),
                    false => Ok(()),
                }
            }),
        };
        allowed.err().map(|errno| errno as i32)
    }

    fn holds_inline_snapshots(&self, path: &Path) -> bool {
        self.files.inline_snapshots.are_in(path)
    }

    fn is_own_stream(&self, path: &Path, for_writing: bool) -> bool {
        self.files.streams.has(path, for_writing)
    }

    fn is_own_process(&self, id: i32) -> bool {
        self.files.tree.has(id)
    }

    fn is_named_in_git_config(&self, path: &Path) -> bool {
        let policy = &self.files.policy;
        let above = policy.package.ancestors();
        let mut checkouts = above.take_while(|it| it.starts_with(&policy.project));
        checkouts.any(|checkout| {
            let named = Repository::at(checkout).map(|it| it.files_named_in_config(checkout));
            named.iter().flatten().any(|it| it == path)
        })
    }

    fn caller(&self) -> Program {
        let arguments = arguments_of(self.caller.thread);
        // npm replaces its arguments by a title, which leaves out the options.
        let mut title = arguments[0].split(' ');
        let script = file_name(arguments.get(1).map_or("", String::as_str).as_ref());
        if title.next() == Some("npm") && title.next().is_some_and(|it| NPM_CI.contains(&it)) {
            Program::NpmCi
        } else if matches!(&*script, "yarn" | "yarnpkg" | "yarn.js")
            || script.starts_with("yarn-1.")
        {
            Program::Yarn1
        } else {
            Program::Other
        }
    }
}

/// The run has this process's user.
fn may(access: AccessFlags, path: &Path) -> Result<(), Errno> {
    faccessat(AT_FDCWD, path, access, AtFlags::AT_EACCESS)
}

fn owns(path: &Path) -> Result<(), Errno> {
    let user = geteuid();
    match user.is_root() || entry_at(path)?.uid() == user.as_raw() {
        true => Ok(()),
        false => Err(Errno::EPERM),
    }
}
