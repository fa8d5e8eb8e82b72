//! A job's access policy: asks the disk what the policy needs to know.

use std::env::split_paths;
use std::path::{Path, PathBuf};

use super::Job;
use crate::base::env::{Name, Snapshot};
use crate::base::error::Result;
use crate::base::throwaway::is_throwaway;
use crate::facts::disk::{
    self, CacheFolder, Found, OF_PROGRAM, Software, SoftwareSearch, Thoroughness,
};
use crate::facts::git::Repository;
use crate::policy::CachePlace;
use crate::policy::builder::{PolicyBuilder, SYSTEM};
use crate::policy::private;
use crate::policy::run::RunPolicy;

use crate::policy::rules::{self, Class, Shown};

impl Job<'_> {
    /// The system and Node, without a project: enough to see whether a layer starts.
    pub fn minimal_run_policy(&self) -> RunPolicy {
        let mut builder = self.builder();
        let is_readable = |path: &Path| builder.is_readable(path);
        let software = self
            .search_for_node(Thoroughness::Quick, &is_readable)
            .found;
        builder.add_software(&software);
        builder.policy
    }

    /// `env` is the environment inside.
    pub fn run_policy(
        &self,
        env: &Snapshot,
        caches: &[CachePlace],
        thoroughness: Thoroughness,
    ) -> Result<RunPolicy> {
        let facts = self.facts;
        let mut builder = self.builder();
        builder.add_project(&facts.start, &existing(facts.project.folders()))?;
        let project = builder.policy.project.clone();
        if thoroughness == Thoroughness::Complete {
            for path in disk::closed_to_others(Path::new("/etc")) {
                builder.hide(&path, "closed to other users");
            }
        }

        // Node looks for packages in every folder above the project.
        let above = project.ancestors().skip(1);
        let mut parts: Vec<_> = above.map(|it| it.join("node_modules")).collect();
        // In a submodule, the workspace around it may be a checkout too.
        let checkouts = facts.start.ancestors();
        let checkouts = checkouts.take_while(|folder| folder.starts_with(&project));
        for repository in checkouts.filter_map(Repository::at) {
            for folder in existing([&repository.common, &repository.own]) {
                builder.add_repository(&folder);
            }
            parts.extend(repository.borrowed_objects());
        }
        for (cache, place) in caches {
            for folder in CacheFolder::all_at(cache, place) {
                builder.add_cache(&folder)?;
            }
        }
        for path in &self.settings.read {
            builder.add_read(path, Found::at(path).as_ref())?;
        }
        let software = self.software(&builder, env, thoroughness, &parts);
        builder.add_software(&software);
        builder.policy.targets = self.settings.connect.clone();
        Ok(builder.policy)
    }

    fn builder(&self) -> PolicyBuilder {
        let developer = &self.facts.developer;
        let mut homes: Vec<_> = developer.homes().map(PathBuf::from).collect();
        homes.extend(disk::linked_folders(Path::new("/home")));
        let mut places = Vec::new();
        for (path, row) in private::places(&homes, &[&developer.origin, &self.env]) {
            let found = Found::at(&path).filter(|found| !is_throwaway(&found.path));
            places.extend(found.map(|found| (found, row)));
        }

        let temporary = [
            &self.temporary_directory,
            Path::new("/tmp"),
            Path::new("/var/tmp"),
        ];
        PolicyBuilder::new(&existing(SYSTEM), &places, &existing(temporary))
    }

    fn search_for_node<'a>(
        &self,
        thoroughness: Thoroughness,
        is_readable: &'a dyn Fn(&Path) -> bool,
    ) -> SoftwareSearch<'a> {
        let mut search = SoftwareSearch::new(thoroughness, is_readable);
        search.program(&self.installation.node);
        for folder in split_paths(self.env.get("LD_LIBRARY_PATH").unwrap_or_default()) {
            search.search_path(&folder);
        }
        search
    }

    fn software(
        &self,
        builder: &PolicyBuilder,
        env: &Snapshot,
        thoroughness: Thoroughness,
        parts: &[PathBuf],
    ) -> Vec<Software> {
        let is_readable = |path: &Path| builder.is_readable(path);
        let mut search = self.search_for_node(thoroughness, &is_readable);
        parts.iter().for_each(|part| search.part(part, OF_PROGRAM));
        for (name, value) in env.iter() {
            match shown_as(name) {
                Shown::Program => search.program(Path::new(value)),
                Shown::Paths => split_paths(value).for_each(|path| search.search_path(&path)),
                Shown::Nothing | Shown::Toolchain => {}
            }
        }
        // A floor moves some roots to a throwaway, such as PNPM_HOME, while PATH still leads into the real one.
        for (name, value) in env.iter().chain(self.env.iter()) {
            if shown_as(name) == Shown::Toolchain && !is_throwaway(Path::new(value)) {
                search.toolchain(Path::new(value));
            }
        }
        let command = self.command.first().and_then(|program| program.to_str());
        if let Some(path) = command.filter(|command| command.contains('/')) {
            search.program(&self.facts.start.join(path));
        }
        let name = command.filter(|command| !command.contains('/'));
        for folder in split_paths(env.get("PATH").unwrap_or_default()) {
            search.folder_on_path(&folder, name);
        }
        for (path, reason) in self.facts.programs_in_home() {
            search.part(&path, reason);
        }
        search.found
    }
}

fn shown_as(variable: &Name) -> Shown {
    match rules::by_name(&variable.text()).map(|rule| rule.class) {
        Some(Class::Needed(shown)) => shown,
        _ => Shown::Nothing,
    }
}

fn existing(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<Found> {
    let found = paths.into_iter().map(|path| Found::at(path.as_ref()));
    found.flatten().collect()
}
