//! Blocks that are not reported, because the program carries on without them. `facts::tools` says which program
//! makes which probe.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Mutex;

use super::{Action, Blocked, Cause};
use crate::base::lock;
use crate::facts::tools::{Probe, probes_of};
use crate::policy::files;
use crate::policy::run::RunPolicy;

/// The threads that have listed a folder between the project and the home. ESLint goes on to the home from there,
/// while a test that lists the home goes straight to it.
#[derive(Default)]
pub struct Climbers(Mutex<HashSet<i32>>);

impl Climbers {
    /// Returns whether this block is a further step of such a climb.
    pub fn record_parent_listing(
        &self,
        thread: i32,
        blocked: &Blocked,
        policy: &RunPolicy,
    ) -> bool {
        if blocked.action != Action::Read || !policy.project.starts_with(blocked.path()) {
            return false;
        }
        let mut threads = lock(&self.0);
        match policy.has_home_in(blocked.path()) {
            true => threads.contains(&thread),
            false => {
                threads.insert(thread);
                false
            }
        }
    }
}

pub fn is_harmless(blocked: &Blocked, program: &str, policy: &RunPolicy) -> bool {
    // Whoever makes a hard link copies the file when told `EXDEV`, as `git clone` and pnpm do.
    let is_hard_link = blocked.cause == Cause::File(files::FileCause::HardLink);
    // Only root may write the system's caches, so a library such as fontconfig has to do without.
    let is_system_cache = blocked.cause == Cause::File(files::FileCause::Outside)
        && blocked.path().starts_with("/var/cache");
    is_hard_link
        || is_system_cache
        || probes_of(program).any(|probe| is_probe(probe, blocked, policy))
}

fn is_probe(probe: Probe, blocked: &Blocked, policy: &RunPolicy) -> bool {
    let (path, target) = (blocked.path(), blocked.target.as_str());
    let is_above_project = |folder: &Path| policy.project.starts_with(folder);
    match (probe, blocked.action) {
        (Probe::IndexLock, Action::Write) => {
            blocked.cause == Cause::File(files::FileCause::Repository)
                && path.ends_with("index.lock")
        }
        (Probe::RepositoryAbove, Action::Read) => {
            path.ends_with(".git/HEAD") && path.ancestors().nth(2).is_some_and(is_above_project)
        }
        (Probe::ListsAbove { including_home }, Action::Read) => {
            is_above_project(path) && (including_home || !policy.homes.iter().any(|it| it == path))
        }
        (Probe::SessionFolder(name), Action::Write) => {
            path.starts_with("/run/user") && path.ancestors().take(2).any(|it| it.ends_with(name))
        }
        (Probe::Write(file), Action::Write) => target == file,
        (Probe::Lookup(domains), Action::Connect) => {
            let is_in = |domain| format!(".{target}").ends_with(&format!(".{domain}"));
            domains.iter().any(is_in)
        }
        (Probe::Remote(address), Action::Connect) => target == address,
        (Probe::Socket(ending), Action::Connect) => path.ends_with(ending),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probe_is_harmless_only_from_its_program() {
        let mut policy = RunPolicy::default();
        policy.project = "/home/dev/code/app".into();
        policy.homes = vec!["/home/dev".into()];
        let write = |path: &str, cause| Blocked::write(path.as_ref(), cause);
        let lock = write(
            "/home/dev/app/.git/index.lock",
            files::FileCause::Repository,
        );
        let sockets = write("/run/user/1/gnupg/d.a", files::FileCause::Outside);
        let read = |path: &str| Blocked::read(path.as_ref(), files::FileCause::Private);
        let lookup =
            |name: &str| Blocked::connect(name.into(), crate::policy::net::NetworkCause::Lookup);
        for (program, blocked, expected) in [
            ("git status --short", lock.clone(), true),
            ("git reset --hard", lock.clone(), false),
            ("git difftool", lock, false),
            ("git log", read("/home/dev/.git/HEAD"), true),
            ("git log", read("/home/dev/other/.git/HEAD"), false),
            ("esbuild", read("/home/dev"), true),
            ("esbuild", read("/home/dev/.ssh"), false),
            ("node", read("/home/dev/code"), true),
            ("node", read("/home/dev"), false),
            ("gpg", sockets.clone(), true),
            ("mkdir", sockets, false),
            (
                "node",
                write("/var/cache/fontconfig/a", files::FileCause::Outside),
                true,
            ),
            (
                "node",
                write("/var/cache/app/a", files::FileCause::Tracked),
                false,
            ),
            ("ls", read("/home/dev"), false),
            ("chromium", lookup("accounts.google.com"), true),
            ("chromium", lookup("notgoogle.com"), false),
            ("node", lookup("accounts.google.com"), false),
        ] {
            let is_harmless = is_harmless(&blocked, program, &policy);
            assert_eq!(is_harmless, expected, "{program} {blocked:?}");
        }
    }
}
