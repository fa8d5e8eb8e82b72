//! What the policy knows about the developer, the project and the suite. Gathered once per thread.

mod caches;
mod declared;
mod developer;
pub mod disk;
pub mod git;
mod project;
mod toolchains;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub use developer::{Developer, passwd_home};
pub use project::Project;

use crate::base::env::{Name, Snapshot};
use crate::base::error::Result;
use crate::base::paths;

/// How the runner and Node were started.
#[derive(Default)]
pub struct Startup {
    pub exec_argv: Vec<String>,
    /// The variables that the runner's config sets.
    pub runner_env: Vec<(String, String)>,
    /// The project's folder, where the runner has one that is not the working directory.
    pub root: Option<PathBuf>,
    pub is_worker: bool,
}

/// Node's own parser, so that a `.env` file means here what it means to `--env-file`.
pub type ParseEnv<'a> = &'a dyn Fn(&str) -> Result<Snapshot>;

#[derive(Default)]
pub struct Facts {
    pub developer: Developer,
    pub project: Project,
    pub toolchain_roots: Vec<(&'static str, PathBuf)>,
    /// The environment when stricttest was loaded, without what the suite had set by then.
    pub inherited: Snapshot,
    /// The working directory when stricttest was loaded.
    pub start: PathBuf,
}

impl Facts {
    pub fn gather(
        env: &Snapshot,
        start: &Path,
        startup: &Startup,
        parse_env: ParseEnv,
    ) -> Result<Self> {
        let developer = Developer::of(env);
        let project = Project::find(
            startup.root.as_deref().unwrap_or(start),
            &developer,
            parse_env,
        )?;
        let mut inherited = env.clone();
        for name in declared::by_the_suite(env, start, startup, &project, parse_env)? {
            inherited.apply((&name, None));
        }
        let toolchain_roots = toolchains::roots_to_pin(&developer, env);
        Ok(Self {
            developer,
            project,
            toolchain_roots,
            inherited,
            start: start.to_owned(),
        })
    }

    /// What the project's tools have downloaded or need to start, each with its reason. It must be readable, and
    /// nothing more.
    pub fn programs_in_home(&self) -> Vec<(PathBuf, &'static str)> {
        let roots = self.toolchain_roots.iter();
        roots
            .map(|(_, root)| (root.clone(), "a version manager's toolchains"))
            .collect()
    }

    pub fn is_inherited(&self, name: &Name, value: &OsStr) -> bool {
        // As text, because a runner's copy of the environment has lost the bytes that are not UTF-8.
        self.inherited
            .value(name)
            .is_some_and(|old| old == value || old.to_string_lossy() == value.to_string_lossy())
    }

    /// Whether a value names something of the developer's that is neither the project nor a temporary file.
    pub fn leads_to_developer_state(&self, value: &str, temporary_directory: &Path) -> bool {
        self.developer.state_paths_in(value).any(|(path, state)| {
            // A checkout or a temporary directory that holds the state folder itself excuses nothing.
            let mut excuses = self
                .project
                .folders()
                .chain([temporary_directory])
                .filter(|folder| !state.starts_with(folder));
            !excuses.any(|folder| {
                path.starts_with(folder)
                    || paths::resolve(&path).is_ok_and(|path| path.starts_with(folder))
            })
        })
    }

    /// As `os.tmpdir()` chooses it, but absolute.
    pub fn temporary_directory(&self, env: &Snapshot) -> PathBuf {
        let names: &[&str] = if cfg!(windows) {
            &["TEMP", "TMP"]
        } else {
            &["TMPDIR", "TMP", "TEMP"]
        };
        let default = || match env.path("SystemRoot") {
            Some(windows) if cfg!(windows) => windows.join("temp"),
            _ => PathBuf::from("/tmp"),
        };
        names
            .iter()
            .find_map(|name| env.path(name))
            .map_or_else(default, |path| self.start.join(path))
    }
}
