//! The variables that a floor sets.

use std::ffi::OsString;
use std::path::{Component, MAIN_SEPARATOR_STR, Path, PathBuf};

use super::git;
use crate::base::lineage;

/// Names the home of the process floor.
pub const PROCESS_HOME: &str = "STRICTTEST_HOME";

/// Parents come before their children.
pub const XDG_FOLDERS: [&str; 5] = [
    ".config",
    ".cache",
    ".local",
    ".local/share",
    ".local/state",
];
/// What tools expect below `Places::tools`, parents first.
pub const TOOL_FOLDERS: [&str; 0] = [];
pub const GIT_FILES: [&str; 2] = [".gitconfig", ".gitconfig-system"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    Home,
    GitConfig,
    Transports,
    Toolchains,
}

#[derive(Clone, Copy)]
pub enum Source {
    Text(&'static str),
    InHome(&'static str),
    HomeDrive,
    HomeWithoutDrive,
    TemporaryDirectory,
}

pub struct Setting {
    pub name: &'static str,
    pub group: Group,
    pub source: Source,
    pub reason: &'static str,
}

const fn home(name: &'static str, source: Source) -> Setting {
    Setting {
        name,
        group: Group::Home,
        source,
        reason: "names the throwaway home, or a place in it",
    }
}

const fn git_config(name: &'static str, source: Source, reason: &'static str) -> Setting {
    Setting {
        name,
        group: Group::GitConfig,
        source,
        reason,
    }
}

const fn identity(name: &'static str, value: &'static str) -> Setting {
    git_config(
        name,
        Source::Text(value),
        "commits are not made in your name",
    )
}

const fn transport(name: &'static str, value: &'static str) -> Setting {
    Setting {
        name,
        group: Group::Transports,
        source: Source::Text(value),
        reason: "git reaches local remotes only",
    }
}

const EVERYWHERE: &[Setting] = &[
    home("HOME", Source::InHome("")),
    home("USERPROFILE", Source::InHome("")),
    home("XDG_CONFIG_HOME", Source::InHome(".config")),
    home("XDG_CACHE_HOME", Source::InHome(".cache")),
    home("XDG_DATA_HOME", Source::InHome(".local/share")),
    home("XDG_STATE_HOME", Source::InHome(".local/state")),
    home("HISTFILE", Source::InHome(".history")),
    git_config(
        "GIT_CONFIG_GLOBAL",
        Source::InHome(GIT_FILES[0]),
        "git ignores your settings",
    ),
    git_config(
        "GIT_CONFIG_SYSTEM",
        Source::InHome(GIT_FILES[1]),
        "git ignores the machine's settings",
    ),
    git_config(
        "GIT_ATTR_NOSYSTEM",
        Source::Text("1"),
        "git ignores the machine's settings",
    ),
    git_config(
        "GIT_TERMINAL_PROMPT",
        Source::Text("0"),
        "git never asks you for a password",
    ),
    git_config(
        "GIT_CEILING_DIRECTORIES",
        Source::TemporaryDirectory,
        "git finds no repository above a fixture",
    ),
    identity("GIT_AUTHOR_NAME", git::IDENTITY_NAME),
    identity("GIT_AUTHOR_EMAIL", git::IDENTITY_EMAIL),
    identity("GIT_COMMITTER_NAME", git::IDENTITY_NAME),
    identity("GIT_COMMITTER_EMAIL", git::IDENTITY_EMAIL),
    transport("GIT_ALLOW_PROTOCOL", "file"),
    // A second barrier for code that lifts the first. Where the file is missing, git fails just the same.
    transport("GIT_SSH_COMMAND", "/bin/false"),
    transport("GIT_PROXY_COMMAND", "/bin/false"),
    Setting {
        name: "GOWORK",
        group: Group::Toolchains,
        source: Source::Text("off"),
        reason: "go ignores your workspace",
    },
];

/// The folders are the XDG ones, so that they exist.
const ON_WINDOWS: &[Setting] = &[
    home("APPDATA", Source::InHome(".config")),
    home("LOCALAPPDATA", Source::InHome(".local/share")),
    home("HOMEDRIVE", Source::HomeDrive),
    home("HOMEPATH", Source::HomeWithoutDrive),
];

pub fn all() -> impl Iterator<Item = &'static Setting> {
    EVERYWHERE
        .iter()
        .chain(if cfg!(windows) { ON_WINDOWS } else { &[] })
}

pub fn is_set_by_floor(folded_name: &str) -> bool {
    all().any(|setting| setting.name == folded_name)
        || git::is_in_sequence(folded_name)
        || [lineage::VARIABLE, PROCESS_HOME].contains(&folded_name)
}

impl Source {
    pub fn value(self, home: &Path, temporary_directory: &Path) -> OsString {
        let is_drive = |component: &Component| matches!(component, Component::Prefix(_));
        match self {
            Self::Text(text) => text.into(),
            Self::InHome("") => home.into(),
            Self::InHome(place) => home.join(place.replace('/', MAIN_SEPARATOR_STR)).into(),
            Self::HomeDrive => home
                .components()
                .take_while(is_drive)
                .collect::<PathBuf>()
                .into(),
            Self::HomeWithoutDrive => home
                .components()
                .skip_while(is_drive)
                .collect::<PathBuf>()
                .into(),
            Self::TemporaryDirectory => temporary_directory.into(),
        }
    }
}
