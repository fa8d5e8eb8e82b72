//! The run's policy as Landlock rules: the wall that holds even where the supervisor would misread a path.
//!
//! Landlock only allows. So a folder that holds something private is split: its other entries are allowed one by one.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset,
    RulesetAttr, RulesetCreated, RulesetCreatedAttr,
};
use nix::errno::Errno;
use nix::sys::statfs::{FsType, fstatfs};

use super::files::Streams;
use crate::base::error::{GuardError, Result};
use crate::policy::files::HARMLESS_DEVICES;
use crate::policy::run::{Access, RunPolicy};

/// The first version in which a file can move between folders.
const VERSION: ABI = ABI::V2;
/// `V9FS_MAGIC`.
const NINE_P: FsType = FsType(0x0102_1997);

/// What Landlock lets be read.
#[derive(Default)]
pub struct Coverage {
    folders: HashSet<OsString>,
    /// A rule ends with its file, which may be replaced. So these count only where nothing else could help.
    files: HashSet<PathBuf>,
    /// On 9p, as under WSL2, a rule holds only while its folder stays open.
    held_open: Vec<PathFd>,
}

impl Coverage {
    pub fn covers(&self, path: &Path) -> bool {
        path.ancestors()
            .any(|folder| self.folders.contains(folder.as_os_str()))
    }

    pub fn lets_run(&self, path: &Path) -> bool {
        self.covers(path) || self.files.contains(path)
    }
}

pub struct Walls {
    pub ruleset: RulesetCreated,
    pub coverage: Coverage,
}

/// Names the cause, which the crate's error does not.
pub fn check_kernel() -> Result<()> {
    const ASK_FOR_VERSION: u32 = 1;
    let no_attributes = std::ptr::null::<u8>();
    // SAFETY: with this flag the call reads no memory and opens nothing.
    let result = unsafe {
        libc::syscall(
            libc::SYS_landlock_create_ruleset,
            no_attributes,
            0usize,
            ASK_FOR_VERSION,
        )
    };
    match Errno::result(result) {
        Ok(2..) => Ok(()),
        Ok(_) => Err(GuardError::OldKernel.into()),
        Err(Errno::EOPNOTSUPP) => Err(GuardError::LandlockOff.into()),
        Err(errno) => Err(GuardError::NoLandlock {
            cause: errno.into(),
        }
        .into()),
    }
}

impl Walls {
    pub fn build(policy: &RunPolicy, streams: &Streams) -> Result<Self> {
        let ruleset = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_all(VERSION))
            .and_then(Ruleset::create)
            .map_err(GuardError::Landlock)?;
        let mut walls = Self {
            ruleset,
            coverage: Coverage::default(),
        };
        let private: Vec<_> = policy.walled_off().collect();
        for rule in policy.rules() {
            match rule.access {
                Access::Private | Access::Blank | Access::Granted => {}
                Access::Project | Access::Write => walls.allow_changes(&rule.path)?,
                _ if walls.coverage.covers(&rule.path) => {}
                _ => walls.allow_reading(&rule.path, &private)?,
            }
        }
        for glob in policy
            .writable
            .iter()
            .filter(|it| !it.path.starts_with(&policy.project))
        {
            walls.allow_changes(&glob.path)?;
        }
        for folder in &policy.shared_folders {
            walls.allow_changes(folder)?;
        }
        let writable = HARMLESS_DEVICES.iter().chain(&["/dev/pts", "/proc"]);
        for path in writable {
            walls.allow(path.as_ref(), AccessFs::WriteFile.into())?;
        }
        for stream in &streams.named {
            let mut rights = BitFlags::from(AccessFs::ReadFile);
            rights.set(AccessFs::WriteFile, stream.is_writable);
            walls.allow(&stream.path, rights)?;
        }
        Ok(walls)
    }

    /// To make or replace an entry takes rights on its folder. So for a file, or for what does not exist yet, they
    /// go to the nearest folder, and it is the supervisor that keeps the run to the one entry.
    fn allow_changes(&mut self, path: &Path) -> Result<()> {
        let rights = AccessFs::from_all(VERSION) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
        let folder = path.ancestors().find(|folder| folder.is_dir());
        self.coverage.folders.insert(path.into());
        self.allow(folder.unwrap_or(path), rights)
    }

    fn allow_reading(&mut self, path: &Path, private: &[&Path]) -> Result<()> {
        let inside: Vec<_> = private
            .iter()
            .copied()
            .filter(|it| it.starts_with(path))
            .collect();
        if !path.is_dir() {
            self.coverage.files.insert(path.to_owned());
            return self.allow(path, AccessFs::ReadFile | AccessFs::Execute);
        }
        // The proof at the start relies on `/` being split.
        if inside.is_empty() && path.parent().is_some() {
            self.coverage.folders.insert(path.into());
            return self.allow(path, AccessFs::from_read(VERSION));
        }
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            // The supervisor opens any other file for the run, but cannot start a program for it.
            let is_program = || {
                entry
                    .metadata()
                    .is_ok_and(|it| it.permissions().mode() & 0o111 != 0)
            };
            let needs_rule = entry
                .file_type()
                .is_ok_and(|kind| kind.is_dir() || (kind.is_file() && is_program()));
            if needs_rule && !inside.contains(&entry.path().as_path()) {
                self.allow_reading(&entry.path(), &inside)?;
            }
        }
        Ok(())
    }

    /// What has vanished, or what this user cannot reach, needs no rule.
    fn allow(&mut self, path: &Path, rights: BitFlags<AccessFs>) -> Result<()> {
        if let Ok(place) = PathFd::new(path) {
            let added = (&mut self.ruleset).add_rule(PathBeneath::new(&place, rights));
            added.map_err(GuardError::Landlock)?;
            if fstatfs(&place).is_ok_and(|it| it.filesystem_type() == NINE_P) {
                self.coverage.held_open.push(place);
            }
        }
        Ok(())
    }
}
