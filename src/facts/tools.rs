//! What stricttest knows about other tools, as plain data: one record for each. Their caches, which the
//! option `preserve` names, are in `options/caches.rs`.
// Only the guard asks about probes and temporary caches.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use Need::{Always, Exported, Mise, Pnpm, SessionFolder, TurboInWorktree, Unix};
use Source::{InHome, InTools, Text};

pub struct Tool {
    #[allow(dead_code, reason = "it tells the reader whose record this is")]
    name: &'static str,
    /// Variables that point it at the developer's settings or accounts. A floor removes them. Names are separated by
    /// spaces, and a trailing `*` matches any ending.
    pub redirectors: &'static str,
    /// Variables that name the folder it is installed in. A floor leaves them.
    pub roots: &'static str,
    /// Harmless values for variables without which it would fall back to the developer's own things.
    pub overrides: &'static [FloorVariable],
    /// Its caches in the temporary directory. `{uid}` is the user's id, and `{uid36}` the same in base 36.
    pub temporary_caches: &'static str,
    /// What it writes in a project and can write again, as endings of paths.
    pub outputs: &'static str,
    /// Each with the first words of the programs that make it, as the report names them.
    pub probes: &'static [(&'static [&'static str], Probe)],
}

/// A variable that a floor sets.
pub struct FloorVariable {
    pub name: &'static str,
    pub group: Group,
    pub source: Source,
    pub need: Need,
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

/// When a floor sets a variable.
#[derive(Clone, Copy)]
pub enum Need {
    Always,
    Unix,
    /// The variable has a value.
    Exported,
    Pnpm,
    Mise,
    SessionFolder,
    /// The project uses turbo, in a linked worktree of git.
    TurboInWorktree,
}

/// Something that a program tries, and carries on without. The guard refuses it and does not report it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Probe {
    /// Writing `index.lock` in a repository's store.
    IndexLock,
    /// Reading `.git/HEAD` in a folder above the project.
    RepositoryAbove,
    /// Listing a folder above the project.
    ListsAbove { including_home: bool },
    /// Making a folder of this name in `/run/user/UID`, or one right inside it.
    SessionFolder(&'static str),
    /// Writing this file, outside the project.
    Write(&'static str),
    /// Looking up one of these domains, or a name below one.
    Lookup(&'static [&'static str]),
    /// Connecting to this `HOST:PORT` of another machine.
    Remote(&'static str),
    /// Connecting to a socket whose path ends like this.
    Socket(&'static str),
}

/// Endings of paths, such as `.next` and `.yarn/unplugged`.
pub fn outputs() -> impl Iterator<Item = &'static str> {
    TOOLS
        .iter()
        .flat_map(|tool| tool.outputs.split_whitespace())
}

/// The names of the folders in which tools keep what they have compiled for this user.
pub fn temporary_caches(user: u32) -> impl Iterator<Item = String> {
    let names = TOOLS
        .iter()
        .flat_map(|tool| tool.temporary_caches.split_whitespace());
    names.map(move |name| {
        name.replace("{uid}", &user.to_string())
            .replace("{uid36}", &in_base_36(user))
    })
}

/// The harmless probes of a program, given as the report names it: `git status --short`.
pub fn probes_of(program: &str) -> impl Iterator<Item = Probe> {
    let is_program = move |name: &&str| {
        let rest = program.strip_prefix(name);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    let all = TOOLS.iter().flat_map(|tool| tool.probes);
    all.filter(move |(programs, _)| programs.iter().any(is_program))
        .map(|(_, probe)| *probe)
}

fn in_base_36(number: u32) -> String {
    let mut text = match number / 36 {
        0 => String::new(),
        higher => in_base_36(higher),
    };
    text.extend(char::from_digit(number % 36, 36));
    text
}

const NONE: Tool = Tool {
    name: "",
    redirectors: "",
    roots: "",
    overrides: &[],
    temporary_caches: "",
    outputs: "",
    probes: &[],
};

const fn set(
    name: &'static str,
    source: Source,
    need: Need,
    reason: &'static str,
) -> FloorVariable {
    FloorVariable {
        name,
        group: Group::Overrides,
        source,
        need,
        reason,
    }
}

/// A developer's opt-out is saved in the home, which a floor hides.
const fn no_telemetry(name: &'static str, value: &'static str) -> FloorVariable {
    let reason = "a new home would turn the tool's telemetry back on";
    set(name, Text(value), Always, reason)
}

/// A program that does nothing. Windows has none, and there the tools that read the variable know this word.
const NO_BROWSER: &str = if cfg!(windows) { "none" } else { "true" };
const PNPM_STORE: Source = InTools(".local/share/pnpm/store");
const LISTS_ABOVE: Probe = Probe::ListsAbove {
    including_home: true,
};
#[rustfmt::skip]
const CHROMIUM: &[&str] = &["chromium", "chromium-browser", "chrome", "headless_shell", "chrome-headless-shell", "msedge"];

#[rustfmt::skip]
pub static TOOLS: &[Tool] = &[
    // Languages and package managers.
    Tool {
        name: "Go",
        redirectors: "GOENV",
        roots: "GOROOT",
        ..NONE
    },
    Tool {
        name: "Python",
        roots: "PYENV_ROOT PYTHONHOME VIRTUAL_ENV CONDA_PREFIX",
        outputs: "__pycache__ .pytest_cache",
        ..NONE
    },
    Tool {
        name: "Rust",
        redirectors: "CARGO_HOME",
        roots: "RUSTUP_HOME",
        ..NONE
    },
    Tool {
        name: "npm",
        redirectors: "npm_config_*",
        overrides: &[
            set("npm_config_prefix", InTools(".local"), Always, "npm would install globally into your Node"),
            set("npm_config_update_notifier", Text("false"), Always, "npm would look for an update in each new home"),
        ],
        outputs: "node_modules",
        ..NONE
    },
    Tool { name: "uv", redirectors: "UV_CONFIG_FILE", ..NONE },
    Tool { name: "pip", redirectors: "PIP_CONFIG_FILE", ..NONE },
    Tool {
        name: "Java",
        redirectors: "GRADLE_USER_HOME",
        roots: "JAVA_HOME",
        overrides: &[set("GRADLE_USER_HOME", InHome(".gradle"), Always, "Java finds your home without HOME")],
        ..NONE
    },
    Tool {
        name: "Playwright",
        temporary_caches: "playwright-transform-cache-{uid}",
        outputs: "test-results playwright-report blob-report playwright/.auth",
        ..NONE
    },
    Tool {
        name: "pnpm",
        redirectors: "pnpm_config_* PNPM_CONFIG_*",
        roots: "PNPM_HOME",
        overrides: &[
            set("PNPM_HOME", InTools(".local/share/pnpm"), Exported, "pnpm would write to your store and your global packages"),
            set("pnpm_config_store_dir", PNPM_STORE, Pnpm, "pnpm would use a store on the project's disk"),
            set("pnpm_config_verify_deps_before_run", Text("false"), Pnpm, "pnpm run would start an install without your settings"),
            // npm warns about this name, so only a project that uses pnpm gets it.
            set("npm_config_store_dir", PNPM_STORE, Pnpm, "pnpm up to 10 would use a store on the project's disk"),
        ],
        ..NONE
    },
    Tool { name: "Yarn", redirectors: "YARN_RC_FILENAME", outputs: ".yarn/install-state.gz .yarn/unplugged", ..NONE },
    Tool {
        name: "Node",
        temporary_caches: "node-compile-cache v8-compile-cache-{uid}",
        // Bundlers and watchers list the folders above a file. A test could be listing the home, so that is reported.
        probes: &[(&["node"], Probe::ListsAbove { including_home: false })],
        ..NONE
    },
    Tool {
        name: "Bun",
        roots: "BUN_INSTALL",
        overrides: &[set("BUN_INSTALL", InTools(".bun"), Exported, "Bun would write to your cache and your global packages")],
        probes: &[(&["bun"], LISTS_ABOVE)],
        ..NONE
    },
    Tool { name: "Deno", roots: "DENO_INSTALL", probes: &[(&["deno"], LISTS_ABOVE)], ..NONE },
    Tool { name: "Ruby", roots: "RBENV_ROOT GEM_HOME", ..NONE },
    Tool { name: ".NET", roots: "DOTNET_ROOT", ..NONE },

    // Version managers. `facts/toolchains.rs` finds what their shims need.
    Tool { name: "Volta", roots: "VOLTA_HOME", ..NONE },
    Tool { name: "asdf", roots: "ASDF_DATA_DIR", ..NONE },
    Tool { name: "nodenv", roots: "NODENV_ROOT", ..NONE },
    Tool {
        name: "mise",
        redirectors: "MISE_CACHE_DIR MISE_STATE_DIR",
        roots: "MISE_DATA_DIR",
        overrides: &[
            set("MISE_CACHE_DIR", InTools(".cache/mise"), Mise, "mise's shims write there at each start"),
            set("MISE_STATE_DIR", InTools(".local/state/mise"), Mise, "mise's shims write there at each start"),
        ],
        ..NONE
    },

    // Test runners, linters and build tools.
    Tool { name: "many tools", outputs: "coverage .cache", ..NONE },
    Tool { name: "jest", temporary_caches: "jest_{uid36}", ..NONE },
    Tool { name: "vitest", outputs: ".vite .vitest .vitest-attachments .vitest-reports", ..NONE },
    Tool { name: "tap", outputs: ".tap", ..NONE },
    Tool { name: "nyc", outputs: ".nyc_output", ..NONE },
    Tool { name: "Stryker", outputs: ".stryker-tmp", ..NONE },
    Tool { name: "ESLint", outputs: ".eslintcache", ..NONE },
    Tool { name: "CSpell", outputs: ".cspellcache", ..NONE },
    Tool { name: "tsx", temporary_caches: "tsx-{uid}", ..NONE },
    Tool { name: "tshy", outputs: ".tshy", ..NONE },
    Tool { name: "SWC", outputs: ".swc", ..NONE },
    Tool { name: "esbuild", probes: &[(&["esbuild"], LISTS_ABOVE)], ..NONE },
    Tool { name: "Parcel", outputs: ".parcel-cache", ..NONE },
    Tool { name: "Nx", outputs: ".nx", ..NONE },
    Tool { name: "Wireit", outputs: ".wireit", ..NONE },
    Tool {
        name: "turbo",
        overrides: &[
            no_telemetry("TURBO_TELEMETRY_DISABLED", "1"),
            set("TURBO_CACHE_DIR", Text(".turbo/cache"), TurboInWorktree, "turbo would write to the main checkout's cache"),
        ],
        outputs: ".turbo",
        probes: &[(&["turbo"], LISTS_ABOVE)],
        ..NONE
    },
    Tool { name: "Next.js", overrides: &[no_telemetry("NEXT_TELEMETRY_DISABLED", "1")], outputs: ".next", ..NONE },
    Tool { name: "Nuxt", overrides: &[no_telemetry("NUXT_TELEMETRY_DISABLED", "1")], outputs: ".nuxt .output", ..NONE },
    Tool { name: "Vercel", overrides: &[no_telemetry("VERCEL_TELEMETRY_DISABLED", "1")], outputs: ".vercel/output", ..NONE },
    Tool { name: "SvelteKit", outputs: ".svelte-kit", ..NONE },
    Tool { name: "React Router", outputs: ".react-router", ..NONE },
    Tool { name: "Astro", overrides: &[no_telemetry("ASTRO_TELEMETRY_DISABLED", "1")], ..NONE },
    Tool { name: "Gatsby", overrides: &[no_telemetry("GATSBY_TELEMETRY_DISABLED", "1")], ..NONE },
    Tool { name: "Storybook", overrides: &[no_telemetry("STORYBOOK_DISABLE_TELEMETRY", "1")], ..NONE },
    Tool { name: "Expo", overrides: &[no_telemetry("EXPO_NO_TELEMETRY", "1")], ..NONE },
    Tool { name: "Prisma", overrides: &[no_telemetry("CHECKPOINT_DISABLE", "1")], ..NONE },
    Tool { name: "Angular", overrides: &[no_telemetry("NG_CLI_ANALYTICS", "false")], ..NONE },
    Tool { name: "Wrangler", overrides: &[no_telemetry("WRANGLER_SEND_METRICS", "false")], ..NONE },

    // Clients of services.
    Tool { name: "curl and wget", redirectors: "CURL_HOME WGETRC NETRC", ..NONE },
    Tool { name: "Docker", redirectors: "DOCKER_CONFIG DOCKER_CERT_PATH DOCKER_CONTEXT", ..NONE },
    Tool { name: "Kubernetes", redirectors: "KUBECONFIG KUBERNETES_SERVICE_HOST", ..NONE },
    Tool { name: "GitHub CLI", redirectors: "GH_CONFIG_DIR", ..NONE },
    Tool { name: "Vault", redirectors: "VAULT_ADDR", ..NONE },
    Tool { name: "Terraform", redirectors: "TF_WORKSPACE", ..NONE },
    Tool { name: "Azure", redirectors: "AZURE_CONFIG_DIR AZURE_FEDERATED_TOKEN_FILE", ..NONE },
    Tool {
        name: "AWS",
        redirectors: "AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE AWS_PROFILE \
                      AWS_DEFAULT_PROFILE AWS_CONTAINER_*",
        overrides: &[
            set("AWS_EC2_METADATA_DISABLED", Text("true"), Always, "without keys, AWS's tools would take the machine's role"),
        ],
        ..NONE
    },
    Tool {
        name: "Google Cloud",
        redirectors: "CLOUDSDK_*",
        overrides: &[
            set("METADATA_SERVER_DETECTION", Text("none"), Always, "without keys, Google's libraries would take the machine's account"),
        ],
        ..NONE
    },
    Tool {
        name: "PostgreSQL",
        redirectors: "PGSERVICEFILE PGPASSFILE",
        overrides: &[
            set("PGPASSFILE", InHome(".pgpass"), Unix, "PostgreSQL's client up to 14 finds your home without HOME"),
            set("PGSERVICEFILE", InHome(".pg_service.conf"), Unix, "PostgreSQL's client up to 14 finds your home without HOME"),
        ],
        ..NONE
    },

    // The desktop and the login session. Git's variables are in `variables/settings.rs`, since only `env` can change them.
    Tool {
        name: "git",
        probes: &[
            // These refresh the index where they can.
            (&["git status", "git diff", "git describe"], Probe::IndexLock),
            // Above a project without a repository, git may meet one of dotfiles.
            (&["git"], Probe::RepositoryAbove),
        ],
        ..NONE
    },
    Tool {
        name: "browsers",
        overrides: &[set("BROWSER", Text(NO_BROWSER), Always, "code would open your browser")],
        probes: &[
            // Chromium looks for updates and accounts. A page's request to one of these is left out too.
            (CHROMIUM, Probe::Lookup(&["google.com", "googleapis.com", "gstatic.com", "gvt1.com", "gvt2.com", "googleusercontent.com"])),
            // It tests for a route to the internet.
            (CHROMIUM, Probe::Remote("[2001:4860:4860::8888]:443")),
            (CHROMIUM, Probe::Socket("dbus/system_bus_socket")),
            // As root, Debian's build tries to make this folder at each start.
            (CHROMIUM, Probe::Write("/usr/lib/chromium/extensions")),
            // In its own sandbox it is process 1, so it takes the machine's first process for itself.
            (CHROMIUM, Probe::Write("/proc/1/oom_score_adj")),
        ],
        ..NONE
    },
    Tool {
        name: "GnuPG",
        redirectors: "GNUPGHOME GPG_AGENT_INFO",
        // This is the default folder, but gpg chooses another socket only if the path is spelled differently.
        overrides: &[set("GNUPGHOME", InHome("./.gnupg"), SessionFolder, "gpg would use your agent, and so your keys")],
        // Where it cannot have its sockets there, it puts them in its own home.
        probes: &[(
            &["gpg", "gpg2", "gpgsm", "gpgconf", "gpg-agent", "gpg-connect-agent", "dirmngr", "keyboxd", "scdaemon"],
            Probe::SessionFolder("gnupg"),
        )],
        ..NONE
    },
    Tool {
        name: "tmux",
        redirectors: "TMUX TMUX_TMPDIR",
        overrides: &[set("TMUX_TMPDIR", InTools(""), Unix, "tmux would use your server")],
        ..NONE
    },
    Tool {
        name: "Kerberos",
        redirectors: "KRB5CCNAME",
        overrides: &[set("KRB5CCNAME", InTools(".krb5cc"), Unix, "Kerberos would find your tickets by your user id")],
        ..NONE
    },
    Tool {
        name: "the login session",
        redirectors: "XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS SSH_AGENT_PID GNOME_KEYRING_CONTROL WAYLAND_DISPLAY",
        overrides: &[
            set("DBUS_SESSION_BUS_ADDRESS", Text("disabled:"), Unix, "D-Bus would find your session's bus, and so your keyring"),
            set("XDG_RUNTIME_DIR", InTools(""), SessionFolder, "tools would find your session's sockets by your user id"),
        ],
        ..NONE
    },
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_temporary_cache_is_named_as_its_tool_names_it() {
        // Jest writes `uid.toString(36)`.
        let names: Vec<_> = temporary_caches(1000).collect();
        for expected in ["jest_rs", "tsx-1000", "node-compile-cache"] {
            assert!(names.iter().any(|name| name == expected), "{names:?}");
        }
    }

    #[test]
    fn a_probe_belongs_to_whole_words_of_a_command() {
        let locks_index = |program| probes_of(program).any(|probe| probe == Probe::IndexLock);
        assert!(locks_index("git status --short"));
        assert!(!locks_index("git difftool"));
        assert!(!locks_index("git reset --hard"));
    }
}
