//! A cache that a floor can preserve. The caches themselves are listed in `tools.rs`.

use std::path::Path;
use std::sync::LazyLock;

use super::env::Snapshot;
use super::error::{Mistake, Result};
use super::throwaway::is_throwaway;
use super::tools::TOOLS;
use crate::options::value::Value;

#[derive(Clone, Debug, PartialEq)]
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
    /// The hosts from which the tool downloads into it, separated by spaces. None that also serves other things.
    hosts: &'static str,
    /// The npm packages that run the programs in it, separated by spaces. The others depend on the first.
    pub packages: &'static str,
}

pub(super) const fn cache(
    name: &'static str,
    variable: &'static str,
    default: &'static str,
) -> Cache {
    Cache {
        name,
        variable,
        default,
        on_windows: None,
        on_macos: None,
        ignores_xdg: false,
        moved_by: &[],
        other_variable: None,
        hosts: "",
        packages: "",
    }
}

impl Cache {
    pub(super) const fn windows(mut self, place: &'static str) -> Self {
        self.on_windows = Some(place);
        self
    }

    pub(super) const fn macos(mut self, place: &'static str) -> Self {
        self.on_macos = Some(place);
        self
    }

    pub(super) const fn ignoring_xdg(mut self) -> Self {
        self.ignores_xdg = true;
        self
    }

    pub(super) const fn moved_by(
        mut self,
        variables: &'static [(&'static str, &'static str)],
    ) -> Self {
        self.moved_by = variables;
        self
    }

    pub(super) const fn or_named_by(mut self, variable: &'static str) -> Self {
        self.other_variable = Some(variable);
        self
    }

    pub(super) const fn filled_from(mut self, hosts: &'static str) -> Self {
        self.hosts = hosts;
        self
    }

    pub(super) const fn run_by(mut self, packages: &'static str) -> Self {
        self.packages = packages;
        self
    }
}

pub static CACHES: LazyLock<Vec<Cache>> =
    LazyLock::new(|| TOOLS.iter().flat_map(|tool| tool.caches).cloned().collect());

impl Cache {
    pub fn named(name: &str) -> Option<&'static Self> {
        CACHES.iter().find(|cache| cache.name == name)
    }

    /// The cache that would have spared its tool a download from this host.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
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
