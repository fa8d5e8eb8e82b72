//! One `package.json`, with the project around it.

use std::path::Path;

use super::draft::read_json;
use crate::facts::text_files::text_or_nothing;
use crate::facts::{Manifest, Project};

pub struct Package<'a> {
    pub folder: &'a Path,
    pub manifest: &'a Manifest,
    pub project: &'a Project,
}

impl<'a> Package<'a> {
    pub fn of(project: &'a Project) -> Option<Self> {
        Some(Self {
            folder: project.package.as_deref()?,
            manifest: project.manifests.first()?,
            project,
        })
    }

    /// The package's folder and those above it, as far as the project goes.
    pub fn folders_upwards(&self) -> impl Iterator<Item = &Path> {
        let is_inside = |folder: &&Path| self.project.folders().any(|it| folder.starts_with(it));
        self.folder.ancestors().take_while(is_inside)
    }

    pub fn has_vitest_before_5(&self) -> bool {
        let manifest_in =
            |folder: &Path| read_json(&folder.join("node_modules/vitest/package.json"));
        let manifest = self
            .folder
            .ancestors()
            .find_map(manifest_in)
            .unwrap_or_default();
        let major = manifest["version"]
            .as_str()
            .and_then(|it| it.split('.').next());
        major.is_some_and(|it| it.parse().is_ok_and(|major: u32| major < 5))
    }

    /// `npx stricttest init` also runs where the package was only fetched for that.
    pub fn has_stricttest(&self) -> bool {
        // From version 2 on, Yarn gives a script only the commands that its own package lists.
        let is_of_new_yarn =
            |it: &Path| text_or_nothing(&it.join("yarn.lock")).contains("\n__metadata:");
        if self.folders_upwards().any(is_of_new_yarn) {
            return self.manifest.depends_on("stricttest");
        }
        let has_it = |folder: &Path| folder.join("node_modules/stricttest").exists();
        self.folder.ancestors().any(has_it)
    }
}
