//! Where each tool keeps its cache, and what of it is free of secrets.

use std::fs;
use std::path::{Path, PathBuf};

use super::Developer;
use crate::base::caches::{CACHES, Cache};
use crate::base::env::Snapshot;
use crate::base::error::{Mistake, Result};
use crate::base::paths::{children, file_name};
use crate::base::secrets::mentions_secret;

impl Cache {
    /// Where the tool would have looked without a floor.
    pub fn locate(&self, developer: &Developer, env: &Snapshot) -> Result<PathBuf> {
        let chosen = self
            .setting(env)
            .or_else(|| self.setting(&developer.origin))
            .map(PathBuf::from);
        if let Some(chosen) = chosen.or_else(|| self.go_setting(developer)) {
            return Ok(chosen);
        }
        let template = if cfg!(windows) {
            self.on_windows
        } else {
            self.on_macos.filter(|_| cfg!(target_os = "macos"))
        };
        let template = template.unwrap_or(self.default);
        let (start, rest) = template.strip_prefix("{home}/.cache/").map_or_else(
            || template.split_once('/').unwrap_or_default(),
            |rest| ("{cache}", rest),
        );
        let start = match start {
            "{gopath}" => std::env::split_paths(&CACHES[0].locate(developer, env)?).next(),
            "{cache}" => developer.folder("XDG_CACHE_HOME", ".cache"),
            "{local}" => developer.folder("LOCALAPPDATA", "AppData/Local"),
            "{roaming}" => developer.folder("APPDATA", "AppData/Roaming"),
            _ => developer.home.clone(),
        };
        let start = start.ok_or(Mistake::CacheWithoutHome {
            cache: self.name,
            variable: self.variable,
        })?;
        Ok(start.join(rest).components().collect())
    }

    /// What `go env -w` has written.
    fn go_setting(&self, developer: &Developer) -> Option<PathBuf> {
        if !self.variable.starts_with("GO") {
            return None;
        }
        let folder = || match std::env::consts::OS {
            "windows" => developer.folder("APPDATA", "AppData/Roaming"),
            "macos" => Some(developer.home.as_ref()?.join("Library/Application Support")),
            _ => developer.folder("XDG_CONFIG_HOME", ".config"),
        };
        let file = developer
            .origin
            .path("GOENV")
            .map(PathBuf::from)
            .or_else(|| Some(folder()?.join("go/env")))?;
        let text = fs::read_to_string(Some(file).filter(|file| file != Path::new("off"))?).ok()?;
        let value = text
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix(self.variable)?.strip_prefix('='))?;
        (!value.is_empty()).then(|| value.into())
    }

    /// The entries of the folder that hold no secret, or nothing when the whole folder is free of them.
    pub fn without_secrets(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        let holds_secret: fn(&Path) -> bool = match self.name {
            "cargoHome" => |entry| match &*file_name(entry) {
                name if name.starts_with("config") => has_secret_text(entry),
                name => name.starts_with("credentials"),
            },
            "gradleUserHome" => |entry| match &*file_name(entry) {
                "init.d" => children(entry).iter().any(|script| has_secret_text(script)),
                name if name.starts_with("init.gradle") => has_secret_text(entry),
                name => {
                    name.starts_with("gradle.properties")
                        || name == "develocity"
                        || name == "enterprise"
                }
            },
            _ => return None,
        };
        let (secret, rest): (Vec<_>, Vec<_>) = children(folder)
            .into_iter()
            .partition(|entry| holds_secret(entry));
        (!secret.is_empty()).then_some(rest)
    }
}

fn has_secret_text(file: &Path) -> bool {
    file.is_file()
        && fs::read(file).map_or(true, |bytes| {
            mentions_secret(&String::from_utf8_lossy(&bytes))
        })
}
