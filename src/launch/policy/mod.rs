//! A job's `RunPolicy`: asks the disk what the builder needs to know.

mod implied;

use std::env::split_paths;
use std::path::{Path, PathBuf};

use super::Job;
use crate::base::env::{Name, Snapshot};
use crate::base::error::Result;
use crate::base::path_glob::PathGlob;
use crate::base::paths;
use crate::base::throwaway::is_throwaway;
use crate::facts::disk::{self, CacheFolder, Found, Software, SoftwareSearch, Thoroughness};
use crate::facts::git::Repository;
use crate::policy::builder::{PolicyBuilder, SYSTEM};
use crate::policy::private;
use crate::policy::run::{RunPolicy, SHARED_FOLDERS};
use crate::variables::CachePlace;

use crate::variables::rules::{self, Class, Shown};

impl Job<'_> {
    /// The system and Node, without a project: enough to see whether a layer starts.
    pub fn minimal_policy(&self) -> PolicyBuilder {
        let mut builder = self.builder();
        let is_readable = |path: &Path| builder.is_readable(path);
        let software = self
            .search_for_node(Thoroughness::Quick, &is_readable)
            .found;
        builder.add_software(&software);
        builder
    }

    /// `env` is the environment inside. The guard adds its own folders, and then calls `finish_policy`.
    pub fn guard_policy(&self, env: &Snapshot, caches: &[CachePlace]) -> Result<PolicyBuilder> {
        let mut builder = self.common_policy(env, caches, Thoroughness::Quick)?;
        #[cfg(target_os = "linux")]
        {
            let mounts = disk::second_mounts(builder.homes());
            for (original, second) in mounts.of_homes {
                builder.add_second_mount(&original, &second);
            }
            for folder in mounts.of_proc {
                builder.close(&folder);
            }
        }
        implied::add_scripts(&mut builder, &self.command, &self.facts.start);
        implied::add_linked_dependencies(&mut builder, self.facts);
        implied::add_output_files(&mut builder, &self.command)?;
        self.add_file_options(&mut builder)?;
        builder.add_targets(&self.settings.connect);
        Ok(builder)
    }

    pub fn sandbox_policy(&self, env: &Snapshot, caches: &[CachePlace]) -> Result<RunPolicy> {
        let mut builder = self.common_policy(env, caches, Thoroughness::Complete)?;
        for glob in self.hidden()? {
            for path in glob.existing().iter().filter_map(|path| Found::at(path)) {
                builder.add_hidden_entry(&path.path);
            }
            builder.add_hidden(glob);
        }
        Ok(finish_policy(builder))
    }

    /// The project and the options for its files, for those who build no walls.
    pub fn project_policy(&self) -> Result<RunPolicy> {
        let mut builder = self.builder();
        self.add_project(&mut builder)?;
        self.add_file_options(&mut builder)?;
        Ok(builder.finish(&[]))
    }

    pub fn add_project(&self, builder: &mut PolicyBuilder) -> Result<()> {
        let project = &self.facts.project;
        let package = project.package.as_deref().and_then(Found::at);
        builder.add_project(
            &self.facts.start,
            package.as_ref(),
            &existing(project.folders()),
        )
    }

    fn add_file_options(&self, builder: &mut PolicyBuilder) -> Result<()> {
        for path in &self.settings.write {
            let glob = PathGlob::new(paths::resolve(path)?, "--write")?;
            let nearest = glob
                .path
                .ancestors()
                .find(|it| it.is_dir())
                .map(PathBuf::from);
            builder.add_write(glob, &nearest.unwrap_or_default())?;
        }
        for path in &self.settings.read {
            for glob in both_ends(path, "--read")? {
                if glob.path.starts_with(builder.project()) {
                    builder.add_read_only(glob);
                }
            }
        }
        for glob in self.hidden()? {
            builder.add_hidden(glob);
        }
        Ok(())
    }

    fn hidden(&self) -> Result<Vec<PathGlob>> {
        let mut globs = Vec::new();
        for path in &self.settings.hide {
            globs.extend(both_ends(path, "--hide")?);
        }
        Ok(globs)
    }

    fn common_policy(
        &self,
        env: &Snapshot,
        caches: &[CachePlace],
        thoroughness: Thoroughness,
    ) -> Result<PolicyBuilder> {
        let facts = self.facts;
        let mut builder = self.builder();
        self.add_project(&mut builder)?;
        let project = builder.project().to_owned();
        if thoroughness == Thoroughness::Complete {
            for path in disk::closed_to_others(Path::new("/etc")) {
                builder.close(&path);
            }
        }

        // Node looks for packages in every folder above the project.
        let above = project.ancestors().skip(1);
        let mut parts: Vec<_> = above.map(|it| it.join("node_modules")).collect();
        // In a submodule, the workspace around it may be a checkout too.
        for folder in facts
            .start
            .ancestors()
            .take_while(|it| it.starts_with(&project))
        {
            if let Some(modules) = Found::at(&folder.join("node_modules")) {
                builder.add_modules(&modules);
            }
            let Some(repository) = Repository::at(folder) else {
                continue;
            };
            for store in existing([&repository.common, &repository.own]) {
                builder.add_repository(&store);
            }
            parts.extend(repository.borrowed_objects());
        }
        for (cache, place) in caches {
            for folder in CacheFolder::all_at(cache, place) {
                builder.add_cache(&folder)?;
            }
        }
        for path in &self.settings.read {
            // `package.json` may protect what only some checkouts have. A typing mistake in a flag is named.
            let may_be_missing = paths::resolve(path)?.starts_with(&project)
                && (facts.project.config.read.contains(path)
                    || PathGlob::new(path.clone(), "--read")?.base != *path);
            let found = Found::at(path);
            if found.is_some() || !may_be_missing {
                builder.add_read(path, found.as_ref())?;
            }
        }
        let software = self.software(&builder, env, thoroughness, &parts);
        builder.add_software(&software);
        Ok(builder)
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
        parts.iter().for_each(|part| search.part(part));
        for (name, value) in env.iter() {
            match shown_as(name) {
                Shown::Program => search.program(Path::new(value)),
                Shown::Paths => split_paths(value).for_each(|path| search.search_path(&path)),
                Shown::Nothing | Shown::Toolchain => {}
            }
        }
        search.preloads(
            &env.get("NODE_OPTIONS")
                .unwrap_or_default()
                .to_string_lossy(),
        );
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
        for path in self.facts.programs_in_home() {
            search.part(&path);
        }
        search.found
    }
}

pub fn finish_policy(builder: PolicyBuilder) -> RunPolicy {
    builder.finish(&existing(SHARED_FOLDERS))
}

/// Where the path leads and, if its last name is a symlink, that symlink too.
fn both_ends(path: &Path, label: &'static str) -> Result<Vec<PathGlob>> {
    let mut ends = vec![paths::resolve(path)?];
    if let (Some(folder), Some(name)) = (path.parent(), path.file_name()) {
        ends.push(paths::resolve(folder)?.join(name));
    }
    ends.dedup();
    ends.into_iter()
        .map(|end| PathGlob::new(end, label))
        .collect()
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
