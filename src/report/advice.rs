//! What to do about a block. People and agents paste what they are told, so an option is offered only where it can
//! neither leak a secret nor cost the developer's work, and nothing says to delete.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::folders::{Folders, Walk};
use super::lines::{Line, by_name, may_be_opened};
use super::network_advice::about_connection;
use super::secret_files::may_hold_secret;
use super::settings::{Advice, Suggestion};
use super::{Action, Blocked, Cause};
use crate::base::lock;
use crate::base::paths::file_name;
use crate::base::text::{printable, quoted};
use crate::policy::files::{FileCause, store_around};
use crate::policy::run::{Access, SHARED_FOLDERS};
use crate::variables::Withheld;

const ELSEWHERE: &str = "point the test at another folder";
const OR_MOVE: &str = "or move it away if a test left it";
const USE_FAKE: &str = "give the test a fake with isolate(t, { files })";
/// What is written to a folder with one of these names is run later, outside the guard.
const RUN_LATER: [&str; 4] = ["bin", "sbin", "autostart", "systemd"];
#[rustfmt::skip]
const SYSTEM: [&str; 9] = ["/boot", "/dev", "/etc", "/proc", "/run", "/sys", "/usr", "/var/lib", "/var/spool"];

pub struct Adviser {
    pub folders: Folders,
    pub withheld: Arc<Mutex<Withheld>>,
}

impl Adviser {
    pub fn advise(&self, line: &Line) -> Advice {
        let blocked = &line.entry.blocked;
        let sentence = match blocked.cause {
            Cause::File(cause) => return self.about_file(cause, blocked, &line.place),
            Cause::Network(cause) => {
                let shown = printable(&self.folders.shorten(&blocked.target));
                let (program, withheld) = (&line.entry.program, &lock(&self.withheld));
                return about_connection(cause, &blocked.target, &shown, program, withheld);
            }
            Cause::OtherProcess => "not started by this run; let the test start its own",
            Cause::Unreadable => "this process hides its calls, so they are refused",
        };
        (sentence.into(), None)
    }

    #[rustfmt::skip]
    fn about_file(&self, cause: FileCause, blocked: &Blocked, place: &Path) -> Advice {
        use FileCause::*;
        let folders = &self.folders;
        let cause = match place.strip_prefix(&folders.policy.project) {
            Ok(relative) if cause == Tracked => by_name(relative).unwrap_or(cause),
            _ => cause,
        };
        let sentence = match cause {
            Private | ServedEmpty | Outside => return self.about_outside(blocked, place),
            Tracked | Untracked if folders.policy.package.starts_with(place) => format!("the project itself; {ELSEWHERE}"),
            Tracked if may_be_opened(place, folders) => return self.offer("tracked by git; ", "write", place, Suggestion::Write),
            Tracked => format!("has changes that git cannot restore; commit them first, or {ELSEWHERE}"),
            Untracked => format!("not in git; {ELSEWHERE}, {OR_MOVE}"),
            Ignored => format!(
                "ignored by git, and may be the only copy; add {} to write only if nothing but a build or the tests writes there",
                printable(&folders.shorten(place))
            ),
            EnvFile => "an env file; let the test use a fixture in a temporary folder".into(),
            Database => "a development database; give the tests one with \"test\" in its name".into(),
            Repository => "a repository's store; let the test make its own in a temporary folder".into(),
            Reinstall => "npm ci could not fill it again; install before the run".into(),
            Hidden => "the option hide covers it; give the test a fixture".into(),
            ReadOnly => format!("the option read covers it; {ELSEWHERE}"),
            Device => "a disk or another terminal, which is never opened".into(),
            UnreadableIndex => "git's index cannot be read; see git status".into(),
            HardLink | HasOtherNames => "a hard link, perhaps into a store; let the test change a copy".into(),
            InlineSnapshotsLost => match &blocked.detail {
                Some(copy) => format!(
                    "was written and lost its inline snapshots; its old content is kept for 30 days in {}",
                    quoted(&folders.shorten(copy))
                ),
                None => "was written and lost its inline snapshots; its old content is in git".into(),
            },
        };
        (sentence, None)
    }

    /// The first row that fits decides.
    fn about_outside(&self, blocked: &Blocked, path: &Path) -> Advice {
        let (folders, policy) = (&self.folders, &self.folders.policy);
        let is_in = |starts: &[&str]| {
            folders.below_home(path).is_none() && starts.iter().any(|it| path.starts_with(it))
        };
        let is_run_later = path
            .iter()
            .any(|name| RUN_LATER.iter().any(|it| name == *it));
        let store = || store_around(path).map(|_| FileCause::Repository);
        let sentence = if policy.has_home_in(path) {
            "a home is never opened as a whole".into()
        } else if policy.project.starts_with(path) {
            format!("holds more than the project; {ELSEWHERE}")
        } else if let Some(what) = folders.credential_at(path) {
            format!("{what}; {USE_FAKE}")
        } else if let Some(cache) = folders.cache_around(path) {
            let sentence = format!("a cache; allow with --preserve {}", cache.name);
            return (sentence, Some(Suggestion::Preserve(cache.name)));
        } else if let Some(cause) = by_name(Path::new(&*file_name(path))).or_else(store) {
            return self.about_file(cause, blocked, path);
        } else if blocked.action == Action::Write && is_in(&SHARED_FOLDERS) {
            format!("not made by this run; use os.tmpdir(), {OR_MOVE}")
        } else if is_in(&SYSTEM) && !is_in(&["/run/media"]) {
            "part of the system; give the test a fixture".into()
        } else if folders.walk_once(Walk::MayHoldSecret, path, || may_hold_secret(path, folders)) {
            format!("may hold a secret; {USE_FAKE}")
        } else if blocked.action == Action::Read {
            return self.offer("", "read", path, Suggestion::Read);
        } else if is_run_later || policy.explain(path).access == Access::Read {
            format!("among your programs; {ELSEWHERE}")
        } else {
            // Git cannot restore it, here or on a teammate's machine, so it stays out of the settings.
            let instead = format!("outside the project; {ELSEWHERE}, or ");
            self.offer(&instead, "write", path, Suggestion::Write).0
        };
        (sentence, None)
    }

    fn offer(
        &self,
        start: &str,
        option: &str,
        place: &Path,
        setting: fn(PathBuf) -> Suggestion,
    ) -> Advice {
        let short = self.folders.shorten(place);
        // As an option, such a name would be a glob or another file's.
        if short.contains(['*', '?', '{', char::REPLACEMENT_CHARACTER])
            || printable(&short) != short
        {
            return (format!("no option can name it; {ELSEWHERE}"), None);
        }
        let sentence = format!("{start}allow with --{option} {}", quoted(&short));
        (sentence, Some(setting(place.to_owned())))
    }
}
