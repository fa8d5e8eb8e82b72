//! The project being tested: its folders, and what its `package.json` files say.

use std::path::{Path, PathBuf};

use super::manifest::Manifest;
use super::text_files::read_text;
use super::{Developer, workspace};
use crate::base::error::Result;
use crate::options::Options;

/// How many folders deep a workspace's `**` is followed. Each test file's process looks, and must not walk every source.
const DEEPEST_MEMBER: usize = 2;

#[derive(Default)]
pub struct Project {
    /// The nearest folder with a `package.json`.
    pub package: Option<PathBuf>,
    pub workspace: Option<PathBuf>,
    pub checkout: Option<PathBuf>,
    /// The workspace's options, then the package's.
    pub config: Options,
    /// The package's, then the workspace's.
    pub manifests: Vec<Manifest>,
}

impl Project {
    pub fn find(start: &Path, developer: &Developer) -> Result<Self> {
        let is_checkout = |folder: &&Path| folder.join(".git").exists();
        let mut project = Self {
            checkout: start.ancestors().find(is_checkout).map(PathBuf::from),
            ..Self::default()
        };
        for folder in start.ancestors().filter(|folder| folder.is_absolute()) {
            let file = folder.join("package.json");
            let text = read_text(&file)?;
            let is_package = project.package.is_none() && text.is_some();
            let mut is_workspace = folder.join("pnpm-workspace.yaml").is_file();
            // Above the package only a workspace counts, so a stray or broken file there is not ours to refuse.
            let may_count =
                |text: &String| is_package || is_workspace || text.contains("\"workspaces\"");
            if let Some(text) = text.filter(may_count) {
                let manifest = Manifest::parse(&text, &file)?;
                is_workspace |= manifest.json.get("workspaces").is_some();
                if is_package || is_workspace {
                    let mut outer = manifest.options()?;
                    outer.anchor(folder, developer.home.as_deref().unwrap_or(folder));
                    outer.extend(project.config);
                    project.config = outer;
                    project.manifests.push(manifest);
                }
            }
            if is_package {
                project.package = Some(folder.to_owned());
            }
            if is_workspace {
                project.workspace = Some(folder.to_owned());
                break;
            }
        }
        Ok(project)
    }

    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        let all = [&self.package, &self.workspace, &self.checkout];
        all.into_iter().filter_map(Option::as_deref)
    }

    /// The folders of the workspace's packages, if the project is the workspace as a whole.
    pub(super) fn members(&self) -> Vec<PathBuf> {
        let is_whole = |root: &&Path| self.package.as_deref().is_none_or(|it| it == *root);
        let Some(root) = self.workspace.as_deref().filter(is_whole) else {
            return Vec::new();
        };
        let mut members = workspace::members(root, self.manifests.first(), DEEPEST_MEMBER);
        members.retain(|folder| folder.join("package.json").is_file());
        members
    }

    pub(super) fn uses_turbo_in_worktree(&self) -> bool {
        let is_linked = |checkout: &Path| checkout.join(".git").is_file();
        self.manifests.iter().any(|it| it.depends_on("turbo"))
            && self.checkout.as_deref().is_some_and(is_linked)
    }

    /// Where a package manager installs: the workspace, or else the package.
    pub(super) fn root(&self) -> Option<&Path> {
        self.workspace.as_deref().or(self.package.as_deref())
    }
}
