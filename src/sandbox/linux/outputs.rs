//! Which paths of the project are outputs: those named with `--output`, and each package's `coverage`.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use crate::base::error::{Result, SandboxError};
use crate::base::paths::{self, file_name};
use crate::launch::Job;

pub struct Outputs {
    pub project: PathBuf,
    start: PathBuf,
    pub named: Vec<Output>,
}

pub struct Output {
    /// As given, but absolute.
    pub path: PathBuf,
    /// Its start, up to the first name that is a pattern.
    base: PathBuf,
    rest: Option<GlobMatcher>,
}

impl Outputs {
    /// Refuses, before anything runs, an output that could not be copied back.
    pub fn of(job: &Job, project: &Path) -> Result<Self> {
        let mut named = Vec::new();
        let from_manifest = job.facts.project.config.output.iter();
        for path in from_manifest.chain(&job.options.output) {
            named.push(Output::parse(paths::clean(path), project)?);
        }
        Ok(Self {
            project: project.to_owned(),
            start: job.facts.start.clone(),
            named,
        })
    }

    /// Whether `--output` names this path or a folder above it.
    pub fn names(&self, path: &Path) -> bool {
        self.named.iter().any(|output| output.covers(path))
    }

    pub fn bases(&self) -> Vec<&Path> {
        self.named.iter().map(|output| &*output.base).collect()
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

impl Output {
    fn parse(path: PathBuf, project: &Path) -> Result<Self> {
        let refusal = |fault| SandboxError::Output {
            path: path.clone(),
            fault,
            project: project.to_owned(),
        };
        // A name that exists is no pattern, so the project may lie in a folder such as `[id]`.
        let is_pattern = |start: &&Path| {
            file_name(start).contains(['*', '?', '[', '{']) && start.symlink_metadata().is_err()
        };
        let first_pattern = path.ancestors().filter(is_pattern).last();
        let base = first_pattern.and_then(Path::parent).unwrap_or(&path);
        let Ok(relative) = path.strip_prefix(project) else {
            return Err(refusal("is outside the project").into());
        };
        if relative.iter().any(|name| name == ".git") {
            return Err(refusal("is inside .git, which never leaves the sandbox").into());
        }
        if paths::resolve(base)? != base {
            return Err(refusal("leads through a symbolic link").into());
        }
        let mut rest = None;
        if first_pattern.is_some() {
            let pattern = path.strip_prefix(base).unwrap_or(&path).to_string_lossy();
            let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
            let glob = glob.map_err(|_| refusal("is not a valid glob"))?;
            rest = Some(glob.compile_matcher());
        }
        let base = base.to_owned();
        Ok(Self { path, base, rest })
    }

    pub fn covers(&self, path: &Path) -> bool {
        if path.starts_with(&self.path) {
            return true;
        }
        let (Some(glob), Ok(below)) = (&self.rest, path.strip_prefix(&self.base)) else {
            return false;
        };
        let mut starts = below.ancestors();
        starts.any(|start| start != Path::new("") && glob.is_match(start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_output_covers_what_it_names_and_all_below() {
        for (output, path, is_covered) in [
            ("out", "out/deep/a", true),
            ("out", "output", false),
            ("*.xml", "junit.xml", true),
            ("*.xml", "src/junit.xml", false),
            ("**/*.snap", "a.snap", true),
            ("**/*.snap", "src/deep/a.snap", true),
            ("packages/*/dist", "packages/a/dist/index.js", true),
            ("packages/*/dist", "packages/a/src/dist", false),
            ("out/*", "out", false),
            ("{a,b}.json", "b.json", true),
            ("report[1].xml", "report[1].xml", true),
        ] {
            let project = Path::new("/no/such/project");
            let parsed = Output::parse(project.join(output), project).unwrap();
            assert_eq!(
                parsed.covers(&project.join(path)),
                is_covered,
                "{output} {path}"
            );
        }
    }
}
