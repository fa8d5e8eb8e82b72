//! Where each tool keeps its cache, and what of it is free of secrets.

use std::path::{Path, PathBuf};

use super::Developer;
use super::text_files::has_secret_text;
use crate::base::env::Snapshot;
use crate::base::error::{FloorError, Result};
use crate::base::paths::{children, file_name};
use crate::facts::lineage::Grants;
use crate::options::caches::{CACHES, Cache};

impl Cache {
    /// The developer's real cache that holds this path. This reads no disk.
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
        let Some(place) = self.default_place(developer, env) else {
            let (cache, variable) = (self.name, self.variable);
            return Err(FloorError::CacheWithoutHome { cache, variable }.into());
        };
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
            Some(below) => ("{cache}", below),
            None => template.split_once('/')?,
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

#[cfg(test)]
mod tests {
    use std::fs;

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
}
