//! Decides what of the machine a run gets: the folders to copy, and the view of everything else.

use std::fs;
use std::path::{Path, PathBuf};

use super::mounts::View;
use super::programs::Programs;
use super::system;
use crate::base::caches::Cache;
use crate::base::env::Snapshot;
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::facts::Facts;
use crate::launch::Job;

pub struct Layout {
    pub project: PathBuf,
    /// Git's folders that lie outside the project, and preserved caches.
    pub other_copies: Vec<PathBuf>,
    pub view: View,
}

/// The whole checkout or workspace around the working directory.
pub fn project_root(facts: &Facts, temporary_directory: &Path) -> Result<PathBuf> {
    let is_too_wide = |folder: &Path| {
        folder.parent().is_none()
            || temporary_directory == folder
            || facts.developer.is_at_or_above_home(folder)
    };
    if is_too_wide(&facts.start) {
        return Err(Error::Unsupported(format!(
            "{} is your home, the temporary directory or a folder above the home, \
             and the sandbox would copy all of it.\n\
             Change into the project's folder first.",
            facts.start.display()
        )));
    }
    // A repository of dotfiles in the home is not this project's checkout.
    let around = facts
        .project
        .folders()
        .filter(|folder| !is_too_wide(folder));
    Ok(around
        .min_by_key(|folder| folder.as_os_str().len())
        .unwrap_or(&facts.start)
        .to_owned())
}

/// The system's folders and Node: all that it takes to start the sandbox.
pub fn minimal_view(job: &Job, temporary_directory: &Path) -> View {
    let mut view = View::default();
    system::show(&mut view);
    let scratch = [
        temporary_directory,
        Path::new("/tmp"),
        Path::new("/var/tmp"),
    ];
    job.facts
        .developer
        .homes()
        .chain(scratch)
        .for_each(|folder| view.empty(folder));
    let mut programs = Programs::new(&mut view, &job.facts.developer, temporary_directory);
    programs.program(&job.installation.node);
    std::env::split_paths(job.env.get("LD_LIBRARY_PATH").unwrap_or_default())
        .for_each(|folder| programs.whole(&folder));
    view
}

impl Layout {
    /// `env` is the environment inside.
    pub fn plan(
        job: &Job,
        project: PathBuf,
        caches: &[(&Cache, PathBuf)],
        env: &Snapshot,
    ) -> Result<Self> {
        let (facts, temporary_directory) = (job.facts, job.facts.temporary_directory(&job.env));
        let mut view = minimal_view(job, &temporary_directory);
        let (git_folders, borrowed_objects) = git_folders(
            facts
                .project
                .checkout
                .as_deref()
                .filter(|checkout| checkout.starts_with(&project)),
        );
        let mut wanted = git_folders;
        for (cache, place) in caches {
            wanted.extend(parts_of(cache, place, facts)?);
        }
        let mut other_copies: Vec<_> = wanted.iter().filter_map(|path| view.follow(path)).collect();
        other_copies.retain(|path| {
            !path.starts_with(&project) && !facts.developer.is_at_or_above_home(path)
        });
        other_copies.sort();
        other_copies.dedup_by(|inner, outer| inner.starts_with(outer));
        other_copies
            .iter()
            .chain([&project])
            .for_each(|path| view.copy(path));

        for path in facts.project.config.read.iter().chain(&job.options.read) {
            let refuse = |why: &str| Error::Argument(format!("--read {}: {why}.", path.display()));
            let resolved = view
                .follow(path)
                .ok_or_else(|| refuse("there is no such file or folder"))?;
            if facts.developer.is_at_or_above_home(&resolved)
                || resolved == paths::resolve(&temporary_directory)?
            {
                return Err(refuse(
                    "that would show the whole home or temporary directory. Name something inside it",
                ));
            }
            view.show(&resolved);
        }
        let mut programs = Programs::new(&mut view, &facts.developer, &temporary_directory);
        // Node looks for packages in every folder above the project.
        let modules = project
            .ancestors()
            .skip(1)
            .map(|folder| folder.join("node_modules"));
        modules
            .chain(borrowed_objects)
            .for_each(|folder| programs.whole(&folder));
        programs.show_named_by(env);
        if let Some(command) = job.command.first().filter(|command| command.contains('/')) {
            programs.program(&facts.start.join(command));
        }
        Ok(Self {
            project,
            other_copies,
            view,
        })
    }
}

fn parts_of(cache: &Cache, place: &Path, facts: &Facts) -> Result<Vec<PathBuf>> {
    let mut parts = Vec::new();
    // GOPATH is a list, and values such as GOCACHE=off are no paths.
    for folder in std::env::split_paths(place).filter(|folder| folder.is_absolute()) {
        let visible = match cache.name {
            "pythonUserBase" => vec![folder.join("lib"), folder.join("bin")],
            _ => cache
                .without_secrets(&folder)
                .unwrap_or_else(|| vec![folder.clone()]),
        };
        if facts
            .developer
            .is_at_or_above_home(&paths::resolve(&folder)?)
        {
            return Err(Error::Unsupported(format!(
                "The cache {0} contains your home, so the sandbox will not show it.\n\
                 Point {1} at a folder of its own, or do not preserve {0}.",
                cache.name, cache.variable
            )));
        }
        parts.extend(visible);
    }
    Ok(parts)
}

/// The repository of a linked worktree or a submodule, and the objects that it borrows from other repositories.
fn git_folders(checkout: Option<&Path>) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let Some(checkout) = checkout else {
        return Default::default();
    };
    let lines = |file: PathBuf| {
        fs::read_to_string(file)
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let dot_git = checkout.join(".git");
    let own = lines(dot_git.clone())
        .first()
        .and_then(|line| line.strip_prefix("gitdir: "))
        .map_or(dot_git, |path| checkout.join(path));
    let common = lines(own.join("commondir"))
        .first()
        .map_or_else(|| own.clone(), |path| own.join(path));
    let borrowed = lines(common.join("objects/info/alternates"))
        .iter()
        .map(|path| common.join("objects").join(path))
        .collect();
    (
        [own, common]
            .into_iter()
            .filter(|folder| folder.join("HEAD").is_file())
            .collect(),
        borrowed,
    )
}
