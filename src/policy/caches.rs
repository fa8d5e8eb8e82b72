//! The caches that a floor can preserve, where each tool keeps its own, and what of it is free of secrets.

use std::fs;
use std::path::{Path, PathBuf};

use super::lineage::Grants;
use super::{Layer, mentions_secret};
use crate::context::{Context, Developer};
use crate::env::Snapshot;
use crate::error::{Error, Result};
use crate::home::is_throwaway;
use crate::options::Options;
use crate::paths::{children, file_name};
use crate::value::Value;

#[derive(Debug, PartialEq)]
pub struct Cache {
    pub name: &'static str,
    pub variable: &'static str,
    /// On Linux, with nothing set. `{home}/.cache` follows `XDG_CACHE_HOME`.
    pub default: &'static str,
    /// `{local}` is `%LOCALAPPDATA%`.
    on_windows: Option<&'static str>,
    on_macos: Option<&'static str>,
}

const fn cache(name: &'static str, variable: &'static str, default: &'static str) -> Cache {
    Cache { name, variable, default, on_windows: None, on_macos: None }
}

impl Cache {
    const fn windows(mut self, place: &'static str) -> Self {
        self.on_windows = Some(place);
        self
    }

    const fn macos(mut self, place: &'static str) -> Self {
        self.on_macos = Some(place);
        self
    }
}

/// The first ten are the same as in the Go and Python packages named stricttest.
pub static CACHES: [Cache; 12] = [
    cache("goPath", "GOPATH", "{home}/go"),
    cache("goModCache", "GOMODCACHE", "{gopath}/pkg/mod"),
    cache("goCache", "GOCACHE", "{home}/.cache/go-build")
        .windows("{local}/go-build")
        .macos("{home}/Library/Caches/go-build"),
    cache("pythonUserBase", "PYTHONUSERBASE", "{home}/.local").windows("{roaming}/Python"),
    cache("cargoHome", "CARGO_HOME", "{home}/.cargo"),
    cache("rustupHome", "RUSTUP_HOME", "{home}/.rustup"),
    cache("npmCache", "npm_config_cache", "{home}/.npm").windows("{local}/npm-cache"),
    cache("uvCache", "UV_CACHE_DIR", "{home}/.cache/uv").windows("{local}/uv/cache"),
    cache("pipCache", "PIP_CACHE_DIR", "{home}/.cache/pip")
        .windows("{local}/pip/Cache")
        .macos("{home}/Library/Caches/pip"),
    cache("gradleUserHome", "GRADLE_USER_HOME", "{home}/.gradle"),
    cache("playwrightBrowsers", "PLAYWRIGHT_BROWSERS_PATH", "{home}/.cache/ms-playwright")
        .windows("{local}/ms-playwright")
        .macos("{home}/Library/Caches/ms-playwright"),
    cache("corepackHome", "COREPACK_HOME", "{home}/.cache/node/corepack").windows("{local}/node/corepack"),
];

impl Cache {
    pub fn parse(value: &Value, label: &str) -> Result<&'static Self> {
        let name = value.text(label).ok();
        CACHES.iter().find(|cache| Some(cache.name) == name).ok_or_else(|| {
            let given = name.map(|name| format!(" ({name:?})")).unwrap_or_default();
            let known: Vec<_> = CACHES.iter().map(|cache| cache.name).collect();
            Error::Argument(format!("{label}{given} is not a known cache. The known ones are: {}.", known.join(", ")))
        })
    }

    /// What the variable says in `env`. npm reads its own in either case.
    pub fn setting<'a>(&self, env: &'a Snapshot) -> Option<&'a Path> {
        env.path(self.variable)
            .or_else(|| env.path(&self.variable.to_ascii_uppercase()))
            .filter(|path| !is_throwaway(path))
    }

    /// Where the tool would have looked without a floor.
    pub fn locate(&self, developer: &Developer, env: &Snapshot) -> Result<PathBuf> {
        let chosen = self.setting(env).or_else(|| self.setting(&developer.origin)).map(PathBuf::from);
        if let Some(chosen) = chosen.or_else(|| self.go_setting(developer)) {
            return Ok(chosen);
        }
        let template =
            if cfg!(windows) { self.on_windows } else { self.on_macos.filter(|_| cfg!(target_os = "macos")) };
        let template = template.unwrap_or(self.default);
        let (start, rest) = template
            .strip_prefix("{home}/.cache/")
            .map_or_else(|| template.split_once('/').unwrap_or_default(), |rest| ("{cache}", rest));
        let start = match start {
            "{gopath}" => std::env::split_paths(&CACHES[0].locate(developer, env)?).next(),
            "{cache}" => developer.folder("XDG_CACHE_HOME", ".cache"),
            "{local}" => developer.folder("LOCALAPPDATA", "AppData/Local"),
            "{roaming}" => developer.folder("APPDATA", "AppData/Roaming"),
            _ => developer.home.clone(),
        };
        start.map(|start| start.join(rest).components().collect()).ok_or_else(|| {
            Error::Unsupported(format!(
                "The cache {} cannot be preserved, because this user has no home. Set HOME or {}.",
                self.name, self.variable
            ))
        })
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
        let file = developer.origin.path("GOENV").map(PathBuf::from).or_else(|| Some(folder()?.join("go/env")))?;
        let text = fs::read_to_string(Some(file).filter(|file| file != Path::new("off"))?).ok()?;
        let value = text.lines().rev().find_map(|line| line.strip_prefix(self.variable)?.strip_prefix('='))?;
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
                name => name.starts_with("gradle.properties") || name == "develocity" || name == "enterprise",
            },
            _ => return None,
        };
        let (secret, rest): (Vec<_>, Vec<_>) = children(folder).into_iter().partition(|entry| holds_secret(entry));
        (!secret.is_empty()).then_some(rest)
    }
}

/// The caches of the call and of the project, each once, with the place where its tool keeps it.
pub fn to_preserve(
    context: &Context,
    layer: Layer,
    options: &Options,
    env: &Snapshot,
) -> Result<Vec<(&'static Cache, PathBuf)>> {
    let is_pinned_already =
        |cache: &Cache| layer == Layer::Test && Grants::of(env).was_given(cache.variable, env.get(cache.variable));
    let by_project = |cache: &Cache| {
        layer.is_whole() && context.project.config.preserve.contains(&cache) && !is_pinned_already(cache)
    };
    let wanted = CACHES.iter().filter(|cache| options.preserve.contains(cache) || by_project(cache));
    wanted.map(|cache| Ok((cache, cache.locate(&context.developer, env)?))).collect()
}

fn has_secret_text(file: &Path) -> bool {
    file.is_file() && fs::read(file).map_or(true, |bytes| mentions_secret(&String::from_utf8_lossy(&bytes)))
}
