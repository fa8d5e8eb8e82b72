//! The variables that a floor sets.

use std::ffi::OsString;
use std::path::{Component, MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::LazyLock;

use super::git;
use crate::base::env::Snapshot;
use crate::base::throwaway::is_throwaway;
use crate::facts::Facts;
use crate::facts::lineage;
pub use crate::facts::tools::Source;
use crate::facts::tools::{Need, TOOLS};

/// Names the home of the process floor.
pub const PROCESS_HOME: &str = "STRICTTEST_HOME";

/// The folders of a test's home that tools take for granted. Parents come before their children.
pub const XDG_FOLDERS: [&str; if cfg!(windows) { 8 } else { 5 }] = [
    ".config",
    ".cache",
    ".local",
    ".local/share",
    ".local/state",
    // Without these, Windows refuses to say where a program's data goes.
    #[cfg(windows)]
    "AppData",
    #[cfg(windows)]
    "AppData/Local",
    #[cfg(windows)]
    "AppData/Roaming",
];
/// What tools expect below `Places::tools`. Its parent is among `XDG_FOLDERS`. Without it, `npm ls -g` fails.
pub const TOOL_FOLDERS: [&str; 1] = [".local/lib"];
pub const GIT_FILES: [&str; 2] = [".gitconfig", ".gitconfig-system"];
/// For the guard's own settings of git. On macOS the system's file is turned off.
pub const GUARDS_GIT_FILE: &str = GIT_FILES[if cfg!(target_os = "macos") { 0 } else { 1 }];

/// The throwaway folders that a plan points variables at.
#[derive(Default)]
pub struct Places {
    pub home: PathBuf,
    /// Holds `TOOL_FOLDERS`. It is the home, unless that has to start empty.
    pub tools: PathBuf,
    pub temporary_directory: PathBuf,
}

impl Places {
    pub fn at(home: &Path, temporary_directory: &Path) -> Self {
        Self {
            home: home.to_owned(),
            tools: home.to_owned(),
            temporary_directory: temporary_directory.to_owned(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    Home,
    GitConfig,
    Transports,
    Toolchains,
    /// The overrides in the table of tools. Unlike the others, these give way to `keep`.
    Overrides,
}

pub struct Setting {
    pub name: &'static str,
    pub group: Group,
    pub source: Source,
    pub need: Need,
    pub reason: &'static str,
}

const fn home(name: &'static str, source: Source) -> Setting {
    Setting {
        name,
        group: Group::Home,
        source,
        need: Need::Always,
        reason: "names the throwaway home, or a place in it",
    }
}

const fn git_config(name: &'static str, source: Source, reason: &'static str) -> Setting {
    Setting {
        name,
        group: Group::GitConfig,
        source,
        need: Need::Always,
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
        need: Need::Always,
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
    transport(git::PROTOCOLS, "file"),
    // A second barrier for code that lifts the first.
    transport("GIT_SSH_COMMAND", git::REFUSAL),
    transport(git::PROXY, git::REFUSAL),
    Setting {
        name: "GOWORK",
        group: Group::Toolchains,
        source: Source::Text("off"),
        need: Need::Always,
        reason: "go ignores your workspace",
    },
];

const ON_WINDOWS: &[Setting] = &[
    home("APPDATA", Source::InHome("AppData/Roaming")),
    home("LOCALAPPDATA", Source::InHome("AppData/Local")),
    home("HOMEDRIVE", Source::HomeDrive),
    home("HOMEPATH", Source::HomeWithoutDrive),
];

const ON_MACOS: &[Setting] = &[
    // CoreFoundation asks for this, then the account, and only then `HOME`.
    home("CFFIXED_USER_HOME", Source::InHome("")),
    // `GIT_CONFIG_SYSTEM` does not replace the file of Apple's own that its git reads first.
    git_config(
        "GIT_CONFIG_NOSYSTEM",
        Source::Text("1"),
        "Apple's git does not use your keychain",
    ),
];

const OF_PLATFORM: &[Setting] = if cfg!(windows) {
    ON_WINDOWS
} else if cfg!(target_os = "macos") {
    ON_MACOS
} else {
    &[]
};

static OVERRIDES: LazyLock<Vec<Setting>> = LazyLock::new(|| {
    let overrides = TOOLS.iter().flat_map(|tool| tool.overrides);
    let settings = overrides.map(|it| Setting {
        name: it.name,
        group: Group::Overrides,
        source: it.source,
        need: it.need,
        reason: it.reason,
    });
    settings.collect()
});

pub fn all() -> impl Iterator<Item = &'static Setting> {
    EVERYWHERE.iter().chain(OF_PLATFORM).chain(&*OVERRIDES)
}

/// Whether only the `env` option can give the variable another value.
pub fn is_set_by_floor(folded_name: &str) -> bool {
    let is_named = |setting: &Setting| setting.name == folded_name;
    EVERYWHERE.iter().any(is_named)
        || OF_PLATFORM.iter().any(is_named)
        || git::is_in_sequence(folded_name)
        || [lineage::VARIABLE, PROCESS_HOME].contains(&folded_name)
}

impl Setting {
    /// Whether the floor would be weaker if a fixed text were changed to another.
    pub fn protects(&self) -> bool {
        matches!(self.group, Group::Transports | Group::Overrides)
    }

    pub fn is_needed(&self, facts: &Facts, env: &Snapshot) -> bool {
        let is_needed_here = match self.need {
            Need::Always => true,
            Need::Unix => cfg!(unix),
            Need::Exported => env.get(self.name).is_some(),
            Need::Pnpm => facts.uses_pnpm,
            Need::TurboInWorktree => facts.uses_turbo_in_worktree,
            Need::Mise => facts.toolchains.uses_mise,
            Need::SessionFolder => facts.has_session_folder,
        };
        // An outer floor may have seen a need that cannot be seen from inside it.
        is_needed_here || env.path(self.name).is_some_and(is_throwaway)
    }
}

impl Source {
    pub(super) fn follows_home(self) -> bool {
        matches!(
            self,
            Self::InHome(_) | Self::HomeDrive | Self::HomeWithoutDrive
        )
    }

    pub fn value(self, places: &Places) -> OsString {
        let is_drive = |component: &Component| matches!(component, Component::Prefix(_));
        let parts = places.home.components();
        match self {
            Self::Text(text) => text.into(),
            Self::InHome(place) => below(&places.home, place),
            Self::InTools(place) => below(&places.tools, place),
            Self::HomeDrive => PathBuf::from_iter(parts.take_while(is_drive)).into(),
            Self::HomeWithoutDrive => PathBuf::from_iter(parts.skip_while(is_drive)).into(),
            Self::TemporaryDirectory => places.temporary_directory.clone().into(),
        }
    }
}

fn below(folder: &Path, place: &str) -> OsString {
    let mut path = OsString::with_capacity(folder.as_os_str().len() + 1 + place.len());
    path.push(folder);
    for name in place.split_terminator('/') {
        path.push(MAIN_SEPARATOR_STR);
        path.push(name);
    }
    path
}
