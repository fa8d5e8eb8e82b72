//! The policy itself: rules by path, of which the deepest one decides.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::base::target::Target;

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
    /// A repository's own folder. The guard lets it be read, and the sandbox gives a copy.
    Repository,
    /// The guard protects the developer's work in it, and the sandbox gives a copy.
    Project,
    /// The guard lets it be changed, and the sandbox gives a copy.
    Write,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// Absolute, with its links resolved.
    pub path: PathBuf,
    pub access: Access,
    pub reason: &'static str,
}

#[derive(Debug)]
pub struct RunPolicy {
    /// The whole checkout or workspace.
    pub project: PathBuf,
    /// The developer's homes and those of other users, resolved. Each is private.
    pub homes: Vec<PathBuf>,
    /// The links on the way to the paths of the rules, with their targets.
    pub links: BTreeMap<PathBuf, PathBuf>,
    /// Search paths that are not let in, because they hold other checkouts.
    pub left_out: Vec<PathBuf>,
    /// What `connect` names.
    pub targets: Vec<Target>,
    /// By the bytes of the path, which compare faster than its names: the guard asks for each file that is opened.
    rules: HashMap<OsString, Rule>,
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
        matches!(self, Self::Project | Self::Repository | Self::Write)
    }
}

impl Default for RunPolicy {
    fn default() -> Self {
        let root = Rule {
            path: "/".into(),
            access: Access::Unlisted,
            reason: "lies outside the project",
        };
        Self {
            project: PathBuf::new(),
            homes: Vec::new(),
            links: BTreeMap::new(),
            left_out: Vec::new(),
            targets: Vec::new(),
            rules: [("/".into(), root)].into(),
        }
    }
}

impl RunPolicy {
    /// Takes the place of a rule for the same path. Deeper rules stay.
    pub fn set(&mut self, path: &Path, access: Access, reason: &'static str) {
        let path: PathBuf = path.components().collect();
        self.rules.insert(
            path.clone().into(),
            Rule {
                path,
                access,
                reason,
            },
        );
    }

    /// Whatever lies in the project is the project's, also a folder that a variable such as `XDG_CACHE_HOME` names.
    pub(super) fn set_project(&mut self, root: &Path) {
        self.rules.retain(|_, rule| !rule.path.starts_with(root));
        self.project = root.to_owned();
        self.set(root, Access::Project, "the project");
    }

    /// The rule that decides about a path whose links are resolved, and that has no `.` or doubled slash.
    pub fn explain(&self, path: &Path) -> &Rule {
        let rule_at = |folder: &Path| self.rules.get(folder.as_os_str());
        let deepest = path.ancestors().find_map(rule_at);
        deepest.unwrap_or_else(|| &self.rules[OsStr::new("/")])
    }

    pub fn has_home_in(&self, folder: &Path) -> bool {
        self.homes.iter().any(|home| home.starts_with(folder))
    }

    /// Whether the path, or anything below it, can be read.
    pub fn lets_in_any_of(&self, path: &Path) -> bool {
        let mut below = self.rules.values().filter(|it| it.path.starts_with(path));
        self.explain(path).access.is_readable() || below.any(|rule| rule.access.is_readable())
    }

    /// Each is followed by those below it.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        let mut rules: Vec<_> = self.rules.values().collect();
        rules.sort_by_key(|rule| &rule.path);
        rules.into_iter()
    }
}
