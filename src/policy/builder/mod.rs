//! Puts the policy together: first what is private, then the project, then what else the run needs.

mod software;
#[cfg(all(test, unix))]
mod tests;

use std::path::{Path, PathBuf};

use super::private::{Kind, Private};
use super::run::{Access, RunPolicy};
use crate::base::error::{Fault, Result, SandboxError};
use crate::facts::disk::{CacheFolder, Found};

/// What every program needs. The last one may be a link to a file elsewhere.
pub const SYSTEM: [&str; 13] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/etc",
    "/nix/store",
    "/gnu/store",
    "/sys/devices/system/cpu",
    "/sys/fs/cgroup",
    "/etc/resolv.conf",
];

/// Service accounts and containers give these, or a folder above one, as a home.
const NOBODY_OWNS: [&str; 10] = [
    "/dev",
    "/proc",
    "/usr/bin",
    "/usr/sbin",
    "/usr/lib",
    "/usr/share",
    "/usr/local/bin",
    "/tmp",
    "/var/tmp",
    "/run",
];

pub struct PolicyBuilder {
    pub policy: RunPolicy,
    temporary_directories: Vec<PathBuf>,
    /// The places of the table, which only the developer can let in.
    private: Vec<PathBuf>,
}

impl PolicyBuilder {
    pub fn new(
        system: &[Found],
        places: &[(Found, &Private)],
        temporary_directories: &[Found],
    ) -> Self {
        let temporary = temporary_directories.iter().map(|it| it.path.clone());
        let mut builder = Self {
            policy: RunPolicy::default(),
            temporary_directories: temporary.collect(),
            private: Vec::new(),
        };
        for found in system {
            builder.allow(found, "part of the system");
        }
        for found in temporary_directories {
            builder.keep_links(found);
        }
        for (found, row) in places {
            if !belongs_to_system(&found.path) {
                builder.add_private(found, row);
            }
        }
        builder
    }

    fn add_private(&mut self, found: &Found, row: &Private) {
        let path = &found.path;
        self.private.push(path.clone());
        match row.kind {
            Kind::Home => {
                self.keep_links(found);
                if !self.policy.homes.contains(path) {
                    self.policy.homes.push(path.clone());
                }
                self.policy.set(path, Access::Private, row.reason);
            }
            Kind::Settings => self.policy.set(path, Access::Blank, row.reason),
            _ => self.hide(path, row.reason),
        }
    }

    /// The project is the outermost of the folders `around` the working directory that is not too wide: a repository
    /// of dotfiles in the home is not its checkout.
    pub fn add_project(&mut self, start: &Path, around: &[Found]) -> Result<()> {
        if self.is_too_wide(start) {
            return Err(SandboxError::NoProject {
                start: start.to_owned(),
            }
            .into());
        }
        let folders = around.iter().map(|found| found.path.as_path());
        let outermost = folders
            .filter(|folder| start.starts_with(folder) && !self.is_too_wide(folder))
            .min_by_key(|folder| folder.as_os_str().len());
        self.policy.set_project(outermost.unwrap_or(start));
        Ok(())
    }

    pub fn add_repository(&mut self, folder: &Found) {
        if !self.is_too_wide(&folder.path) && folder.path != self.policy.project {
            self.keep_links(folder);
            self.policy
                .set(&folder.path, Access::Repository, "git's own files");
        }
    }

    pub fn add_cache(&mut self, found: &CacheFolder) -> Result<()> {
        if self.policy.has_home_in(&found.folder.path) {
            return Err(SandboxError::CacheHoldsHome {
                name: found.cache.name,
                variable: found.cache.variable,
            }
            .into());
        }
        for part in &found.harmless {
            self.keep_links(part);
            if !self.is_too_wide(&part.path) && !self.is_worked_on(&part.path) {
                self.policy
                    .set(&part.path, Access::Write, "a preserved cache");
            }
        }
        for secret in &found.secret {
            self.hide(&secret.path, "a secret in a preserved cache");
        }
        Ok(())
    }

    /// What the developer named with `--read`.
    pub fn add_read(&mut self, named: &Path, found: Option<&Found>) -> Result<()> {
        let found = found.ok_or_else(|| Fault::Missing.of_path("--read", named))?;
        if self.is_too_wide(&found.path) {
            return Err(Fault::ShowsHome.of_path("--read", named));
        }
        self.allow(found, "named with --read");
        Ok(())
    }

    /// Makes a path private, unless it is so already or belongs to the project.
    pub fn hide(&mut self, path: &Path, reason: &'static str) {
        let access = self.policy.explain(path).access;
        if !access.is_private() && access != Access::Project {
            self.policy.set(path, Access::Private, reason);
        }
    }

    pub fn is_readable(&self, path: &Path) -> bool {
        self.policy.explain(path).access.is_readable()
    }

    pub(super) fn is_worked_on(&self, path: &Path) -> bool {
        self.policy.explain(path).access.is_worked_on()
    }

    /// Not even the developer can let such a folder in.
    fn is_too_wide(&self, folder: &Path) -> bool {
        folder.parent().is_none()
            || self.policy.has_home_in(folder)
            || self.temporary_directories.iter().any(|it| it == folder)
    }

    /// Whether more than one program keeps its files there.
    pub(super) fn is_shared(&self, folder: &Path) -> bool {
        self.is_too_wide(folder)
            || folder.parent() == Some(Path::new("/home"))
            || self.private.iter().any(|it| it == folder)
    }

    pub(super) fn holds_private(&self, folder: &Path) -> bool {
        let mut places = self.private.iter().chain(&self.temporary_directories);
        self.is_shared(folder) || places.any(|place| place.starts_with(folder))
    }

    /// Adds nothing where the path can be read already.
    pub(super) fn allow(&mut self, found: &Found, reason: &'static str) {
        self.keep_links(found);
        if !self.is_readable(&found.path) {
            self.policy.set(&found.path, Access::Read, reason);
        }
    }

    pub(super) fn keep_links(&mut self, found: &Found) {
        self.policy.links.extend(found.links.iter().cloned());
    }
}

/// Whether hiding the path would take something away from every program, as with `HOME=/` or a history file that
/// is a link to `/dev/null`.
fn belongs_to_system(path: &Path) -> bool {
    let mut folders = SYSTEM.iter().chain(&NOBODY_OWNS).map(Path::new);
    let is_device = path.parent() == Some(Path::new("/dev"));
    is_device || folders.any(|folder| folder.starts_with(path))
}
