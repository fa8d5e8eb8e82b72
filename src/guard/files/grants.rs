//! What the developer named with `--write`.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use crate::base::error::{GuardError, Result};
use crate::base::paths;
use crate::policy::access::{Access, AccessPlan, Rule};

pub struct Grant {
    /// With its links resolved. A name such as `[id]` is taken as it stands, and as a glob as well.
    pub path: PathBuf,
    /// Relative to `from`.
    glob: Option<GlobMatcher>,
    /// The part of the path that exists.
    from: PathBuf,
    pub names_git: bool,
}

#[derive(Default)]
pub struct Grants(Vec<Grant>);

impl Grants {
    /// Adds those outside the project to the plan, so that they can be read as well.
    pub fn add_to<'a>(
        plan: &mut AccessPlan,
        named: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<Self> {
        let grants = named
            .map(|path| Grant::check(path, plan))
            .collect::<Result<Vec<_>>>()?;
        for grant in grants
            .iter()
            .filter(|it| !it.path.starts_with(&plan.project))
            .collect::<Vec<_>>()
        {
            plan.insert(Rule {
                path: grant.path.clone(),
                access: Access::Write,
                reason: "named with --write",
            });
        }
        Ok(Self(grants))
    }

    /// `rule` is the plan's for that path. A folder above something private does not open it.
    pub fn covering(&self, path: &Path, rule: &Rule) -> Option<&Grant> {
        let is_closed = matches!(
            rule.access,
            Access::Private | Access::Blank | Access::Repository
        );
        let reaches =
            |grant: &&Grant| !is_closed || grant.names_git || grant.path.starts_with(&rule.path);
        let covering = self
            .0
            .iter()
            .filter(reaches)
            .filter(|grant| grant.covers(path));
        covering.max_by_key(|grant| grant.names_git)
    }

    /// Whether a folder has to be made on the way to one.
    pub fn lie_below(&self, folder: &Path) -> bool {
        self.0.iter().any(|grant| grant.path.starts_with(folder))
    }
}

impl Grant {
    fn check(named: &Path, plan: &AccessPlan) -> Result<Self> {
        let path = paths::resolve(named)?;
        let is_users_folder = path.parent() == Some(Path::new("/home"));
        if is_users_folder || plan.homes.iter().any(|home| home.starts_with(&path)) {
            return Err(GuardError::WriteTooWide { path }.into());
        }
        let existing = path.ancestors().find(|folder| folder.exists());
        let from = existing.unwrap_or(&path).to_owned();
        // Landlock would have to open the whole disk for it.
        if path.ancestors().find(|folder| folder.is_dir()) == Some(Path::new("/")) {
            return Err(GuardError::WriteAtRoot { path }.into());
        }
        let pattern = path.strip_prefix(&from).unwrap_or(&path).to_string_lossy();
        let glob = if !pattern.contains(['*', '?', '[', '{']) {
            None
        } else if !path.starts_with(&plan.project) {
            return Err(GuardError::GlobOutsideProject { path }.into());
        } else {
            match GlobBuilder::new(&pattern).literal_separator(true).build() {
                Ok(glob) => Some(glob.compile_matcher()),
                Err(cause) => return Err(GuardError::BadGlob { path, cause }.into()),
            }
        };
        let names_git = path.iter().any(|name| name == ".git");
        Ok(Self {
            path,
            glob,
            from,
            names_git,
        })
    }

    fn covers(&self, path: &Path) -> bool {
        let matches = |glob: &GlobMatcher| {
            let relative = path.strip_prefix(&self.from).ok();
            let mut entries = relative.iter().flat_map(|it| it.ancestors());
            entries.any(|entry| entry.file_name().is_some() && glob.is_match(entry))
        };
        path.starts_with(&self.path) || self.glob.as_ref().is_some_and(matches)
    }
}
