//! What a run may do, as one finished value. Landlock, the supervisor, bubblewrap, the kept copies and `doctor` all
//! read it. Only `builder` makes one.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use super::names::{is_env_file, is_store};
use super::private;
use crate::base::path_glob::PathGlob;
use crate::options::target::Target;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// Nothing says that the run needs it, or that it is private. The guard lets it be read, and the sandbox leaves
    /// it out.
    Unlisted,
    /// Neither read, listed nor changed.
    Private,
    /// A private file that tools expect to open, so it reads as empty.
    Blank,
    Read,
    /// A repository's store. The guard lets it be read, and the sandbox gives a copy.
    Repository,
    /// The guard protects the developer's work in it, and the sandbox gives a copy.
    Project,
    /// Outside the project, and named with `write`.
    Granted,
    /// The run's own folder or a preserved cache. The guard lets all of it be changed, and the sandbox gives a copy.
    Write,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// Absolute, with its symlinks resolved.
    pub path: PathBuf,
    pub access: Access,
}

/// Where every user and program makes entries.
pub const SHARED_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];
static PRIVATE_IN_PACKAGE: Rule = Rule {
    path: PathBuf::new(),
    access: Access::Private,
};

#[derive(Debug, Default)]
pub struct RunPolicy {
    /// The whole checkout or workspace.
    pub project: PathBuf,
    /// The package in which the run starts.
    pub package: PathBuf,
    /// The folder in which the run starts.
    pub start: PathBuf,
    /// The developer's homes and those of other users, resolved. Each is private.
    pub homes: Vec<PathBuf>,
    /// What `hide` names.
    pub hidden: Vec<PathGlob>,
    /// What `read` names in the project.
    pub read_only: Vec<PathGlob>,
    /// What `write` names.
    pub writable: Vec<PathGlob>,
    /// What `connect` names.
    pub targets: Vec<Target>,
    /// Those of `/tmp` and its like in which the run may make entries.
    pub shared_folders: Vec<PathBuf>,
    /// The run's home, its temporary directory and its links to caches.
    pub own_folders: Vec<PathBuf>,
    /// The symlinks on the way to the paths of the rules, with their targets.
    pub links: BTreeMap<PathBuf, PathBuf>,
    /// Search paths that are not let in, because they hold other checkouts.
    pub left_out: Vec<PathBuf>,
    /// The file on which the guard tries its supervisor. Landlock leaves it open, so a refusal is the supervisor's.
    pub(super) decoy: PathBuf,
    /// Packages in a home that can be read, apart from what is private in them.
    pub(super) linked_packages: Vec<PathBuf>,
    /// Where credentials really are, with their symlinks resolved, and what each holds.
    pub(super) credentials: Vec<(PathBuf, &'static str)>,
    /// By the bytes of the path, which compare faster than its names: the guard asks for each file that is opened.
    pub(super) rules: HashMap<OsString, Rule>,
}

impl Access {
    /// Whether the real content is there under every layer.
    pub fn is_readable(self) -> bool {
        !matches!(self, Self::Unlisted | Self::Private | Self::Blank)
    }

    pub fn is_private(self) -> bool {
        matches!(self, Self::Private | Self::Blank)
    }

    /// Whether the run gets it to work on: under the guard the real one, and in the sandbox a copy.
    pub fn is_worked_on(self) -> bool {
        self.is_readable() && self != Self::Read
    }
}

impl RunPolicy {
    /// The deepest rule decides. The path has its symlinks resolved, and no `.` or doubled slash.
    pub fn explain(&self, path: &Path) -> &Rule {
        let rule_at = |folder: &Path| self.rules.get(folder.as_os_str());
        let deepest = path.ancestors().find_map(rule_at);
        // On Windows the way up ends at a drive, and not at the root.
        let rule = deepest.unwrap_or_else(|| &self.rules[OsStr::new(MAIN_SEPARATOR_STR)]);
        if self.linked_packages.contains(&rule.path) && is_private_in_package(path, &rule.path) {
            return &PRIVATE_IN_PACKAGE;
        }
        rule
    }

    /// Each is followed by those below it.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        let mut rules: Vec<_> = self.rules.values().collect();
        rules.sort_by_key(|rule| &rule.path);
        rules.into_iter()
    }

    pub fn hides(&self, path: &Path) -> bool {
        self.hidden.iter().any(|glob| glob.covers(path))
    }

    /// The private places around which Landlock must split a folder. Splitting `/etc` or a store of packages at
    /// every start would cost more than all the rest, so the supervisor alone guards their few private files.
    pub fn walled_off(&self) -> impl Iterator<Item = &Path> {
        let is_split = |path: &&Path| {
            !["/etc", "/nix/store", "/gnu/store"]
                .iter()
                .any(|it| path.starts_with(it))
        };
        let private = self
            .rules
            .values()
            .filter(|rule| rule.access == Access::Private && rule.path != self.decoy);
        private.map(|rule| rule.path.as_path()).filter(is_split)
    }

    pub fn has_home_in(&self, folder: &Path) -> bool {
        self.homes.iter().any(|home| home.starts_with(folder))
    }

    /// Whether the path, or anything below it, can be read.
    pub fn lets_in_any_of(&self, path: &Path) -> bool {
        let mut below = self.rules.values().filter(|it| it.path.starts_with(path));
        let is_shown =
            self.explain(path).access.is_readable() || below.any(|rule| rule.access.is_readable());
        is_shown && !self.hides(path)
    }

    /// What would be exposed by opening this path, if it is, lies in or holds a credential or a shell profile.
    pub fn credential_at(&self, path: &Path) -> Option<&'static str> {
        let mut all = self
            .credentials
            .iter()
            .cloned()
            .chain(private::credentials(&self.homes));
        all.find(|(place, _)| path.starts_with(place) || place.starts_with(path))
            .map(|(_, reason)| reason)
    }
}

/// Its env files, its `.npmrc` and its store. A search for them would slow each start, so they get no rules.
fn is_private_in_package(path: &Path, package: &Path) -> bool {
    let mut entries = path.ancestors().take_while(|it| *it != package);
    entries.any(|it| is_env_file(it) || is_store(it) || it.ends_with(".npmrc"))
}
