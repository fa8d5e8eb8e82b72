//! Where the developer's own things are, also after a floor has moved the variables that said so.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::base::caches::CACHES;
use crate::base::env::{self, Snapshot};
use crate::base::lineage;
use crate::base::paths;
use crate::base::throwaway::is_throwaway;

/// Settings and data go here instead of a dot-folder.
const STATE_VARIABLES: [&str; 6] = [
    "XDG_CONFIG_HOME",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "APPDATA",
    "LOCALAPPDATA",
];

#[derive(Default)]
pub struct Developer {
    /// The variables that locate the home and the caches, as they were before any floor.
    pub origin: Snapshot,
    pub home: Option<PathBuf>,
    /// Every spelling of the home: as given, and with its links resolved.
    homes: Vec<PathBuf>,
    state_folders: Vec<PathBuf>,
}

impl Developer {
    pub fn of(env: &Snapshot) -> Self {
        let real = |env: &Snapshot, name: &str| {
            env.path(name)
                .filter(|path| !is_throwaway(path))
                .map(PathBuf::from)
        };
        let origin = lineage::origin(env).unwrap_or_else(|| {
            let places = [env::HOME, "GOENV"]
                .into_iter()
                .chain(STATE_VARIABLES)
                .map(|name| (name, real(env, name)));
            let caches = CACHES
                .iter()
                .map(|cache| (cache.variable, cache.setting(env).map(PathBuf::from)));
            places
                .chain(caches)
                .filter_map(|(name, path)| Some((name, path?)))
                .collect()
        });
        let absolute = |env, name| {
            real(env, name)
                .filter(|path| path.is_absolute())
                .map(|path| paths::clean(&path))
        };
        let home = absolute(&origin, env::HOME).or_else(|| passwd_home().map(PathBuf::from));
        let mut homes: Vec<_> = home
            .iter()
            .cloned()
            .chain(absolute(env, env::HOME))
            .collect();
        homes.dedup();
        homes.extend(
            homes
                .clone()
                .iter()
                .filter_map(|home| dunce::canonicalize(home).ok()),
        );
        homes.dedup();
        let mut state_folders: Vec<_> = STATE_VARIABLES
            .iter()
            .filter_map(|name| absolute(&origin, name))
            .collect();
        state_folders.retain(|folder| !homes.iter().any(|home| home.starts_with(folder)));
        Self {
            origin,
            home,
            homes,
            state_folders,
        }
    }

    /// The folder that a variable names, or else its default under the home.
    pub fn folder(&self, variable: &str, default: &str) -> Option<PathBuf> {
        let chosen = self.origin.path(variable).filter(|path| path.is_absolute());
        chosen
            .map(PathBuf::from)
            .or_else(|| Some(self.home.as_ref()?.join(default)))
    }

    /// The home that `HOME` names, and the one that `ssh` and `os.userInfo()` use.
    pub fn homes(&self) -> impl Iterator<Item = &Path> {
        let passwd = std::iter::once_with(|| -> Option<&Path> { passwd_home() }).flatten();
        self.homes
            .iter()
            .map(PathBuf::as_path)
            .chain(passwd.filter(|home| !self.homes.iter().any(|known| known == home)))
    }

    #[cfg(target_os = "linux")]
    pub fn is_at_or_above_home(&self, folder: &Path) -> bool {
        self.homes().any(|home| home.starts_with(folder))
    }

    /// The paths in a value that lie in the developer's state, each with the home or state folder that holds it.
    /// The value may be a path, a list of them, a URL or a command line.
    pub fn state_paths_in<'a>(
        &'a self,
        value: &'a str,
    ) -> impl Iterator<Item = (PathBuf, &'a Path)> {
        let is_state_name = |name: &str| {
            name.starts_with('.')
                || (cfg!(windows) && name.eq_ignore_ascii_case("AppData"))
                || (cfg!(target_os = "macos") && name == "Library")
        };
        // Most values are no candidates, and the passwd lookup behind `homes` is slow.
        let homes = value
            .split(['/', '\\'])
            .skip(1)
            .any(is_state_name)
            .then(|| self.homes())
            .into_iter()
            .flatten();
        let in_homes = homes.flat_map(move |home| {
            let hidden = move |path: &PathBuf| {
                let first = path
                    .strip_prefix(home)
                    .ok()
                    .and_then(|rest| rest.iter().next());
                first.is_some_and(|name| is_state_name(&name.to_string_lossy()))
            };
            paths_from(home, value)
                .filter(hidden)
                .map(move |path| (path, home))
        });
        let in_folders = self.state_folders.iter().flat_map(|folder| {
            paths_from(folder, value)
                .filter(move |path| path.starts_with(folder))
                .map(move |path| (path, folder.as_path()))
        });
        in_homes.chain(in_folders)
    }
}

/// Each stretch of `value` that starts with `folder`, up to the end of its entry in a list.
fn paths_from(folder: &Path, value: &str) -> impl Iterator<Item = PathBuf> {
    // Windows takes either slash and either case. The length stays the same, so positions carry over.
    let spelling = |text: &str| {
        if cfg!(windows) {
            text.replace('/', "\\").to_ascii_lowercase()
        } else {
            text.to_owned()
        }
    };
    let (folder_text, mut found) = (folder.to_string_lossy(), Vec::new());
    if value.len() >= folder_text.len() {
        for (start, matched) in spelling(value).match_indices(&spelling(&folder_text)) {
            let continues_a_name = value[..start]
                .ends_with(|letter: char| letter.is_alphanumeric() || ".~".contains(letter));
            let rest = value[start + matched.len()..]
                .split([':', ';', ',', '\n'])
                .next()
                .unwrap_or_default();
            if !continues_a_name
                && (rest.is_empty() || rest.starts_with(['/', '\\']) || matched == "/")
            {
                found.push(paths::clean(
                    &folder.join(rest.trim_start_matches(['/', '\\'])),
                ));
            }
        }
    }
    found.into_iter()
}

pub fn passwd_home() -> Option<&'static Path> {
    static HOME: OnceLock<Option<PathBuf>> = OnceLock::new();
    #[cfg(unix)]
    let look_up = || {
        Some(
            nix::unistd::User::from_uid(nix::unistd::geteuid())
                .ok()??
                .dir,
        )
    };
    #[cfg(windows)]
    let look_up = || std::env::home_dir().filter(|home| !is_throwaway(home));
    HOME.get_or_init(look_up)
        .as_deref()
        .filter(|home| home.is_absolute())
}
