//! What the developer named with `--write`.

use std::path::{Path, PathBuf};

use crate::base::error::{Fault, Result};
use crate::base::path_glob::PathGlob;
use crate::base::paths;
use crate::policy::run::{Access, Rule, RunPolicy};

/// Each with its links resolved.
pub struct Writable(Vec<PathGlob>);

impl Writable {
    /// Adds those outside the project to the policy, so that they can be read as well.
    pub fn add_to(policy: &mut RunPolicy, named: &[PathBuf]) -> Result<Self> {
        let mut all = Vec::new();
        for path in named {
            let entry = check(path, policy)?;
            if !entry.path.starts_with(&policy.project) {
                policy.set(&entry.path, Access::Write, "named with --write");
            }
            all.push(entry);
        }
        Ok(Self(all))
    }

    /// `rule` is the policy's for that path. A folder above something private does not open it.
    pub fn covering(&self, path: &Path, rule: &Rule) -> Option<&PathGlob> {
        let is_closed = rule.access.is_private() || rule.access == Access::Repository;
        let reaches = |entry: &PathGlob| {
            !is_closed || entry.names_git() || entry.path.starts_with(&rule.path)
        };
        let covering = self.0.iter().filter(|it| it.covers(path) && reaches(it));
        covering.max_by_key(|entry| entry.names_git())
    }

    /// Whether a folder has to be made on the way to one.
    pub fn lies_below(&self, folder: &Path) -> bool {
        self.0.iter().any(|entry| entry.path.starts_with(folder))
    }
}

fn check(named: &Path, policy: &RunPolicy) -> Result<PathGlob> {
    let entry = PathGlob::new(paths::resolve(named)?, "--write")?;
    let path = &entry.path;
    let fault = if path.parent() == Some(Path::new("/home")) || policy.has_home_in(path) {
        Fault::OpensHome
    } else if path.ancestors().find(|folder| folder.is_dir()) == Some(Path::new("/")) {
        // Landlock would have to open the whole disk for it.
        Fault::AtRoot
    } else if entry.base != *path && !path.starts_with(&policy.project) {
        Fault::GlobOutsideProject
    } else {
        return Ok(entry);
    };
    Err(fault.of_path("--write", path))
}
