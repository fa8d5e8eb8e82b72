//! Puts a `RunPolicy` together: first what is private, then the project, then what else the run needs.

mod software;
#[cfg(all(test, unix))]
mod tests;

use std::path::{Path, PathBuf};

use super::private::{self, PlaceKind, Private};
use super::run::{Access, Rule, RunPolicy};
use crate::base::error::{Fault, Result, SandboxError};
use crate::base::path_glob::PathGlob;
use crate::facts::disk::{CacheFolder, Found};
use crate::options::target::Target;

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
    policy: RunPolicy,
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
        builder.set("/".as_ref(), Access::Unlisted);
        for found in system {
            builder.allow(found);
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

    /// `temporary` are the machine's own temporary folders. Landlock splits one that holds something private, and
    /// then nothing can be made in it.
    pub fn finish(mut self, temporary: &[Found]) -> RunPolicy {
        let is_whole =
            |folder: &PathBuf| !self.policy.walled_off().any(|it| it.starts_with(folder));
        self.policy.shared_folders = temporary
            .iter()
            .map(|it| it.path.clone())
            .filter(is_whole)
            .collect();
        self.policy
    }

    pub fn project(&self) -> &Path {
        &self.policy.project
    }

    pub fn homes(&self) -> &[PathBuf] {
        &self.policy.homes
    }

    /// Takes the place of a rule for the same path. Deeper rules stay.
    fn set(&mut self, path: &Path, access: Access) {
        let path: PathBuf = path.components().collect();
        let key = path.clone().into();
        self.policy.rules.insert(key, Rule { path, access });
    }

    fn add_private(&mut self, found: &Found, row: &Private) {
        let path = &found.path;
        self.private.push(path.clone());
        if row.holds_credentials() {
            self.policy.credentials.push((path.clone(), row.reason));
        }
        match row.kind {
            PlaceKind::Home => {
                self.keep_links(found);
                if !self.policy.homes.contains(path) {
                    self.policy.homes.push(path.clone());
                }
                self.set(path, Access::Private);
            }
            PlaceKind::Settings => self.set(path, Access::Blank),
            // With a rule of its own it stays closed when an option opens a folder above it.
            _ if row.holds_credentials() => self.set(path, Access::Private),
            _ => self.close(path),
        }
    }

    /// The project is the outermost of the folders `around` the working directory that is not too wide: a repository
    /// of dotfiles in the home is not its checkout.
    pub fn add_project(
        &mut self,
        start: &Path,
        package: Option<&Found>,
        around: &[Found],
    ) -> Result<()> {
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
        let project = outermost.unwrap_or(start);
        // Whatever lies in the project is the project's, also a folder that a variable such as `XDG_CACHE_HOME` names.
        self.policy
            .rules
            .retain(|_, rule| !rule.path.starts_with(project));
        self.set(project, Access::Project);
        let package = package
            .map(|it| it.path.as_path())
            .filter(|it| it.starts_with(project));
        self.policy.package = package.unwrap_or(start).to_owned();
        self.policy.project = project.to_owned();
        self.policy.start = start.to_owned();
        Ok(())
    }

    /// Where a `node_modules` of the project leads. Worktrees often share that of another checkout.
    pub fn add_modules(&mut self, folder: &Found) {
        if folder.path.ends_with("node_modules")
            && !self.is_worked_on(&folder.path)
            && !self.holds_private(&folder.path)
        {
            self.keep_links(folder);
            self.set(&folder.path, Access::Project);
        }
    }

    /// An editor's reporter with its package, or a dependency that is linked from elsewhere.
    pub fn add_package(&mut self, found: &Found) {
        let path = &found.path;
        let is_too_much = self.holds_private(path)
            || self.policy.project.starts_with(path)
            || self.policy.credential_at(path).is_some();
        if !is_too_much && self.policy.explain(path).access == Access::Private {
            self.allow(found);
            self.policy.linked_packages.push(path.clone());
        }
    }

    /// A bind mount gives a private folder a second path. What has a rule of its own, such as the project, keeps it.
    pub fn add_second_mount(&mut self, original: &Path, second: &Path) {
        let access = |path| self.policy.explain(path).access;
        if access(original) == Access::Private && access(second) == Access::Unlisted {
            self.set(second, Access::Private);
        }
    }

    pub fn add_own_folder(&mut self, folder: &Path) {
        self.policy.own_folders.push(folder.to_owned());
        self.set(folder, Access::Write);
    }

    pub fn add_decoy(&mut self, file: &Path) {
        self.policy.decoy = file.to_owned();
        self.set(file, Access::Private);
    }

    pub fn add_targets(&mut self, targets: &[Target]) {
        self.policy.targets.extend_from_slice(targets);
    }

    pub fn add_hidden(&mut self, glob: PathGlob) {
        self.policy.hidden.push(glob);
    }

    /// For the sandbox, which needs a mount for each entry that `hide` covers.
    pub fn add_hidden_entry(&mut self, path: &Path) {
        self.policy
            .rules
            .retain(|_, rule| !rule.path.starts_with(path) || rule.path.parent().is_none());
        self.set(path, Access::Private);
    }

    /// What the developer named with `--write`. `nearest` is the innermost folder on its way that exists.
    pub fn add_write(&mut self, glob: PathGlob, nearest: &Path) -> Result<()> {
        let path = &glob.path;
        let is_outside = !path.starts_with(&self.policy.project);
        let fault = if private::is_home(path) || self.policy.has_home_in(path) {
            Some(Fault::OpensHome)
        } else if nearest.parent().is_none() {
            // Landlock would have to open the whole disk for it.
            Some(Fault::AtRoot)
        } else {
            (is_outside && glob.base != *path).then_some(Fault::GlobOutsideProject)
        };
        if let Some(fault) = fault {
            return Err(fault.of_path("--write", path));
        }
        if is_outside && !self.is_worked_on(path) {
            self.set(path, Access::Granted);
        }
        self.policy.writable.push(glob);
        Ok(())
    }

    /// What the developer named with `--read` in the project.
    pub fn add_read_only(&mut self, glob: PathGlob) {
        self.policy.read_only.push(glob);
    }

    pub fn add_repository(&mut self, folder: &Found) {
        if !self.is_too_wide(&folder.path) && folder.path != self.policy.project {
            self.keep_links(folder);
            self.set(&folder.path, Access::Repository);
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
                self.set(&part.path, Access::Write);
            }
        }
        for secret in &found.secret {
            self.close(&secret.path);
        }
        Ok(())
    }

    /// What the developer named with `--read` outside the project.
    pub fn add_read(&mut self, named: &Path, found: Option<&Found>) -> Result<()> {
        let found = found.ok_or_else(|| Fault::Missing.of_path("--read", named))?;
        if self.is_too_wide(&found.path) {
            return Err(Fault::ShowsHome.of_path("--read", named));
        }
        self.allow(found);
        Ok(())
    }

    /// Makes a path private, unless it is so already or belongs to the project.
    pub fn close(&mut self, path: &Path) {
        let access = self.policy.explain(path).access;
        if !access.is_private() && access != Access::Project {
            self.set(path, Access::Private);
        }
    }

    pub fn is_readable(&self, path: &Path) -> bool {
        self.policy.explain(path).access.is_readable()
    }

    /// Not in a home or the project that lies there.
    pub fn is_in_temporary_directory(&self, path: &Path) -> bool {
        let rule_at = |path| &self.policy.explain(path).path;
        let mut folders = self.temporary_directories.iter();
        folders.any(|folder| path.starts_with(folder) && rule_at(path) == rule_at(folder))
            && !path.starts_with(&self.policy.project)
    }

    fn is_worked_on(&self, path: &Path) -> bool {
        self.policy.explain(path).access.is_worked_on()
    }

    /// Not even the developer can let such a folder in.
    fn is_too_wide(&self, folder: &Path) -> bool {
        folder.parent().is_none()
            || self.policy.has_home_in(folder)
            || self.temporary_directories.iter().any(|it| it == folder)
    }

    /// Whether more than one program keeps its files there.
    fn is_shared(&self, folder: &Path) -> bool {
        self.is_too_wide(folder)
            || private::is_home(folder)
            || self.private.iter().any(|it| it == folder)
    }

    fn holds_private(&self, folder: &Path) -> bool {
        let mut places = self.private.iter().chain(&self.temporary_directories);
        self.is_shared(folder) || places.any(|place| place.starts_with(folder))
    }

    /// Adds nothing where the path can be read already.
    fn allow(&mut self, found: &Found) {
        self.keep_links(found);
        if !self.is_readable(&found.path) {
            self.set(&found.path, Access::Read);
        }
    }

    fn keep_links(&mut self, found: &Found) {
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
