//! After the run: copies the outputs back, and tells what else was changed and is about to be thrown away.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::copy::{Stamp, fill};
use super::mounts::inside;
use super::workspace::{Workspace, stays_in_place};
use crate::base::error::{At, Error, Result, notice};
use crate::base::paths;
use crate::base::throwaway::is_throwaway;
use crate::launch::Job;

const MOST_NAMED: usize = 3;
/// A build that writes the same bytes again has changed nothing. Larger files are not compared.
const LARGEST_COMPARED: u64 = 1 << 20;

pub struct Outputs {
    project: PathBuf,
    paths: Vec<PathBuf>,
    started: SystemTime,
}

impl Outputs {
    /// Refuses, before anything runs, an output that could not be copied back.
    pub fn check(job: &Job, project: &Path) -> Result<Self> {
        let named = job
            .facts
            .project
            .config
            .output
            .iter()
            .chain(&job.options.output);
        let mut paths: Vec<_> = named.map(|path| paths::clean(path)).collect();
        for path in &paths {
            let fault = match path.strip_prefix(project) {
                Err(_) => "is outside the project",
                Ok(relative) if relative.iter().any(|name| name == ".git") => {
                    "is inside .git, which never leaves the sandbox"
                }
                Ok(_) if paths::resolve(path)? != *path => "leads through a symbolic link",
                Ok(_) => continue,
            };
            return Err(Error::Argument(format!(
                "--output {} {fault}. Name a plain path in {}.",
                path.display(),
                project.display()
            )));
        }
        paths.push(job.facts.start.join("coverage"));
        paths.extend(
            job.facts
                .project
                .package
                .iter()
                .map(|package| package.join("coverage")),
        );
        Ok(Self {
            project: project.to_owned(),
            paths,
            started: SystemTime::now(),
        })
    }

    /// Returns whether every output came back. The real project only ever gains or replaces whole files.
    pub fn bring_back(&self, workspace: &Workspace) -> bool {
        let (mut is_complete, mut others, mut seen) = (true, Vec::new(), HashSet::new());
        let uppers = workspace
            .overlays
            .iter()
            .filter(|overlay| overlay.real.starts_with(&self.project));
        let trees = uppers
            .map(|overlay| (overlay.upper.clone(), &overlay.real))
            .chain([(inside(&workspace.root, &self.project), &self.project)]);
        for (copy, real) in trees {
            let real_path = |path: &Path| real.join(path.strip_prefix(&copy).unwrap_or(path));
            let walk = WalkDir::new(&copy).follow_root_links(false).into_iter();
            for entry in walk.filter_entry(|entry| self.is_watched(&real_path(entry.path()))) {
                let (path, found) = match entry {
                    Ok(entry) if entry.file_type().is_dir() => continue,
                    Ok(entry) => (entry.path().to_owned(), fs::symlink_metadata(entry.path())),
                    Err(error) => (error.path().unwrap_or(&copy).to_owned(), Err(error.into())),
                };
                let target = real_path(&path);
                seen.insert(target.clone());
                if found.as_ref().is_ok_and(|found| {
                    workspace.copier.stamps.get(&target) == Some(&Stamp::of(found))
                }) {
                    continue;
                }
                if self.is_output(&target) {
                    let copied = found
                        .at("copy back", &target)
                        .and_then(|found| self.copy_back(&path, &found, &target));
                    is_complete &= copied.map_err(notice).is_ok();
                } else if !has_same_bytes(&path, &target) {
                    others.push(target);
                }
            }
        }
        let removed = workspace
            .copier
            .stamps
            .keys()
            .filter(|path| !seen.contains(*path) && path.starts_with(&self.project));
        others.extend(removed.filter(|path| !self.is_output(path)).cloned());
        self.mention(others);
        is_complete
    }

    fn is_output(&self, path: &Path) -> bool {
        self.paths.iter().any(|output| path.starts_with(output))
    }

    fn is_watched(&self, path: &Path) -> bool {
        let touches_output = || {
            self.paths
                .iter()
                .any(|output| output.starts_with(path) || path.starts_with(output))
        };
        !path.ends_with(".git")
            && !is_throwaway(path.strip_prefix(&self.project).unwrap_or(path))
            && (!stays_in_place(path) || path == self.project || touches_output())
    }

    fn copy_back(&self, copy: &Path, found: &fs::Metadata, target: &Path) -> Result<()> {
        let leave = |why: &str| {
            notice(format_args!(
                "{} was not copied back: {why}.",
                target.display()
            ));
            Ok(())
        };
        if found.is_symlink() {
            return leave("it is a symbolic link");
        } else if !found.is_file() {
            return Ok(());
        } else if paths::resolve(target)? != target {
            let refusal = Err(io::Error::other(
                "its path in the real project leads through a symbolic link",
            ))
            .at("copy back", target);
            return refusal.map_err(|error| {
                error
                    .with_remedy("Replace the link with a folder, or let the tool write elsewhere.")
            });
        }
        if fs::metadata(target).is_ok_and(|real| paths::changed_at(&real) > self.started) {
            return leave("the real file was changed during the run");
        }
        let replace = || {
            let folder = target.parent().unwrap_or(target);
            fs::create_dir_all(folder)?;
            let mut temporary = tempfile::Builder::new()
                .prefix("stricttest-")
                .tempfile_in(folder)?;
            fill(&mut File::open(copy)?, temporary.as_file_mut())?;
            temporary.persist(target).map(drop).map_err(io::Error::from)
        };
        replace().at("copy back", target)
    }

    fn mention(&self, mut changed: Vec<PathBuf>) {
        changed.retain(|path| {
            !path
                .ancestors()
                .take_while(|folder| *folder != self.project)
                .any(|folder| folder.ends_with(".git") || stays_in_place(folder))
        });
        changed.sort();
        let names: Vec<_> = changed
            .iter()
            .take(MOST_NAMED)
            .map(|path| format!("{:?}", path.strip_prefix(&self.project).unwrap_or(path)))
            .collect();
        let more = if changed.len() > MOST_NAMED {
            format!(" and {} more", changed.len() - MOST_NAMED)
        } else {
            String::new()
        };
        if !changed.is_empty() {
            notice(format_args!(
                "the run changed {}{more} in the throwaway copy only. Use --output PATH to keep a change.",
                names.join(", ")
            ));
        }
    }
}

fn has_same_bytes(copy: &Path, real: &Path) -> bool {
    let small = |path: &Path| {
        fs::symlink_metadata(path)
            .ok()
            .filter(|found| found.is_file() && found.len() <= LARGEST_COMPARED)
    };
    let shape = |path: &Path| small(path).map(|found| (found.len(), found.mode()));
    shape(copy).is_some()
        && shape(copy) == shape(real)
        && fs::read(copy).ok() == fs::read(real).ok()
}
