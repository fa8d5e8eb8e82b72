//! The run's policy as Landlock rules: a second wall, which holds even where the supervisor would misread a path.
//!
//! Landlock only allows. So a folder that holds something private is split: its other entries are allowed one by one.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset,
    RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetError,
};
use nix::sys::statfs::{FsType, fstatfs};

use super::streams::Streams;
use crate::policy::files::HARMLESS_DEVICES;
use crate::policy::run::{Access, RunPolicy};

/// Why the guard runs without Landlock.
const MISSING: &str = "this kernel or container does not offer that of Linux 5.19 or later";
const REFUSES: &str = "it refused the guard's rules";
const DOES_NOT_HOLD: &str = "it did not hold when the guard tried it";
const DENIES: &str =
    "it denies files that the run needs, as on eCryptfs and on Docker Desktop's bind mounts";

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

pub struct LandlockRules {
    pub ruleset: RulesetCreated,
    pub coverage: Coverage,
}

impl LandlockRules {
    /// Builds the rules and tries them on the calling thread, which stays under them and so must end afterwards. The
    /// error says why Landlock is of no use here.
    pub fn build_and_try(policy: &RunPolicy, streams: &Streams) -> Result<Self, &'static str> {
        let ruleset = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_all(VERSION))
            .and_then(Ruleset::create)
            .map_err(|_| MISSING)?;
        let mut rules = Self {
            ruleset,
            coverage: Coverage::default(),
        };
        rules.add_all(policy, streams).map_err(|_| REFUSES)?;

        let samples = rules.samples(policy);
        let copy = rules.ruleset.try_clone().map_err(|_| REFUSES)?;
        copy.restrict_self().map_err(|_| REFUSES)?;
        let is_denied = |path: &Path| {
            File::open(path).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
        };
        // No rule covers the root folder.
        if !is_denied("/".as_ref()) {
            return Err(DOES_NOT_HOLD);
        }
        if samples.iter().any(|path| is_denied(path)) {
            return Err(DENIES);
        }
        Ok(rules)
    }

    /// The folders that the policy lets in and the project's `package.json`, as far as they can be opened now.
    fn samples(&self, policy: &RunPolicy) -> Vec<PathBuf> {
        let rules = policy.rules().filter(|rule| rule.access.is_readable());
        let folders = rules.map(|rule| rule.path.clone()).filter(|it| it.is_dir());
        let manifest = Some(policy.package.join("package.json"));
        let mut samples: Vec<_> = folders
            .chain(manifest.filter(|it| it.is_file() && !it.is_symlink()))
            .collect();
        samples.retain(|path| self.coverage.covers(path) && File::open(path).is_ok());
        samples
    }

    fn add_all(&mut self, policy: &RunPolicy, streams: &Streams) -> Result<(), RulesetError> {
        let private: Vec<_> = policy.walled_off().collect();
        for rule in policy.rules() {
            match rule.access {
                Access::Private | Access::Blank | Access::Granted => {}
                Access::Project | Access::Write => self.allow_changes(&rule.path)?,
                _ if self.coverage.covers(&rule.path) => {}
                _ => self.allow_reading(&rule.path, &private)?,
            }
        }
        for glob in policy
            .writable
            .iter()
            .filter(|it| !it.path.starts_with(&policy.project))
        {
            self.allow_changes(&glob.path)?;
        }
        for folder in &policy.shared_folders {
            self.allow_changes(folder)?;
        }
        let writable = HARMLESS_DEVICES.iter().chain(&["/dev/pts", "/proc"]);
        for path in writable {
            self.allow(path.as_ref(), AccessFs::WriteFile.into())?;
        }
        for stream in &streams.named {
            let mut rights = BitFlags::from(AccessFs::ReadFile);
            rights.set(AccessFs::WriteFile, stream.is_writable);
            self.allow(&stream.path, rights)?;
        }
        Ok(())
    }

    /// To make or replace an entry takes rights on its folder. So for a file, or for what does not exist yet, they
    /// go to the nearest folder, and it is the supervisor that keeps the run to the one entry.
    fn allow_changes(&mut self, path: &Path) -> Result<(), RulesetError> {
        let rights = AccessFs::from_all(VERSION) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
        let folder = path.ancestors().find(|folder| folder.is_dir());
        self.coverage.folders.insert(path.into());
        self.allow(folder.unwrap_or(path), rights)
    }

    fn allow_reading(&mut self, path: &Path, private: &[&Path]) -> Result<(), RulesetError> {
        let inside: Vec<_> = private
            .iter()
            .copied()
            .filter(|it| it.starts_with(path))
            .collect();
        if !path.is_dir() {
            self.coverage.files.insert(path.to_owned());
            return self.allow(path, AccessFs::ReadFile | AccessFs::Execute);
        }
        // The trial of the rules relies on `/` being split.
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
    fn allow(&mut self, path: &Path, rights: BitFlags<AccessFs>) -> Result<(), RulesetError> {
        if let Ok(place) = PathFd::new(path) {
            (&mut self.ruleset).add_rule(PathBeneath::new(&place, rights))?;
            if fstatfs(&place).is_ok_and(|it| it.filesystem_type() == NINE_P) {
                self.coverage.held_open.push(place);
            }
        }
        Ok(())
    }
}
