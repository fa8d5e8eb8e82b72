//! Which paths of the project are outputs: those named with `--output`, and each package's `coverage`.

use std::path::{Path, PathBuf};

use crate::base::error::{Fault, Result};
use crate::base::path_glob::PathGlob;
use crate::base::paths;
use crate::launch::Job;

pub struct Outputs {
    pub project: PathBuf,
    start: PathBuf,
    pub named: Vec<PathGlob>,
}

impl Outputs {
    /// Refuses, before anything runs, an output that could not be copied back.
    pub fn of(job: &Job, project: &Path) -> Result<Self> {
        let named = job.settings.output.iter().map(|path| check(path, project));
        Ok(Self {
            project: project.to_owned(),
            start: job.facts.start.clone(),
            named: named.collect::<Result<_>>()?,
        })
    }

    /// Whether `--output` names this path or a folder above it.
    pub fn names(&self, path: &Path) -> bool {
        self.named.iter().any(|output| output.covers(path))
    }

    /// Whether `--output` names this folder, or starts in it.
    pub fn reaches_into(&self, folder: &Path) -> bool {
        self.names(folder) || self.named.iter().any(|it| it.base.starts_with(folder))
    }

    /// The outermost `coverage` of a package that is this path or holds it.
    pub fn coverage_around<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let is_package = |folder: &Path| {
            let has_manifest = folder.join("package.json").is_file();
            folder.starts_with(&self.project) && (has_manifest || folder == self.start)
        };
        let named_so = path.ancestors().filter(|it| it.ends_with("coverage"));
        named_so
            .filter(|it| it.parent().is_some_and(is_package))
            .last()
    }
}

fn check(path: &Path, project: &Path) -> Result<PathGlob> {
    let output = PathGlob::new(paths::clean(path), "--output")?;
    let fault = match output.path.strip_prefix(project) {
        Err(_) => Fault::OutsideProject(project.to_owned()),
        Ok(relative) if relative.iter().any(|name| name == ".git") => Fault::InRepository,
        Ok(_) if paths::resolve(&output.base)? != output.base => Fault::ThroughLink,
        Ok(_) => return Ok(output),
    };
    Err(fault.of_path("--output", output.path))
}
