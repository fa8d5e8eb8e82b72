//! The plan itself: rules by path, of which the deepest one decides.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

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
pub struct AccessPlan {
    /// The whole checkout or workspace.
    pub project: PathBuf,
    pub(super) rules: BTreeMap<PathBuf, Rule>,
}

impl AccessPlan {
    /// The rule that decides about a path whose links are resolved.
    pub fn explain(&self, path: &Path) -> &Rule {
        let deepest = path.ancestors().find_map(|folder| self.rules.get(folder));
        deepest.unwrap_or(&self.rules[Path::new("/")])
    }

    /// Parents come first.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.rules.values()
    }
}
