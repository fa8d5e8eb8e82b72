//! The one table of what is private, and why.

use std::path::{Path, PathBuf};

use crate::base::env::Snapshot;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlaceKind {
    /// A home, or the folder that holds them all.
    Home,
    /// A folder that many programs share, by the variable that moves it. Its paths are relative to each home.
    Shared {
        variable: &'static str,
    },
    /// Relative to each home. Some tools find theirs whatever `HOME` says, so no floor hides it.
    InHome {
        is_hidden_by_floors: bool,
    },
    /// A place of the machine that holds credentials.
    Machine,
    Drives,
    /// Machine-wide settings. Tools expect to open them, so they read as empty.
    Settings,
}

#[derive(Debug)]
pub struct Private {
    pub kind: PlaceKind,
    pub paths: &'static [&'static str],
    /// What it holds.
    pub reason: &'static str,
}

const FOLLOWS_HOME: PlaceKind = PlaceKind::InHome {
    is_hidden_by_floors: true,
};
const IGNORES_HOME: PlaceKind = PlaceKind::InHome {
    is_hidden_by_floors: false,
};

const fn shared(variable: &'static str) -> PlaceKind {
    PlaceKind::Shared { variable }
}

const fn row(kind: PlaceKind, reason: &'static str, paths: &'static [&'static str]) -> Private {
    Private {
        kind,
        paths,
        reason,
    }
}

/// The homes that the machine reports belong to this row too.
const HOMES: Private = row(PlaceKind::Home, "a home", &["/root", "/home", "/Users"]);

pub const PASSWORD_HASHES: [&str; 5] = [
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/security/opasswd",
];

/// The home around these is private already, so they are listed only to keep the report from offering them.
const SHELL_PROFILES: [&str; 12] = [
    ".profile",
    ".bashrc",
    ".bash_profile",
    ".bash_login",
    ".bash_logout",
    ".zshrc",
    ".zshenv",
    ".zprofile",
    ".zlogin",
    ".cshrc",
    ".config/fish",
    ".config/nushell",
];

pub static TABLE: &[Private] = &[
    HOMES,
    row(shared("XDG_CONFIG_HOME"), "your settings", &[".config"]),
    row(shared("XDG_DATA_HOME"), "your data", &[".local/share"]),
    row(shared("XDG_STATE_HOME"), "your history", &[".local/state"]),
    row(shared("XDG_CACHE_HOME"), "your caches", &[".cache"]),
    row(shared("XDG_RUNTIME_DIR"), "your login session", &[]),
    row(
        IGNORES_HOME,
        "ssh keys, which ssh finds without HOME",
        &[".ssh"],
    ),
    row(
        IGNORES_HOME,
        "the system keyring, which answers without HOME",
        &[
            ".local/share/keyrings",
            ".local/share/kwalletd",
            "Library/Keychains",
            "AppData/Local/Microsoft/Credentials",
            "AppData/Roaming/Microsoft/Credentials",
        ],
    ),
    row(
        IGNORES_HOME,
        "GitHub logins; without them gh asks the system keyring",
        &[".config/gh", "AppData/Roaming/GitHub CLI"],
    ),
    row(
        IGNORES_HOME,
        "Maven passwords, which Java finds without HOME",
        &[".m2/settings.xml"],
    ),
    row(
        FOLLOWS_HOME,
        "git passwords",
        &[".git-credentials", ".config/git/credentials"],
    ),
    row(FOLLOWS_HOME, "passwords", &[".netrc", "_netrc"]),
    row(
        FOLLOWS_HOME,
        "npm settings and tokens",
        &[
            ".npmrc",
            ".yarnrc.yml",
            ".config/pnpm/rc",
            "Library/Preferences/pnpm/rc",
            "AppData/Local/pnpm/config/rc",
        ],
    ),
    row(FOLLOWS_HOME, "PyPI tokens", &[".pypirc"]),
    row(
        FOLLOWS_HOME,
        "crates.io tokens",
        &[".cargo/credentials.toml"],
    ),
    row(FOLLOWS_HOME, "AWS credentials", &[".aws"]),
    row(
        FOLLOWS_HOME,
        "Google Cloud credentials",
        &[".config/gcloud", "AppData/Roaming/gcloud"],
    ),
    row(FOLLOWS_HOME, "registry logins", &[".docker/config.json"]),
    row(FOLLOWS_HOME, "cluster credentials", &[".kube"]),
    row(
        FOLLOWS_HOME,
        "signing keys",
        &[".gnupg", "AppData/Roaming/gnupg"],
    ),
    row(
        FOLLOWS_HOME,
        "database passwords",
        &[".pgpass", "AppData/Roaming/postgresql/pgpass.conf"],
    ),
    row(
        FOLLOWS_HOME,
        "your git identity and helpers",
        &[".gitconfig"],
    ),
    row(
        FOLLOWS_HOME,
        "your shell history",
        &[
            ".bash_history",
            ".zsh_history",
            "AppData/Roaming/Microsoft/Windows/PowerShell/PSReadLine",
        ],
    ),
    row(
        PlaceKind::Machine,
        "the agents and keyrings of login sessions",
        &["/run/user"],
    ),
    row(
        PlaceKind::Machine,
        "the secrets of a container or a service",
        &["/run/secrets", "/run/credentials"],
    ),
    row(
        PlaceKind::Machine,
        "the secrets of a codespace",
        &["/workspaces/.codespaces"],
    ),
    row(
        PlaceKind::Drives,
        "mounted drives",
        &["/mnt", "/media", "/run/media", "/Volumes"],
    ),
    row(PlaceKind::Machine, "password hashes", &PASSWORD_HASHES),
    row(
        PlaceKind::Machine,
        "the machine's keys",
        &[
            "/etc/ssh/ssh_host_dsa_key",
            "/etc/ssh/ssh_host_ecdsa_key",
            "/etc/ssh/ssh_host_ed25519_key",
            "/etc/ssh/ssh_host_rsa_key",
            "/etc/ssl/private",
            "/etc/pki/tls/private",
            "/etc/letsencrypt",
            "/etc/krb5.keytab",
            "/etc/wireguard",
        ],
    ),
    row(
        PlaceKind::Machine,
        "the machine's credentials",
        &[
            "/etc/sudoers",
            "/etc/sudoers.d",
            "/etc/credstore",
            "/etc/NetworkManager/system-connections",
            "/etc/apt/auth.conf",
            "/etc/apt/auth.conf.d",
            "/etc/mysql/debian.cnf",
            "/etc/kubernetes",
            "/etc/rancher",
        ],
    ),
    row(
        PlaceKind::Settings,
        "machine-wide settings, where a token may have been saved",
        &[
            "/etc/npmrc",
            "/usr/etc/npmrc",
            "/usr/local/etc/npmrc",
            "/etc/gitconfig",
            "/usr/local/etc/gitconfig",
            "/etc/pip.conf",
            "/etc/environment",
        ],
    ),
];

/// Where each row would be on a machine. `variables` are the developer's, of which the first that has a name counts.
pub fn places(homes: &[PathBuf], variables: &[&Snapshot]) -> Vec<(PathBuf, &'static Private)> {
    let mut places: Vec<_> = homes.iter().map(|home| (home.clone(), &HOMES)).collect();
    // The shared folders that a variable has moved: their usual place in a home, and their new one.
    let mut moved: Vec<(&str, &Path)> = Vec::new();
    for row in TABLE {
        if let PlaceKind::Shared { variable } = row.kind
            && let Some(folder) = variables.iter().find_map(|env| env.path(variable))
        {
            places.push((folder.to_owned(), row));
            if !homes
                .iter()
                .any(|home| row.paths.iter().any(|it| home.join(it) == folder))
            {
                moved.extend(row.paths.iter().map(|usual| (*usual, folder)));
            }
        }
        for path in row.paths.iter().map(Path::new) {
            // Each look slows the guard's start, and these are of other platforms.
            if cfg!(target_os = "linux")
                && (path.starts_with("AppData") || path.starts_with("Library"))
            {
                continue;
            }
            if matches!(
                row.kind,
                PlaceKind::Home | PlaceKind::Machine | PlaceKind::Drives | PlaceKind::Settings
            ) {
                places.push((path.to_owned(), row));
                continue;
            }
            places.extend(homes.iter().map(|home| (home.join(path), row)));
            for (usual, folder) in &moved {
                if let Ok(rest) = path.strip_prefix(usual)
                    && rest != Path::new("")
                {
                    places.push((folder.join(rest), row));
                }
            }
        }
    }
    places
}

/// The places that hold a credential or a shell profile, whether or not they exist, each with what it holds.
pub fn credentials(homes: &[PathBuf]) -> Vec<(PathBuf, &'static str)> {
    let rows = places(homes, &[])
        .into_iter()
        .filter(|(_, row)| row.holds_credentials());
    let profiles = homes.iter().flat_map(|home| {
        SHELL_PROFILES.map(|name| (home.join(name), "your shell's start-up file"))
    });
    rows.map(|(path, row)| (path, row.reason))
        .chain(profiles)
        .collect()
}

impl Private {
    pub fn holds_credentials(&self) -> bool {
        matches!(
            self.kind,
            PlaceKind::InHome { .. } | PlaceKind::Machine | PlaceKind::Settings
        )
    }
}

/// Whether this is someone's home by its place alone.
pub fn is_home(folder: &Path) -> bool {
    folder
        .parent()
        .is_some_and(|it| it == Path::new("/home") || it == Path::new("/Users"))
}
