//! The variables that a floor sets.

use std::ffi::OsString;
use std::path::{Component, MAIN_SEPARATOR_STR, Path, PathBuf};

use Group::{GitConfig, Transports};
use Source::{InHome, Text};

use super::git;
use crate::base::env::Snapshot;
use crate::base::throwaway::is_throwaway;
use crate::facts::Facts;
use crate::facts::lineage;
pub use crate::facts::tools::{FloorVariable, Group, Source};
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

const fn set(
    group: Group,
    name: &'static str,
    source: Source,
    reason: &'static str,
) -> FloorVariable {
    FloorVariable {
        name,
        group,
        source,
        need: Need::Always,
        reason,
    }
}

const fn home(name: &'static str, source: Source) -> FloorVariable {
    set(
        Group::Home,
        name,
        source,
        "names the throwaway home, or a place in it",
    )
}

const NO_SETTINGS: &str = "git ignores your settings and the machine's";
const NOT_YOU: &str = "commits are not made in your name";
const ONLY_LOCAL: &str = "git reaches local remotes only";

#[rustfmt::skip]
const EVERYWHERE: &[FloorVariable] = &[
    home("HOME", InHome("")),
    home("USERPROFILE", InHome("")),
    home("XDG_CONFIG_HOME", InHome(".config")),
    home("XDG_CACHE_HOME", InHome(".cache")),
    home("XDG_DATA_HOME", InHome(".local/share")),
    home("XDG_STATE_HOME", InHome(".local/state")),
    home("HISTFILE", InHome(".history")),
    set(GitConfig, "GIT_CONFIG_GLOBAL", InHome(GIT_FILES[0]), NO_SETTINGS),
    set(GitConfig, "GIT_CONFIG_SYSTEM", InHome(GIT_FILES[1]), NO_SETTINGS),
    set(GitConfig, "GIT_ATTR_NOSYSTEM", Text("1"), NO_SETTINGS),
    set(GitConfig, "GIT_TERMINAL_PROMPT", Text("0"), "git never asks you for a password"),
    set(GitConfig, "GIT_CEILING_DIRECTORIES", Source::TemporaryDirectory, "git finds no repository above a fixture"),
    set(GitConfig, "GIT_AUTHOR_NAME", Text(git::IDENTITY_NAME), NOT_YOU),
    set(GitConfig, "GIT_AUTHOR_EMAIL", Text(git::IDENTITY_EMAIL), NOT_YOU),
    set(GitConfig, "GIT_COMMITTER_NAME", Text(git::IDENTITY_NAME), NOT_YOU),
    set(GitConfig, "GIT_COMMITTER_EMAIL", Text(git::IDENTITY_EMAIL), NOT_YOU),
    set(Transports, git::PROTOCOLS, Text("file"), ONLY_LOCAL),
    // A second barrier for code that lifts the first.
    set(Transports, "GIT_SSH_COMMAND", Text(git::REFUSAL), ONLY_LOCAL),
    set(Transports, git::PROXY, Text(git::REFUSAL), ONLY_LOCAL),
    set(Group::Toolchains, "GOWORK", Text("off"), "go ignores your workspace"),
];

const ON_WINDOWS: &[FloorVariable] = &[
    home("APPDATA", InHome("AppData/Roaming")),
    home("LOCALAPPDATA", InHome("AppData/Local")),
    home("HOMEDRIVE", Source::HomeDrive),
    home("HOMEPATH", Source::HomeWithoutDrive),
];

const ON_MACOS: &[FloorVariable] = &[
    // CoreFoundation asks for this, then the account, and only then `HOME`.
    home("CFFIXED_USER_HOME", InHome("")),
    // `GIT_CONFIG_SYSTEM` does not replace the file of Apple's own that its git reads first, and that turns the keychain on.
    set(GitConfig, "GIT_CONFIG_NOSYSTEM", Text("1"), NO_SETTINGS),
];

const OF_PLATFORM: &[FloorVariable] = if cfg!(windows) {
    ON_WINDOWS
} else if cfg!(target_os = "macos") {
    ON_MACOS
} else {
    &[]
};

pub fn all() -> impl Iterator<Item = &'static FloorVariable> {
    let overrides = TOOLS.iter().flat_map(|tool| tool.overrides);
    EVERYWHERE.iter().chain(OF_PLATFORM).chain(overrides)
}

/// Whether only the `env` option can give the variable another value.
pub fn is_set_by_floor(folded_name: &str) -> bool {
    let is_named = |setting: &FloorVariable| setting.name == folded_name;
    EVERYWHERE.iter().any(is_named)
        || OF_PLATFORM.iter().any(is_named)
        || git::is_in_sequence(folded_name)
        || [lineage::VARIABLE, PROCESS_HOME].contains(&folded_name)
}

impl FloorVariable {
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
