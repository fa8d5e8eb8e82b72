//! The variables that it is not enough to remove, because their tool would then find the developer's own by another
//! way. A floor gives each a harmless value, unless the options let the inherited one in.

use super::settings::{Group, Need, Setting, Source};

const fn stand_in(name: &'static str, source: Source, need: Need, reason: &'static str) -> Setting {
    Setting {
        name,
        group: Group::StandIns,
        source,
        need,
        reason,
    }
}

/// A program that does nothing. Windows has none, and there the tools that read the variable know this word.
const NO_BROWSER: &str = if cfg!(windows) { "none" } else { "true" };
const PNPM_STORE: Source = Source::InTools(".local/share/pnpm/store");

pub const STAND_INS: &[Setting] = &[
    stand_in(
        "npm_config_prefix",
        Source::InTools(".local"),
        Need::Always,
        "npm would install globally into your Node",
    ),
    stand_in(
        "npm_config_update_notifier",
        Source::Text("false"),
        Need::Always,
        "npm would look for an update in each new home",
    ),
    stand_in(
        "PNPM_HOME",
        Source::InTools(".local/share/pnpm"),
        Need::Exported,
        "pnpm would write to your store and your global packages",
    ),
    stand_in(
        "pnpm_config_store_dir",
        PNPM_STORE,
        Need::Pnpm,
        "pnpm would use a store on the project's disk",
    ),
    // Npm warns about this name, so only a project that uses pnpm gets it.
    stand_in(
        "npm_config_store_dir",
        PNPM_STORE,
        Need::Pnpm,
        "pnpm up to 10 would use a store on the project's disk",
    ),
    stand_in(
        "BUN_INSTALL",
        Source::InTools(".bun"),
        Need::Exported,
        "Bun would write to your cache and your global packages",
    ),
    stand_in(
        "MISE_CACHE_DIR",
        Source::InTools(".cache/mise"),
        Need::Mise,
        "mise's shims write there at each start",
    ),
    stand_in(
        "MISE_STATE_DIR",
        Source::InTools(".local/state/mise"),
        Need::Mise,
        "mise's shims write there at each start",
    ),
    stand_in(
        "BROWSER",
        Source::Text(NO_BROWSER),
        Need::Always,
        "code would open your browser",
    ),
    stand_in(
        "GRADLE_USER_HOME",
        Source::InHome(".gradle"),
        Need::Always,
        "Java finds your home without HOME",
    ),
    stand_in(
        "AWS_EC2_METADATA_DISABLED",
        Source::Text("true"),
        Need::Always,
        "without keys, AWS's tools would take the machine's role",
    ),
    stand_in(
        "METADATA_SERVER_DETECTION",
        Source::Text("none"),
        Need::Always,
        "without keys, Google's libraries would take the machine's account",
    ),
    stand_in(
        "TMUX_TMPDIR",
        Source::InTools(""),
        Need::Unix,
        "tmux would use your server",
    ),
    stand_in(
        "DBUS_SESSION_BUS_ADDRESS",
        Source::Text("disabled:"),
        Need::Unix,
        "D-Bus would find your session's bus, and so your keyring",
    ),
    stand_in(
        "KRB5CCNAME",
        Source::InTools(".krb5cc"),
        Need::Unix,
        "Kerberos would find your tickets by your user id",
    ),
    stand_in(
        "PGPASSFILE",
        Source::InHome(".pgpass"),
        Need::Unix,
        "PostgreSQL's client up to 14 finds your home without HOME",
    ),
    stand_in(
        "PGSERVICEFILE",
        Source::InHome(".pg_service.conf"),
        Need::Unix,
        "PostgreSQL's client up to 14 finds your home without HOME",
    ),
    stand_in(
        "XDG_RUNTIME_DIR",
        Source::InTools(""),
        Need::SessionFolder,
        "tools would find your session's sockets by your user id",
    ),
    // The same folder as the default, but only for another spelling does gpg choose another socket.
    stand_in(
        "GNUPGHOME",
        Source::InHome("./.gnupg"),
        Need::SessionFolder,
        "gpg would use your agent, and so your keys",
    ),
];
