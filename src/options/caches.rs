//! The caches that the option `preserve` can name.

use std::path::Path;

use super::value::Value;
use crate::base::env::{HOME, Snapshot};
use crate::base::error::{Mistake, Result};
use crate::base::throwaway::is_throwaway;

#[derive(Clone, Debug, PartialEq)]
pub struct Cache {
    pub name: &'static str,
    pub variable: &'static str,
    /// On Linux, with nothing set. `{home}/.cache` follows `XDG_CACHE_HOME`.
    pub default: &'static str,
    /// `{local}` is `%LOCALAPPDATA%`.
    pub on_windows: Option<&'static str>,
    pub on_macos: Option<&'static str>,
    /// Variables that move it on every platform, each with its place below that folder. The first one wins.
    /// `HOME` is here for a tool that ignores `XDG_CACHE_HOME`.
    pub moved_by: &'static [(&'static str, &'static str)],
    /// What other versions of the tool read instead of `variable`.
    pub other_variable: Option<&'static str>,
    /// The hosts from which the tool downloads into it, separated by spaces. None that also serves other things.
    hosts: &'static str,
    /// The npm packages that run the programs in it, separated by spaces. The others depend on the first.
    pub packages: &'static str,
}

const fn cache(name: &'static str, variable: &'static str, default: &'static str) -> Cache {
    Cache {
        name,
        variable,
        default,
        on_windows: None,
        on_macos: None,
        moved_by: &[],
        other_variable: None,
        hosts: "",
        packages: "",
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

    const fn moved_by(mut self, variables: &'static [(&'static str, &'static str)]) -> Self {
        self.moved_by = variables;
        self
    }

    const fn or_named_by(mut self, variable: &'static str) -> Self {
        self.other_variable = Some(variable);
        self
    }

    const fn filled_from(mut self, hosts: &'static str) -> Self {
        self.hosts = hosts;
        self
    }

    const fn run_by(mut self, packages: &'static str) -> Self {
        self.packages = packages;
        self
    }
}

/// In the order of `KNOWN_VARS`, whose first ten are the same as in the Go and Python packages named stricttest.
#[rustfmt::skip]
pub static CACHES: &[Cache] = &[
    cache("goPath", "GOPATH", "{home}/go"),
    cache("goModCache", "GOMODCACHE", "{gopath}/pkg/mod").filled_from("proxy.golang.org sum.golang.org"),
    cache("goCache", "GOCACHE", "{home}/.cache/go-build")
        .windows("{local}/go-build")
        .macos("{home}/Library/Caches/go-build"),
    cache("pythonUserBase", "PYTHONUSERBASE", "{home}/.local").windows("{roaming}/Python"),
    cache("cargoHome", "CARGO_HOME", "{home}/.cargo").filled_from("index.crates.io static.crates.io"),
    cache("rustupHome", "RUSTUP_HOME", "{home}/.rustup").filled_from("static.rust-lang.org"),
    cache("npmCache", "npm_config_cache", "{home}/.npm")
        .windows("{local}/npm-cache")
        .filled_from("registry.npmjs.org"),
    cache("uvCache", "UV_CACHE_DIR", "{home}/.cache/uv").windows("{local}/uv/cache"),
    cache("pipCache", "PIP_CACHE_DIR", "{home}/.cache/pip")
        .windows("{local}/pip/Cache")
        .macos("{home}/Library/Caches/pip"),
    cache("gradleUserHome", "GRADLE_USER_HOME", "{home}/.gradle")
        .filled_from("services.gradle.org plugins.gradle.org"),
    cache("playwrightBrowsers", "PLAYWRIGHT_BROWSERS_PATH", "{home}/.cache/ms-playwright")
        .windows("{local}/ms-playwright")
        .macos("{home}/Library/Caches/ms-playwright")
        .filled_from("cdn.playwright.dev playwright.download.prss.microsoft.com")
        .run_by("playwright-core playwright @playwright/test playwright-chromium playwright-firefox \
                 playwright-webkit"),
    cache("corepackHome", "COREPACK_HOME", "{home}/.cache/node/corepack")
        .windows("{local}/node/corepack")
        .moved_by(&[("XDG_CACHE_HOME", "node/corepack")])
        .filled_from("repo.yarnpkg.com"),
    cache("puppeteerCache", "PUPPETEER_CACHE_DIR", "{home}/.cache/puppeteer")
        .moved_by(&[(HOME, ".cache/puppeteer")])
        .run_by("puppeteer"),
    cache("cypressCache", "CYPRESS_CACHE_FOLDER", "{home}/.cache/Cypress")
        .windows("{local}/Cypress/Cache")
        .macos("{home}/Library/Caches/Cypress")
        .filled_from("download.cypress.io cdn.cypress.io")
        .run_by("cypress"),
    cache("electronCache", "electron_config_cache", "{home}/.cache/electron")
        .windows("{local}/electron/Cache")
        .macos("{home}/Library/Caches/electron")
        .run_by("electron"),
    cache("nodeGypHeaders", "npm_config_devdir", "{home}/.cache/node-gyp")
        .windows("{local}/node-gyp/Cache")
        .macos("{home}/Library/Caches/node-gyp")
        .filled_from("nodejs.org unofficial-builds.nodejs.org"),
    cache("pnpmStore", "pnpm_config_store_dir", "{home}/.local/share/pnpm/store")
        .windows("{local}/pnpm/store")
        .macos("{home}/Library/pnpm/store")
        .moved_by(&[("PNPM_HOME", "store"), ("XDG_DATA_HOME", "pnpm/store")])
        .or_named_by("npm_config_store_dir"),
    cache("mongodbBinaries", "MONGOMS_DOWNLOAD_DIR", "{home}/.cache/mongodb-binaries")
        .moved_by(&[(HOME, ".cache/mongodb-binaries")])
        .filled_from("fastdl.mongodb.org")
        .run_by("mongodb-memory-server-core mongodb-memory-server mongodb-memory-server-global"),
];

impl Cache {
    pub fn named(name: &str) -> Option<&'static Self> {
        CACHES.iter().find(|cache| cache.name == name)
    }

    /// The cache that would have spared its tool a download from this host.
    pub fn of_host(host: &str) -> Option<&'static Self> {
        let lists_host = |cache: &&Self| cache.hosts.split_whitespace().any(|it| it == host);
        CACHES.iter().find(lists_host)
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

    pub fn variables(&self) -> impl Iterator<Item = &'static str> {
        [self.variable].into_iter().chain(self.other_variable)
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
