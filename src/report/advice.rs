//! What to do about a block. People and agents paste what they are told, so an option is offered only where it can
//! neither leak a secret nor cost the developer's work.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::lines::{Line, is_opened_only_by_name, may_be_opened, store_around};
use super::places::{Places, Walk};
use super::settings::Setting;
use super::{Action, Blocked, Cause, network_advice};
use crate::base::paths::file_name;
use crate::base::secrets::mentions_secret;
use crate::base::text::{first_few, printable, quoted};
use crate::base::words::has_word;
use crate::policy::files::{self, Cause as FileCause};
use crate::policy::net;
use crate::policy::run::{Access, SHARED_FOLDERS};
use crate::variables::PLACEHOLDER;

const ELSEWHERE: &str = "point the test at another folder";
const OR_MOVE: &str = "or move it away if a test left it";
const USE_FAKE: &str = "give the test a fake with isolate(t, { files })";
const ENV_FILE: &str = "an env file; let the test use a fixture in a temporary folder";
const DATABASE: &str = "a development database; give the tests one with \"test\" in its name";
const STORE: &str = "a repository's store; let the test make its own in a temporary folder";

/// In the path of a program's settings, these words mark a secret. In source code they do not.
#[rustfmt::skip]
const SECRET_WORDS: [&str; 18] = [
    "auth", "cookies", "credential", "credentials", "history", "key", "keys", "login", "logins", "passwd", "password",
    "passwords", "secret", "secrets", "session", "token", "tokens", "wallet",
];
/// What is written to a folder with one of these words is run later, outside the guard.
const RUN_LATER: [&str; 4] = ["bin", "sbin", "autostart", "systemd"];
#[rustfmt::skip]
const SYSTEM: [&str; 9] = ["/boot", "/dev", "/etc", "/proc", "/run", "/sys", "/usr", "/var/lib", "/var/spool"];
const MOST_ENTRIES_TO_CHECK: usize = 500;
const MOST_BYTES_TO_CHECK: u64 = 256 * 1024;
const MOST_VARIABLES: usize = 5;

pub struct Advice {
    pub text: String,
    /// For the settings that end the report.
    pub setting: Option<Setting>,
}

impl<Text: Into<String>> From<Text> for Advice {
    fn from(text: Text) -> Self {
        Self {
            text: text.into(),
            setting: None,
        }
    }
}

pub struct Adviser {
    pub places: Places,
    /// The variables whose address was replaced by the placeholder.
    pub placeholders: Vec<String>,
}

impl Adviser {
    pub fn advise(&self, line: &Line) -> Advice {
        let blocked = &line.entry.blocked;
        match blocked.cause {
            Cause::File(cause) => self.about_file(cause, blocked, &line.place),
            Cause::Network(_) if blocked.target.contains(PLACEHOLDER) => self.about_placeholder(),
            Cause::Network(cause) => self.about_network(cause, blocked, &line.entry.program),
            Cause::OtherProcess => "not started by this run; let the test start its own".into(),
            Cause::SetId => "give the tests a fake in PATH with writeExecutable".into(),
            Cause::Unreadable => "this process hides its calls, so they are refused".into(),
        }
    }

    fn about_network(&self, cause: net::Cause, blocked: &Blocked, program: &str) -> Advice {
        let shown = printable(&self.places.shorten(&blocked.target));
        let advice = network_advice::advise(cause, &blocked.target, &shown, program);
        let preserve = advice.preserve.map(Setting::Preserve);
        Advice {
            text: advice.text,
            setting: preserve.or(advice.connect.map(Setting::Connect)),
        }
    }

    fn about_placeholder(&self) -> Advice {
        let names = match &self.placeholders[..] {
            [] => "a variable or an env file".to_owned(),
            [only] => only.clone(),
            names => format!("one of {}", first_few(names, MOST_VARIABLES)),
        };
        format!("the placeholder in {names}; give it a value for the tests in .env.test").into()
    }

    fn about_file(&self, cause: FileCause, blocked: &Blocked, place: &Path) -> Advice {
        match cause {
            FileCause::Private | FileCause::ServedEmpty | FileCause::Outside => {
                self.about_outside(blocked.action, place)
            }
            FileCause::Tracked | FileCause::Untracked if self.places.package.starts_with(place) => {
                format!("the project itself; {ELSEWHERE}").into()
            }
            FileCause::Tracked => self.about_tracked(place),
            FileCause::Untracked => format!("not in git; {ELSEWHERE}, {OR_MOVE}").into(),
            FileCause::Ignored => {
                let place = printable(&self.places.shorten(place));
                format!("ignored by git, and may be the only copy; add {place} to write only if nothing but a build or the tests writes there").into()
            }
            FileCause::EnvFile => ENV_FILE.into(),
            FileCause::Database => DATABASE.into(),
            FileCause::Repository => STORE.into(),
            FileCause::Reinstall => "npm ci could not fill it again; install before the run".into(),
            FileCause::Hidden => "the option hide covers it; give the test a fixture".into(),
            FileCause::ReadOnly => format!("the option read covers it; {ELSEWHERE}").into(),
            FileCause::Device => "a disk or another terminal, which is never opened".into(),
            FileCause::UnreadableIndex => "git's index cannot be read; see git status".into(),
            FileCause::HardLink | FileCause::HasOtherNames => {
                "a hard link, perhaps into a store; let the test change a copy".into()
            }
            FileCause::InlineSnapshotsLost => {
                let old_content = match &blocked.detail {
                    Some(copy) => format!(
                        "is kept for 30 days in {}",
                        quoted(&self.places.shorten(copy))
                    ),
                    None => "is in git".to_owned(),
                };
                format!("was written and lost its inline snapshots; its old content {old_content}")
                    .into()
            }
        }
    }

    fn about_tracked(&self, place: &Path) -> Advice {
        if files::is_env_file(place) {
            ENV_FILE.into()
        } else if is_opened_only_by_name(place, &self.places) {
            DATABASE.into()
        } else if may_be_opened(place, &self.places) {
            self.offer("tracked by git; ", "write", place, Some(Setting::Write))
        } else {
            format!("has changes that git cannot restore; commit them first, or {ELSEWHERE}").into()
        }
    }

    /// The first answer counts.
    fn about_outside(&self, action: Action, path: &Path) -> Advice {
        let policy = &self.places.policy;
        if policy.has_home_in(path) {
            return "a home is never opened as a whole".into();
        }
        if policy.project.starts_with(path) {
            return format!("holds more than the project; {ELSEWHERE}").into();
        }
        if let Some(what) = self.places.credential_at(path) {
            return format!("{what}; {USE_FAKE}").into();
        }
        if let Some(cache) = self.places.cache_around(path) {
            return Advice {
                text: format!("a cache; allow with --preserve {}", cache.name),
                setting: Some(Setting::Preserve(cache.name)),
            };
        }
        if files::is_env_file(path) {
            return ENV_FILE.into();
        }
        if files::is_database(Path::new(&*file_name(path))) {
            return DATABASE.into();
        }
        if store_around(path).is_some() {
            return STORE.into();
        }
        let is_in = |folders: &[&str]| {
            self.places.below_home(path).is_none() && folders.iter().any(|it| path.starts_with(it))
        };
        if action == Action::Write && is_in(&SHARED_FOLDERS) {
            return format!("not made by this run; use os.tmpdir(), {OR_MOVE}").into();
        }
        // A mounted drive is the developer's.
        if is_in(&SYSTEM) && !is_in(&["/run/media"]) {
            return "part of the system; give the test a fixture".into();
        }
        if self
            .places
            .walk_once(Walk::MayHoldSecret, path, || self.may_hold_secret(path))
        {
            return format!("may hold a secret; {USE_FAKE}").into();
        }
        if action == Action::Read {
            return self.offer("", "read", path, Some(Setting::Read));
        }
        let is_run_later = path
            .iter()
            .any(|name| RUN_LATER.iter().any(|it| name == *it));
        if is_run_later || policy.explain(path).access == Access::Read {
            return format!("among your programs; {ELSEWHERE}").into();
        }
        // Git cannot restore it, here or on a teammate's machine, so it stays out of the settings.
        let instead = format!("outside the project; {ELSEWHERE}, or ");
        self.offer(&instead, "write", path, None)
    }

    fn offer(
        &self,
        start: &str,
        option: &str,
        place: &Path,
        setting: Option<fn(PathBuf) -> Setting>,
    ) -> Advice {
        let short = self.places.shorten(place);
        // As an option, such a name would be a glob or another file's.
        if short.contains(['*', '?', '{', char::REPLACEMENT_CHARACTER])
            || printable(&short) != short
        {
            return format!("no option can name it; {ELSEWHERE}").into();
        }
        Advice {
            text: format!("{start}allow with --{option} {}", quoted(&short)),
            setting: setting.map(|setting| setting(place.to_owned())),
        }
    }

    /// No table knows every program's credentials. A folder that is too large to check may hold one.
    fn may_hold_secret(&self, place: &Path) -> bool {
        let walk = WalkDir::new(place).into_iter();
        let mut entries =
            walk.filter_entry(|it| it.depth() == 0 || it.file_name() != "node_modules");
        let mut checked = entries.by_ref().take(MOST_ENTRIES_TO_CHECK).flatten();
        self.is_secret_file(place)
            || checked.any(|entry| self.is_secret_file(entry.path()))
            || entries.next().is_some()
    }

    fn is_secret_file(&self, path: &Path) -> bool {
        if files::has_key_ending(path) || files::is_env_file(path) {
            return true;
        }
        let in_home = self.places.below_home(path).unwrap_or(Path::new(""));
        let in_home = in_home.to_string_lossy();
        let is_setting = in_home.starts_with('.') || in_home.contains("/.");
        let is_small_file = fs::metadata(path)
            .is_ok_and(|found| found.is_file() && found.len() <= MOST_BYTES_TO_CHECK);
        let has_secret_text =
            || fs::read(path).is_ok_and(|it| mentions_secret(&String::from_utf8_lossy(&it)));
        is_setting && (has_word(&in_home, &SECRET_WORDS) || (is_small_file && has_secret_text()))
    }
}
