//! Where each tool keeps its cache, and what of it is free of secrets.

use std::fs;
use std::path::{Path, PathBuf};

use super::Developer;
use super::project::text_or_nothing;
use crate::base::env::Snapshot;
use crate::base::error::{FloorError, Result};
use crate::base::paths::{children, file_name};
use crate::base::secrets::mentions_secret;
use crate::facts::lineage::Grants;
use crate::options::caches::{CACHES, Cache};

impl Cache {
    /// The developer's real cache that holds this path. This reads no disk.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub fn around(path: &Path, developer: &Developer, env: &Snapshot) -> Option<&'static Self> {
        let depth_in = |cache: &Self| {
            let mut place = cache.locate(developer, env).ok()?;
            if cache.name == "pythonUserBase" {
                // That is `~/.local`, which holds the data of every other program too.
                place.push("lib");
            }
            (place.is_absolute() && path.starts_with(&place)).then(|| place.iter().count())
        };
        let holders = CACHES
            .iter()
            .filter_map(|cache| Some((depth_in(cache)?, cache)));
        Some(holders.max_by_key(|(depth, _)| *depth)?.1)
    }

    /// Where the tool would have looked without a floor. This reads no disk.
    pub fn locate(&self, developer: &Developer, env: &Snapshot) -> Result<PathBuf> {
        let current = env.path(self.variable);
        // The guard shows a cache only in the way in which it pinned it.
        let by_guard = current.filter(|path| {
            developer.is_guarded && Grants::of(env).was_given(self.variable, Some(path.as_os_str()))
        });
        let chosen = by_guard.or_else(|| self.setting(env));
        if let Some(chosen) = chosen.or_else(|| developer.origin.path(self.variable)) {
            return Ok(chosen.to_owned());
        }
        let place = self
            .default_place(developer, env)
            .ok_or(FloorError::CacheWithoutHome {
                cache: self.name,
                variable: self.variable,
            })?;
        // This gives it the platform's own slashes.
        Ok(place.components().collect())
    }

    fn default_place(&self, developer: &Developer, env: &Snapshot) -> Option<PathBuf> {
        for (variable, below) in self.moved_by {
            if let Some(folder) = developer.origin.path(variable) {
                return Some(folder.join(below));
            }
        }
        let of_platform = match std::env::consts::OS {
            "windows" => self.on_windows,
            "macos" => self.on_macos,
            _ => None,
        };
        let template = of_platform.unwrap_or(self.default);
        let (start, below) = match template.strip_prefix("{home}/.cache/") {
            Some(below) if !self.ignores_xdg => ("{cache}", below),
            _ => template.split_once('/')?,
        };
        let folder = match start {
            "{gopath}" => {
                let list = Self::named("goPath")?.locate(developer, env).ok()?;
                std::env::split_paths(&list).next()
            }
            "{cache}" => developer.folder("XDG_CACHE_HOME", ".cache"),
            "{local}" => developer.folder("LOCALAPPDATA", "AppData/Local"),
            "{roaming}" => developer.folder("APPDATA", "AppData/Roaming"),
            _ => developer.home.clone(),
        };
        Some(folder?.join(below))
    }

    /// The entries of the folder that hold no secret, or nothing when the whole folder is free of them.
    pub fn without_secrets(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        let holds_secret = match self.name {
            "cargoHome" => is_cargos_secret,
            "gradleUserHome" => is_gradles_secret,
            _ => return None,
        };
        let mut entries = children(folder);
        let count = entries.len();
        entries.retain(|entry| !holds_secret(entry));
        (entries.len() < count).then_some(entries)
    }
}

fn is_cargos_secret(entry: &Path) -> bool {
    let name = file_name(entry);
    name.starts_with("credentials") || (name.starts_with("config") && has_secret_text(entry))
}

fn is_gradles_secret(entry: &Path) -> bool {
    match &*file_name(entry) {
        "develocity" | "enterprise" => true,
        "init.d" => children(entry).iter().any(|script| has_secret_text(script)),
        name if name.starts_with("init.gradle") => has_secret_text(entry),
        name => name.starts_with("gradle.properties"),
    }
}

/// A file that cannot be read may hold one.
pub fn has_secret_text(file: &Path) -> bool {
    let is_clean = |bytes: Vec<u8>| !mentions_secret(&String::from_utf8_lossy(&bytes));
    file.is_file() && !fs::read(file).is_ok_and(is_clean)
}

/// The places of caches that no variable tells. The outermost floor looks for them, and records them for the rest.
pub fn chosen_on_disk(developer: &Developer, env: &Snapshot) -> Vec<(&'static str, PathBuf)> {
    let mut chosen = written_by_go(developer, env);
    if cfg!(target_os = "macos")
        && let Some(base) = framework_user_base(developer, env)
    {
        chosen.push(("PYTHONUSERBASE", base));
    }
    chosen
}

/// What `go env -w` has written. The last line for a variable wins, so that comes first.
fn written_by_go(developer: &Developer, env: &Snapshot) -> Vec<(&'static str, PathBuf)> {
    let settings_folder = match std::env::consts::OS {
        "windows" => developer.folder("APPDATA", "AppData/Roaming"),
        "macos" => developer
            .home
            .as_ref()
            .map(|home| home.join("Library/Application Support")),
        _ => developer.folder("XDG_CONFIG_HOME", ".config"),
    };
    let text = match (env.path("GOENV"), settings_folder) {
        (Some(file), _) if file != Path::new("off") => text_or_nothing(file),
        (None, Some(folder)) => text_or_nothing(&folder.join("go/env")),
        _ => return Vec::new(),
    };
    let mut written = Vec::new();
    for (name, value) in text.lines().rev().filter_map(|line| line.split_once('=')) {
        let cache = CACHES.iter().find(|cache| cache.variable == name);
        if let Some(cache) = cache.filter(|_| name.starts_with("GO") && !value.is_empty()) {
            written.push((cache.variable, PathBuf::from(value)));
        }
    }
    written
}

/// A Python that was built as a framework has a user base for each version, in `~/Library/Python`.
fn framework_user_base(developer: &Developer, env: &Snapshot) -> Option<PathBuf> {
    // `/usr/bin/python3` only starts the one in the developer tools.
    const APPLES: [&str; 2] = [
        "/var/db/xcode_select_link/usr/bin/python3",
        "/Library/Developer/CommandLineTools/usr/bin/python3",
    ];
    let bases = developer.home.as_ref()?.join("Library/Python");
    if !bases.is_dir() {
        return None;
    }
    let mut candidates = std::env::split_paths(env.get("PATH")?).map(|it| it.join("python3"));
    let mut program = candidates.find_map(|program| dunce::canonicalize(program).ok())?;
    if program == Path::new("/usr/bin/python3") {
        program = APPLES.iter().find_map(|it| dunce::canonicalize(it).ok())?;
    }
    let is_version = |folder: &&Path| folder.parent().is_some_and(|it| it.ends_with("Versions"));
    Some(bases.join(program.ancestors().find(is_version)?.file_name()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(folder: &Path, name: &str, text: &str) {
        let file = folder.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    #[test]
    fn an_entry_is_left_out_only_where_it_may_hold_a_secret() {
        let secret = "credentials { password = 'fake' }";
        for (cache, file, text, is_left_out) in [
            ("gradleUserHome", "init.gradle", secret, true),
            ("gradleUserHome", "init.gradle.kts", secret, true),
            ("gradleUserHome", "init.gradle", "mavenCentral()", false),
            ("gradleUserHome", "init.d/a.gradle", secret, true),
            ("gradleUserHome", "init.d/a.gradle", "mavenCentral()", false),
            ("gradleUserHome", "gradle.properties", "", true),
            ("gradleUserHome", "develocity/keys.properties", "", true),
            ("cargoHome", "credentials.toml", "", true),
            ("cargoHome", "config.toml", "token = \"fake\"", true),
            ("cargoHome", "config.toml", "# token\njobs = 2", false),
            ("npmCache", "credentials", secret, false),
        ] {
            let folder = tempfile::tempdir().unwrap();
            write(folder.path(), "caches/jar", "");
            write(folder.path(), file, text);
            let rest = Cache::named(cache).unwrap().without_secrets(folder.path());
            let expected = is_left_out.then(|| vec![folder.path().join("caches")]);
            assert_eq!(rest, expected, "{cache}: {file}");
        }
    }

    #[test]
    fn a_cache_follows_the_folders_that_its_tool_follows() {
        let root = std::path::absolute("/").unwrap();
        let origin = [
            (crate::base::env::HOME, root.join("home")),
            ("XDG_CACHE_HOME", root.join("cache")),
            ("XDG_DATA_HOME", root.join("data")),
        ];
        let developer = Developer::at(origin.into_iter().collect());
        for (name, expected) in [
            ("corepackHome", "cache/node/corepack"),
            ("puppeteerCache", "home/.cache/puppeteer"),
            ("pnpmStore", "data/pnpm/store"),
            ("goModCache", "home/go/pkg/mod"),
        ] {
            let cache = Cache::named(name).unwrap();
            let place = cache.locate(&developer, &Snapshot::default()).unwrap();
            assert_eq!(place, root.join(expected), "{name}");
        }
    }

    #[test]
    fn a_path_belongs_to_the_deepest_cache_around_it() {
        let home = std::path::absolute("/home").unwrap();
        let developer = Developer::at([(crate::base::env::HOME, &home)].into_iter().collect());
        for (path, expected) in [
            ("go/pkg/mod/a", Some("goModCache")),
            ("go/bin/a", Some("goPath")),
            (".local/share/app", None),
        ] {
            let cache = Cache::around(&home.join(path), &developer, &Snapshot::default());
            assert_eq!(cache.map(|cache| cache.name), expected, "{path}");
        }
    }

    #[test]
    fn a_framework_python_has_the_user_base_of_its_version() {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path();
        write(home, "Library/Python/3.12/bin/tool", "");
        let developer = Developer::at([(crate::base::env::HOME, home)].into_iter().collect());
        for (folder, expected) in [
            (
                "Python.framework/Versions/3.12/bin",
                Some("Library/Python/3.12"),
            ),
            ("conda/bin", None),
        ] {
            write(&home.join(folder), "python3", "");
            let env = [("PATH", home.join(folder))].into_iter().collect();
            let base = framework_user_base(&developer, &env);
            assert_eq!(base, expected.map(|place| home.join(place)));
        }
    }
}
