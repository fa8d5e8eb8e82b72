//! The caches that a floor can preserve.

use std::path::Path;

use super::env::Snapshot;
use super::error::{Mistake, Result};
use super::throwaway::is_throwaway;
use super::value::Value;

#[derive(Debug, PartialEq)]
pub struct Cache {
    pub name: &'static str,
    pub variable: &'static str,
    /// On Linux, with nothing set. `{home}/.cache` follows `XDG_CACHE_HOME`.
    pub default: &'static str,
    /// `{local}` is `%LOCALAPPDATA%`.
    pub on_windows: Option<&'static str>,
    pub on_macos: Option<&'static str>,
}

const fn cache(name: &'static str, variable: &'static str, default: &'static str) -> Cache {
    Cache {
        name,
        variable,
        default,
        on_windows: None,
        on_macos: None,
    }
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
    cache(
        "playwrightBrowsers",
        "PLAYWRIGHT_BROWSERS_PATH",
        "{home}/.cache/ms-playwright",
    )
    .windows("{local}/ms-playwright")
    .macos("{home}/Library/Caches/ms-playwright"),
    cache(
        "corepackHome",
        "COREPACK_HOME",
        "{home}/.cache/node/corepack",
    )
    .windows("{local}/node/corepack"),
];

impl Cache {
    pub fn parse(value: &Value, label: &str) -> Result<&'static Self> {
        let name = value.text(label).ok();
        let found = CACHES.iter().find(|cache| Some(cache.name) == name);
        let unknown = || Mistake::UnknownCache {
            label: label.to_owned(),
            name: name.map(String::from),
            known: CACHES.iter().map(|cache| cache.name).collect(),
        };
        Ok(found.ok_or_else(unknown)?)
    }

    /// What the variable says in `env`. npm reads its own in either case.
    pub fn setting<'a>(&self, env: &'a Snapshot) -> Option<&'a Path> {
        env.path(self.variable)
            .or_else(|| env.path(&self.variable.to_ascii_uppercase()))
            .filter(|path| !is_throwaway(path))
    }
}
