//! What the policy knows about the developer, the project and the suite. Gathered once per thread.

mod cache_places;
mod declared;
mod developer;
pub mod disk;
mod downloads;
pub mod env_files;
pub mod env_syntax;
pub mod git;
pub mod lineage;
mod manifest;
mod project;
pub mod script;
pub mod text_files;
mod toolchains;
pub mod tools;
pub mod workspace;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub use declared::Startup;
pub use developer::{Developer, passwd_home};
pub use env_files::EnvFile;
pub use manifest::Manifest;
pub use project::Project;

use crate::base::env::{Snapshot, Values};
use crate::base::error::Result;
use crate::base::paths;
use crate::options::caches::Cache;
use toolchains::{Pin, Toolchains};

/// All but the first two lie outside the project.
#[derive(Clone, Copy, PartialEq)]
pub enum PathKind {
    NoPath,
    InProject,
    Program,
    Folder,
    Missing,
    /// A file, a socket, or a list of paths.
    Other,
}

#[derive(Default)]
pub struct Facts {
    pub developer: Developer,
    pub project: Project,
    /// The nearest first.
    pub env_files: Vec<EnvFile>,
    /// What the npm scripts assign literally, without real tokens.
    pub script_literals: Values,
    /// The environment when stricttest was loaded, without what a script or the runner's config had set by then.
    pub inherited: Snapshot,
    /// The working directory when stricttest was loaded.
    pub start: PathBuf,
    /// Also by the symlinks that a variable is likely to use.
    pub project_folders: Vec<PathBuf>,
    /// The temporary directory when stricttest was loaded.
    pub first_temporary_directory: PathBuf,
    pub toolchains: Toolchains,
    /// For what the project's dependencies have downloaded.
    pub download_pins: Vec<Pin>,
    pub uses_pnpm: bool,
    pub uses_turbo_in_worktree: bool,
    /// `PATH` for the guard, where the usual one would not do.
    pub path_without_snap: Option<OsString>,
    pub has_session_folder: bool,
}

impl Facts {
    pub fn of(env: &Snapshot, start: &Path, startup: &Startup) -> Result<Self> {
        let developer = Developer::of(env);
        let project = Project::find(startup.root.as_deref().unwrap_or(start), &developer)?;
        let mut facts = Self {
            start: start.to_owned(),
            toolchains: Toolchains::find(&developer, env, start),
            download_pins: downloads::pins(&developer, &project, env),
            uses_pnpm: project
                .root()
                .is_some_and(|root| root.join("pnpm-lock.yaml").exists()),
            uses_turbo_in_worktree: project.uses_turbo_in_worktree(),
            path_without_snap: toolchains::path_without_snap(env),
            has_session_folder: developer::has_session_folder(),
            developer,
            project,
            ..Self::default()
        };
        facts.pin_pnpm_store();
        facts.project_folders = facts.folders_and_aliases(env);
        facts.first_temporary_directory = paths::clean(&facts.temporary_directory(env));
        facts.env_files = facts.find_env_files(env, startup)?;
        facts.script_literals = declared::in_scripts(env, &facts.project);
        facts.inherited = env.clone();
        let of_runner = declared::by_runner(startup, &facts.developer);
        for source in [&facts.script_literals, &of_runner] {
            for name in source.names() {
                let actual = env.get(name).and_then(OsStr::to_str);
                if actual.is_some_and(|actual| source.has(name, actual)) {
                    facts.inherited.remove(name);
                }
            }
        }
        Ok(facts)
    }

    fn pin_pnpm_store(&mut self) {
        let Some(store) = self.project.root().and_then(downloads::pnpm_store) else {
            return;
        };
        let cache = Cache::named("pnpmStore").expect("the table of caches has it");
        // `preserve` must find it too, and only a file in the home may have said where it is.
        self.developer.origin.set(cache.variable, &store);
        let pin = |name: &str| (name.to_owned(), store.clone().into());
        self.download_pins.extend(cache.variables().map(pin));
    }

    fn find_env_files(&self, env: &Snapshot, startup: &Startup) -> Result<Vec<EnvFile>> {
        let mut folders = vec![self.start.as_path()];
        folders.extend(startup.root.as_deref());
        folders.extend(self.project.folders());
        folders.sort_unstable_by(|left, right| right.cmp(left));
        folders.dedup();
        let mut members = Vec::new();
        if self.developer.is_guarded {
            // A home can be a checkout, of dotfiles, and the guard lets nobody list it.
            folders.retain(|folder| !self.developer.homes().any(|home| home.starts_with(folder)));
        } else {
            members = self.project.members();
        }
        let named = declared::named_env_files(env, &self.start, startup);
        env_files::read_all(&self.project, &named, &folders, &members)
    }

    /// What a variable's value is on the disk. Only the guard asks.
    pub fn path_kind(&self, value: &str) -> PathKind {
        let path = paths::clean(Path::new(value));
        if !path.is_absolute() || path.parent().is_none() || value == "/dev/null" {
            return PathKind::NoPath;
        }
        let is_list = std::env::split_paths(value).count() > 1;
        let mut folders = self.project_folders.iter();
        if !is_list && folders.any(|folder| paths::is_within(&path, folder)) {
            return PathKind::InProject;
        }
        let top = path.ancestors().filter(|it| it.parent().is_some()).last();
        match path.metadata() {
            Ok(found) if found.is_dir() => PathKind::Folder,
            Ok(_) if which::which(&path).is_ok() => PathKind::Program,
            Ok(_) => PathKind::Other,
            // `/api` is part of a URL, and the machine has no such folder.
            Err(_) if !top.is_some_and(Path::exists) => PathKind::NoPath,
            Err(_) if is_list => PathKind::Other,
            Err(_) => PathKind::Missing,
        }
    }

    fn folders_and_aliases(&self, env: &Snapshot) -> Vec<PathBuf> {
        let mut folders: Vec<_> = self.project.folders().map(PathBuf::from).collect();
        // The working directory has its symlinks resolved, but the shell's `PWD` and the paths made from it do not.
        let logical = env.path("PWD").filter(|path| *path != self.start);
        let mut spellings: Vec<_> = logical.iter().flat_map(|path| path.ancestors()).collect();
        spellings.extend(self.developer.home.as_deref());
        for spelling in spellings {
            let resolved = dunce::canonicalize(spelling);
            let below = |folder: &Path| {
                Some(spelling.join(folder.strip_prefix(resolved.as_ref().ok()?).ok()?))
            };
            folders.extend(self.project.folders().filter_map(below));
        }
        folders.sort_unstable();
        folders.dedup();
        folders
    }

    pub fn pins(&self) -> impl Iterator<Item = &Pin> {
        self.toolchains.pins.iter().chain(&self.download_pins)
    }

    /// What the project's tools have downloaded or need to start. It must be readable, and nothing more.
    /// This looks at the disk, since only the guard and the sandbox ask.
    pub fn programs_in_home(&self) -> Vec<PathBuf> {
        let downloads = self.download_pins.iter();
        let mut found: Vec<_> = downloads.map(|(_, place)| self.start.join(place)).collect();
        found.extend(
            self.project
                .root()
                .into_iter()
                .flat_map(downloads::yarn_caches),
        );
        found.extend(self.toolchains.version_files().cloned());
        found
    }

    /// As `os.tmpdir()` chooses it, but absolute.
    pub fn temporary_directory(&self, env: &Snapshot) -> PathBuf {
        let names: &[&str] = if cfg!(windows) {
            &["TEMP", "TMP"]
        } else {
            &["TMPDIR", "TMP", "TEMP"]
        };
        let chosen = names.iter().find_map(|name| env.path(name));
        match (chosen, env.path("SystemRoot")) {
            (Some(path), _) if !(cfg!(target_os = "macos") && is_macos_default(path)) => {
                self.start.join(path)
            }
            (None, Some(windows)) if cfg!(windows) => windows.join("temp"),
            _ => PathBuf::from("/tmp"),
        }
    }
}

/// The folder that macOS gives each user. Its path takes half of the 104 bytes that a socket's path may have.
fn is_macos_default(folder: &Path) -> bool {
    let parents = ["/var/folders", "/private/var/folders"];
    folder.ends_with("T") && parents.iter().any(|parent| folder.starts_with(parent))
}
