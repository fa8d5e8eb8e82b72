//! What other tools write and try. Their variables are in `variables/rules.rs` and `variables/settings.rs`, and the
//! caches that the option `preserve` names in `options/caches.rs`.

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

/// What tools write in a project and can write again, as endings of paths.
const OUTPUTS: &[&str] = &[
    // Package managers and languages.
    "node_modules .yarn/install-state.gz .yarn/unplugged __pycache__ .pytest_cache",
    // Playwright.
    "test-results playwright-report blob-report playwright/.auth",
    // Other test runners, and coverage tools.
    "coverage .nyc_output .tap .vite .vitest .vitest-attachments .vitest-reports .stryker-tmp",
    // Linters and build tools.
    ".cache .eslintcache .cspellcache .tshy .swc .parcel-cache .nx .wireit .turbo",
    // Frameworks.
    ".next .nuxt .output .vercel/output .svelte-kit .react-router",
];

pub fn outputs() -> impl Iterator<Item = &'static str> {
    OUTPUTS.iter().flat_map(|names| names.split(' '))
}

/// The names of the folders of the temporary directory in which tools keep what they have compiled for this user.
pub fn temporary_caches(user: u32) -> impl Iterator<Item = String> {
    let names = [
        format!("playwright-transform-cache-{user}"),
        "node-compile-cache".to_owned(),
        format!("v8-compile-cache-{user}"),
        format!("jest_{}", in_base_36(user)),
        format!("tsx-{user}"),
    ];
    names.into_iter()
}

/// The harmless probes of a program, given as the report names it: `git status --short`.
pub fn probes_of(program: &str) -> impl Iterator<Item = Probe> {
    let is_program = move |name: &&str| {
        let rest = program.strip_prefix(name);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    let all = PROBES.iter();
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

#[rustfmt::skip]
const CHROMIUM: &[&str] = &["chromium", "chromium-browser", "chrome", "headless_shell", "chrome-headless-shell", "msedge"];

/// Each with the first words of the programs that make it, as the report names them.
#[rustfmt::skip]
const PROBES: &[(&[&str], Probe)] = &[
    // Bundlers and watchers list the folders above a file. A test could be listing the home, so that is reported.
    (&["node"], Probe::ListsAbove { including_home: false }),
    (&["bun", "deno", "esbuild", "turbo"], Probe::ListsAbove { including_home: true }),
    // These refresh the index where they can.
    (&["git status", "git diff", "git describe"], Probe::IndexLock),
    // Above a project without a repository, git may meet one of dotfiles.
    (&["git"], Probe::RepositoryAbove),
    // Chromium looks for updates and accounts. A page's request to one of these is left out too.
    (CHROMIUM, Probe::Lookup(&["google.com", "googleapis.com", "gstatic.com", "gvt1.com", "gvt2.com", "googleusercontent.com"])),
    // It tests for a route to the internet.
    (CHROMIUM, Probe::Remote("[2001:4860:4860::8888]:443")),
    (CHROMIUM, Probe::Socket("dbus/system_bus_socket")),
    // As root, Debian's build tries to make this folder at each start.
    (CHROMIUM, Probe::Write("/usr/lib/chromium/extensions")),
    // In its own sandbox it is process 1, so it takes the machine's first process for itself.
    (CHROMIUM, Probe::Write("/proc/1/oom_score_adj")),
    // Where it cannot have its sockets there, it puts them in its own home.
    (
        &["gpg", "gpg2", "gpgsm", "gpgconf", "gpg-agent", "gpg-connect-agent", "dirmngr", "keyboxd", "scdaemon"],
        Probe::SessionFolder("gnupg"),
    ),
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
