//! The variables that a floor sets.

use std::ffi::OsString;
use std::path::{Component, MAIN_SEPARATOR_STR, Path, PathBuf};

use Group::{GitConfig, Transports};
use Source::{InHome, InTools, Text};

use super::git;
use crate::base::env::Snapshot;
use crate::base::throwaway::is_throwaway;
use crate::facts::Facts;
use crate::facts::lineage;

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

pub struct FloorVariable {
    pub name: &'static str,
    pub group: Group,
    pub source: Source,
    need: Need,
    pub reason: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    Home,
    GitConfig,
    Transports,
    Toolchains,
    /// Those of the tools. Unlike the others, these give way to `keep`.
    Overrides,
}

/// Where the value of a variable that a floor sets comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Text(&'static str),
    InHome(&'static str),
    /// In the folder for what tools install. That is the home, unless the home has to stay empty.
    InTools(&'static str),
    HomeDrive,
    HomeWithoutDrive,
    TemporaryDirectory,
}

/// Whether a floor sets a variable. The flag says that it has a value already.
type Need = fn(&Facts, bool) -> bool;
const ALWAYS: Need = |_, _| true;
const UNIX: Need = |_, _| cfg!(unix);
const EXPORTED: Need = |_, has_value| has_value;
const PNPM: Need = |facts, _| facts.uses_pnpm;
const MISE: Need = |facts, _| facts.toolchains.uses_mise;
const SESSION_FOLDER: Need = |facts, _| facts.has_session_folder;
const TURBO_IN_WORKTREE: Need = |facts, _| facts.uses_turbo_in_worktree;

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
        need: ALWAYS,
        reason,
    }
}

const fn home(name: &'static str, source: Source) -> FloorVariable {
    let reason = "names the throwaway home, or a place in it";
    set(Group::Home, name, source, reason)
}

const fn for_tool(
    name: &'static str,
    source: Source,
    need: Need,
    reason: &'static str,
) -> FloorVariable {
    FloorVariable {
        need,
        ..set(Group::Overrides, name, source, reason)
    }
}

/// A developer's opt-out is saved in the home, which a floor hides.
const fn no_telemetry(name: &'static str, value: &'static str) -> FloorVariable {
    let reason = "a new home would turn the tool's telemetry back on";
    for_tool(name, Text(value), ALWAYS, reason)
}

/// A program that does nothing. Windows has none, and there the tools that read the variable know this word.
const NO_BROWSER: &str = if cfg!(windows) { "none" } else { "true" };
const PNPM_STORE: Source = InTools(".local/share/pnpm/store");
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

    // The overrides come last. Without these harmless values, a tool would fall back to the developer's own things.
    for_tool("npm_config_prefix", InTools(".local"), ALWAYS, "npm would install globally into your Node"),
    for_tool("npm_config_update_notifier", Text("false"), ALWAYS, "npm would look for an update in each new home"),
    for_tool("GRADLE_USER_HOME", InHome(".gradle"), ALWAYS, "Java finds your home without HOME"),
    for_tool("PNPM_HOME", InTools(".local/share/pnpm"), EXPORTED, "pnpm would write to your store and your global packages"),
    for_tool("pnpm_config_store_dir", PNPM_STORE, PNPM, "pnpm would use a store on the project's disk"),
    for_tool("pnpm_config_verify_deps_before_run", Text("false"), PNPM, "pnpm run would start an install without your settings"),
    // npm warns about this name, so only a project that uses pnpm gets it.
    for_tool("npm_config_store_dir", PNPM_STORE, PNPM, "pnpm up to 10 would use a store on the project's disk"),
    for_tool("BUN_INSTALL", InTools(".bun"), EXPORTED, "Bun would write to your cache and your global packages"),
    for_tool("MISE_CACHE_DIR", InTools(".cache/mise"), MISE, "mise's shims write there at each start"),
    for_tool("MISE_STATE_DIR", InTools(".local/state/mise"), MISE, "mise's shims write there at each start"),
    for_tool("TURBO_CACHE_DIR", Text(".turbo/cache"), TURBO_IN_WORKTREE, "turbo would write to the main checkout's cache"),
    for_tool("AWS_EC2_METADATA_DISABLED", Text("true"), ALWAYS, "without keys, AWS's tools would take the machine's role"),
    for_tool("METADATA_SERVER_DETECTION", Text("none"), ALWAYS, "without keys, Google's libraries would take the machine's account"),
    for_tool("PGPASSFILE", InHome(".pgpass"), UNIX, "PostgreSQL's client up to 14 finds your home without HOME"),
    for_tool("PGSERVICEFILE", InHome(".pg_service.conf"), UNIX, "PostgreSQL's client up to 14 finds your home without HOME"),
    for_tool("BROWSER", Text(NO_BROWSER), ALWAYS, "code would open your browser"),
    // This is the default folder, but gpg chooses another socket only if the path is spelled differently.
    for_tool("GNUPGHOME", InHome("./.gnupg"), SESSION_FOLDER, "gpg would use your agent, and so your keys"),
    for_tool("TMUX_TMPDIR", InTools(""), UNIX, "tmux would use your server"),
    for_tool("KRB5CCNAME", InTools(".krb5cc"), UNIX, "Kerberos would find your tickets by your user id"),
    for_tool("DBUS_SESSION_BUS_ADDRESS", Text("disabled:"), UNIX, "D-Bus would find your session's bus, and so your keyring"),
    for_tool("XDG_RUNTIME_DIR", InTools(""), SESSION_FOLDER, "tools would find your session's sockets by your user id"),
    no_telemetry("TURBO_TELEMETRY_DISABLED", "1"),
    no_telemetry("NEXT_TELEMETRY_DISABLED", "1"),
    no_telemetry("NUXT_TELEMETRY_DISABLED", "1"),
    no_telemetry("VERCEL_TELEMETRY_DISABLED", "1"),
    no_telemetry("ASTRO_TELEMETRY_DISABLED", "1"),
    no_telemetry("GATSBY_TELEMETRY_DISABLED", "1"),
    no_telemetry("STORYBOOK_DISABLE_TELEMETRY", "1"),
    no_telemetry("EXPO_NO_TELEMETRY", "1"),
    no_telemetry("CHECKPOINT_DISABLE", "1"),
    no_telemetry("NG_CLI_ANALYTICS", "false"),
    no_telemetry("WRANGLER_SEND_METRICS", "false"),
];

const OF_PLATFORM: &[FloorVariable] = if cfg!(windows) {
    &[
        home("APPDATA", InHome("AppData/Roaming")),
        home("LOCALAPPDATA", InHome("AppData/Local")),
        home("HOMEDRIVE", Source::HomeDrive),
        home("HOMEPATH", Source::HomeWithoutDrive),
    ]
} else if cfg!(target_os = "macos") {
    &[
        // CoreFoundation asks for this, then the account, and only then `HOME`.
        home("CFFIXED_USER_HOME", InHome("")),
        // `GIT_CONFIG_SYSTEM` does not replace the file of Apple's own that its git reads first, and that turns the keychain on.
        set(GitConfig, "GIT_CONFIG_NOSYSTEM", Text("1"), NO_SETTINGS),
    ]
} else {
    &[]
};

pub fn all() -> impl Iterator<Item = &'static FloorVariable> {
    EVERYWHERE.iter().chain(OF_PLATFORM)
}

/// Whether only the `env` option can give the variable another value.
pub fn is_set_by_floor(folded_name: &str) -> bool {
    let fixed = EVERYWHERE
        .iter()
        .take_while(|it| it.group != Group::Overrides);
    fixed.chain(OF_PLATFORM).any(|it| it.name == folded_name)
        || git::is_in_sequence(folded_name)
        || [lineage::VARIABLE, PROCESS_HOME].contains(&folded_name)
}

impl FloorVariable {
    /// Whether the floor would be weaker if a fixed text were changed to another.
    pub fn protects(&self) -> bool {
        matches!(self.group, Group::Transports | Group::Overrides)
    }

    pub fn is_needed(&self, facts: &Facts, env: &Snapshot) -> bool {
        let value = env.get(self.name).map(Path::new);
        // An outer floor may have seen a need that cannot be seen from inside it.
        (self.need)(facts, value.is_some()) || value.is_some_and(is_throwaway)
    }
}

impl Source {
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
