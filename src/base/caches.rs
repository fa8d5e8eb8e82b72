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
    /// The tool stays in `{home}/.cache` whatever `XDG_CACHE_HOME` says.
    pub ignores_xdg: bool,
    /// Variables that move it on every platform, each with its place below that folder. The first one wins.
    pub moved_by: &'static [(&'static str, &'static str)],
    /// What other versions of the tool read instead of `variable`.
    pub other_variable: Option<&'static str>,
}

const fn cache(name: &'static str, variable: &'static str, default: &'static str) -> Cache {
    Cache {
        name,
        variable,
        default,
        on_windows: None,
        on_macos: None,
        ignores_xdg: false,
        moved_by: &[],
        other_variable: None,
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

    const fn ignoring_xdg(mut self) -> Self {
        self.ignores_xdg = true;
        self
    }

    const fn moved_by(mut self, variables: &'static [(&'static str, &'static str)]) -> Self {
        self.moved_by = variables;
        self
    }

    const fn or_named_by(mut self, variable: &'static str) -> Self {
        self.other_variable = Some(variable);
        self
    }
}

/// The first ten are the same as in the Go and Python packages named stricttest.
pub static CACHES: [Cache; 17] = [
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
    .windows("{local}/node/corepack")
    .moved_by(&[("XDG_CACHE_HOME", "node/corepack")]),
    cache(
        "puppeteerCache",
        "PUPPETEER_CACHE_DIR",
        "{home}/.cache/puppeteer",
    )
    .ignoring_xdg(),
    cache(
        "cypressCache",
        "CYPRESS_CACHE_FOLDER",
        "{home}/.cache/Cypress",
    )
    .windows("{local}/Cypress/Cache")
    .macos("{home}/Library/Caches/Cypress"),
    cache(
        "electronCache",
        "electron_config_cache",
        "{home}/.cache/electron",
    )
    .windows("{local}/electron/Cache")
    .macos("{home}/Library/Caches/electron"),
    cache(
        "nodeGypHeaders",
        "npm_config_devdir",
        "{home}/.cache/node-gyp",
    )
    .windows("{local}/node-gyp/Cache")
    .macos("{home}/Library/Caches/node-gyp"),
    cache(
        "pnpmStore",
        "pnpm_config_store_dir",
        "{home}/.local/share/pnpm/store",
    )
    .windows("{local}/pnpm/store")
    .macos("{home}/Library/pnpm/store")
    .moved_by(&[("PNPM_HOME", "store"), ("XDG_DATA_HOME", "pnpm/store")])
    .or_named_by("npm_config_store_dir"),
];

impl Cache {
    pub fn named(name: &str) -> Option<&'static Self> {
        CACHES.iter().find(|cache| cache.name == name)
    }

    pub fn parse(value: &Value, label: &str) -> Result<&'static Self> {
        let name = value.text(label).ok();
        let found = name.and_then(Self::named);
        let unknown = || Mistake::UnknownCache {
            label: label.to_owned(),
            name: name.map(String::from),
            known: CACHES.iter().map(|cache| cache.name).collect(),
        };
        Ok(found.ok_or_else(unknown)?)
    }

    /// What the variable says in `env`. npm reads its own in either case.
    pub fn setting<'a>(&self, env: &'a Snapshot) -> Option<&'a Path> {
        let in_either_case = |name: &str| {
            env.path(name)
                .or_else(|| env.path(&name.to_ascii_uppercase()))
        };
        let found = in_either_case(self.variable).or_else(|| in_either_case(self.other_variable?));
        found.filter(|path| !is_throwaway(path))
    }
}
