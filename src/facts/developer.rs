//! Where the developer's own things are, also after a floor has moved the variables that said so.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::lineage;
use crate::base::env::{self, Snapshot};
use crate::base::throwaway::is_throwaway;
use crate::base::{paths, supervisor};
use crate::options::caches::CACHES;

/// Settings and data go here instead of a dot-folder.
const STATE_VARIABLES: [&str; 6] = [
    "XDG_CONFIG_HOME",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "APPDATA",
    "LOCALAPPDATA",
];

#[derive(Clone, Default)]
pub struct Developer {
    /// The variables that locate the home and the caches, as they were before any floor.
    pub origin: Snapshot,
    pub home: Option<PathBuf>,
    /// Under the guard each try to read in the home is refused, and reported to the user.
    pub is_guarded: bool,
    /// Where the variables of `STATE_VARIABLES` lead, unless that is a home or above one.
    pub state_folders: Vec<PathBuf>,
    homes: Vec<PathBuf>,
}

impl Developer {
    pub fn of(env: &Snapshot) -> Self {
        let mut developer = Self::at(lineage::origin(env).unwrap_or_else(|| origin_in(env)));
        developer.is_guarded = supervisor::is_inside_guard();
        if developer.home.is_none() {
            developer.home = passwd_home().map(PathBuf::from);
        }

        let mut homes: Vec<_> = developer.home.iter().cloned().collect();
        homes.extend(real_folder(env, env::HOME));
        homes.dedup();
        let resolved: Vec<_> = homes.iter().flat_map(dunce::canonicalize).collect();
        homes.extend(resolved);
        homes.extend(passwd_home().map(PathBuf::from));
        homes.into_iter().for_each(|home| developer.add_home(home));
        developer
    }

    /// All that the variables say, without a look at the machine.
    pub fn at(origin: Snapshot) -> Self {
        let state_folders = STATE_VARIABLES
            .iter()
            .filter_map(|name| real_folder(&origin, name));
        let mut developer = Self {
            home: real_folder(&origin, env::HOME),
            state_folders: state_folders.collect(),
            origin,
            ..Self::default()
        };
        if let Some(home) = developer.home.clone() {
            developer.add_home(home);
        }
        developer
    }

    fn add_home(&mut self, home: PathBuf) {
        if !self.homes.contains(&home) {
            self.state_folders
                .retain(|folder| !home.starts_with(folder));
            self.homes.push(home);
        }
    }

    /// The folder that a variable names, or else its default under the home.
    pub fn folder(&self, variable: &str, default: &str) -> Option<PathBuf> {
        match self.origin.path(variable) {
            Some(chosen) if chosen.is_absolute() => Some(chosen.to_owned()),
            _ => Some(self.home.as_ref()?.join(default)),
        }
    }

    /// The home that `HOME` names, as given and with its links resolved, and the one that `ssh` and `os.userInfo()`
    /// use.
    pub fn homes(&self) -> impl Iterator<Item = &Path> {
        self.homes.iter().map(PathBuf::as_path)
    }
}

fn origin_in(env: &Snapshot) -> Snapshot {
    let mut origin = Snapshot::default();
    for name in [env::HOME, "PNPM_HOME"].into_iter().chain(STATE_VARIABLES) {
        if let Some(path) = env.path(name).filter(|path| !is_throwaway(path)) {
            origin.set(name, path);
        }
    }
    for cache in CACHES.iter() {
        if let Some(path) = cache.setting(env) {
            origin.set(cache.variable, path);
        }
    }
    origin
}

fn real_folder(env: &Snapshot, name: &str) -> Option<PathBuf> {
    let path = env.path(name)?;
    (path.is_absolute() && !is_throwaway(path)).then(|| paths::clean(path))
}

pub fn passwd_home() -> Option<&'static Path> {
    static HOME: OnceLock<Option<PathBuf>> = OnceLock::new();
    let home = HOME.get_or_init(home_of_account).as_deref();
    home.filter(|home| home.is_absolute())
}

#[cfg(unix)]
fn home_of_account() -> Option<PathBuf> {
    let user = nix::unistd::User::from_uid(nix::unistd::geteuid());
    Some(user.ok()??.dir)
}

#[cfg(windows)]
fn home_of_account() -> Option<PathBuf> {
    std::env::home_dir().filter(|home| !is_throwaway(home))
}

/// The folder in which a login session on Linux keeps the sockets of its agents.
#[cfg(target_os = "linux")]
pub fn has_session_folder() -> bool {
    Path::new(&format!("/run/user/{}", nix::unistd::getuid())).is_dir()
}

#[cfg(not(target_os = "linux"))]
pub fn has_session_folder() -> bool {
    false
}
