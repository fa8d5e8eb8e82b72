//! What `--write` and `--output` take: a path or a glob, with all that lies below it.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use super::error::{Fault, Result};
use super::paths::file_name;

pub struct PathGlob {
    /// Absolute. A name such as `[id]` is taken as it stands, and as a glob as well.
    pub path: PathBuf,
    /// Its start, up to the first name that is a pattern.
    pub base: PathBuf,
    rest: Option<GlobMatcher>,
}

impl PathGlob {
    pub fn new(path: PathBuf, label: &'static str) -> Result<Self> {
        // A name that exists is no pattern, so the project may lie in a folder such as `[id]`.
        let is_pattern = |start: &&Path| {
            file_name(start).contains(['*', '?', '[', '{']) && start.symlink_metadata().is_err()
        };
        let first_pattern = path.ancestors().filter(is_pattern).last();
        let base = first_pattern
            .and_then(Path::parent)
            .unwrap_or(&path)
            .to_owned();
        let mut rest = None;
        if base != path {
            let pattern = path.strip_prefix(&base).unwrap_or(&path).to_string_lossy();
            let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
            let glob = glob.map_err(|cause| Fault::BadGlob(cause.into()).of_path(label, &path))?;
            rest = Some(glob.compile_matcher());
        }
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

    pub fn names_git(&self) -> bool {
        self.path.iter().any(|name| name == ".git")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_covers_what_it_names_and_all_below() {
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
            let parsed = PathGlob::new(project.join(output), "--output").unwrap();
            assert_eq!(
                parsed.covers(&project.join(path)),
                is_covered,
                "{output} {path}"
            );
        }
    }
}
