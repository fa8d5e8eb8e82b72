//! The one table of probes that are refused and not reported. Each program carries on without them.

use std::path::Path;

use super::{Action, Blocked, Cause, Landmarks};
use crate::guard::network::services::looks_up_hosts;
use crate::policy::{files, net};

struct Probe {
    /// The first words of a program's name in the report. Without any, every program.
    programs: &'static [&'static str],
    is_it: fn(&Blocked, &Landmarks) -> bool,
}

const BUNDLERS: &[&str] = &["esbuild", "bun", "deno", "turbo"];
const CHROMIUM: &[&str] = &[
    "chromium",
    "chromium-browser",
    "chrome",
    "headless_shell",
    "chrome-headless-shell",
    "msedge",
];
/// Where Chromium's own services live. A page's request to one of them is left out too.
const CHROMIUM_SERVICES: [&str; 6] = [
    "google.com",
    "googleapis.com",
    "gstatic.com",
    "gvt1.com",
    "gvt2.com",
    "googleusercontent.com",
];
const CHROMIUM_ROUTE_PROBE: &str = "[2001:4860:4860::8888]:443";

static PROBES: &[Probe] = &[
    // Git would like to refresh its index on the way.
    Probe {
        programs: &["git status", "git diff", "git describe"],
        is_it: |blocked, _| {
            blocked.cause == Cause::File(files::Cause::Repository)
                && blocked.path().ends_with("index.lock")
        },
    },
    // Git looks for a repository above a project that has none, and may meet one of dotfiles.
    Probe {
        programs: &["git"],
        is_it: |blocked, places| {
            let git_folder = blocked
                .path()
                .parent()
                .filter(|folder| folder.ends_with(".git"));
            blocked.action == Action::Read
                && blocked.path().ends_with("HEAD")
                && git_folder
                    .and_then(Path::parent)
                    .is_some_and(|it| places.project.starts_with(it))
        },
    },
    // A bundler lists every folder above a file that it resolves.
    Probe {
        programs: BUNDLERS,
        is_it: lists_above_project,
    },
    // So do bundlers and watchers that run in Node. A test could be listing the home, so that is reported.
    Probe {
        programs: &["node"],
        is_it: |blocked, places| {
            let is_home = places.homes.iter().any(|home| home == blocked.path());
            lists_above_project(blocked, places) && !is_home
        },
    },
    // GnuPG would like its sockets in the login session's folder, and puts them in its own home instead.
    Probe {
        programs: &[
            "gpg",
            "gpg2",
            "gpgsm",
            "gpgconf",
            "gpg-agent",
            "gpg-connect-agent",
            "dirmngr",
            "keyboxd",
            "scdaemon",
        ],
        is_it: |blocked, _| {
            let is_for_sockets = blocked
                .path()
                .ancestors()
                .take(2)
                .any(|it| it.ends_with("gnupg"));
            blocked.cause == Cause::File(files::Cause::Outside)
                && blocked.path().starts_with("/run/user")
                && is_for_sockets
        },
    },
    // Whoever makes a hard link copies the file when told `EXDEV`, as `git clone` and pnpm do.
    Probe {
        programs: &[],
        is_it: |blocked, _| blocked.cause == Cause::File(files::Cause::HardLink),
    },
    // The C library asks a caching service first. If it goes on to DNS, that is reported.
    Probe {
        programs: &[],
        is_it: |blocked, _| blocked.action == Action::Connect && looks_up_hosts(blocked.path()),
    },
    // Chromium looks for updates and accounts, for a route to the internet, and for the system's bus. In its own
    // sandbox it is process 1, and takes the machine's first process for itself.
    Probe {
        programs: CHROMIUM,
        is_it: |blocked, _| match blocked.cause {
            Cause::Network(net::Cause::Lookup) => CHROMIUM_SERVICES
                .iter()
                .any(|it| format!(".{}", blocked.target).ends_with(&format!(".{it}"))),
            Cause::File(files::Cause::Outside) => blocked.target == "/proc/1/oom_score_adj",
            Cause::Network(net::Cause::Remote) => blocked.target == CHROMIUM_ROUTE_PROBE,
            Cause::Network(net::Cause::ForeignServer) => {
                blocked.path().ends_with("dbus/system_bus_socket")
            }
            _ => false,
        },
    },
];

pub fn is_harmless(blocked: &Blocked, program: &str, places: &Landmarks) -> bool {
    let is_program = |name: &&str| {
        program
            .strip_prefix(name)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    let mut probes = PROBES
        .iter()
        .filter(|probe| probe.programs.is_empty() || probe.programs.iter().any(is_program));
    probes.any(|probe| (probe.is_it)(blocked, places))
}

fn lists_above_project(blocked: &Blocked, places: &Landmarks) -> bool {
    blocked.action == Action::Read && places.project.starts_with(blocked.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probe_is_harmless_only_from_its_program() {
        let places = Landmarks {
            project: "/home/dev/code/app".into(),
            homes: vec!["/home/dev".into()],
            ..Landmarks::default()
        };
        let lock = Blocked::write(
            "/home/dev/app/.git/index.lock".as_ref(),
            Cause::File(files::Cause::Repository),
        );
        let sockets = Blocked::write(
            "/run/user/1/gnupg/d.a".as_ref(),
            Cause::File(files::Cause::Outside),
        );
        let listing = |path: &str| Blocked::read(path.as_ref(), Cause::File(files::Cause::Private));
        let lookup = |name: &str| Blocked::connect(name.into(), net::Cause::Lookup);
        for (program, blocked, expected) in [
            ("git status --short", lock.clone(), true),
            ("git reset --hard", lock.clone(), false),
            ("git difftool", lock, false),
            ("esbuild", listing("/home/dev"), true),
            ("esbuild", listing("/home/dev/.ssh"), false),
            ("node", listing("/home/dev/code"), true),
            ("node", listing("/home/dev"), false),
            ("gpg", sockets.clone(), true),
            ("mkdir", sockets, false),
            ("ls", listing("/home/dev"), false),
            ("chromium", lookup("accounts.google.com"), true),
            ("chromium", lookup("notgoogle.com"), false),
            ("node", lookup("accounts.google.com"), false),
        ] {
            assert_eq!(
                is_harmless(&blocked, program, &places),
                expected,
                "{program} {blocked:?}"
            );
        }
    }
}
