//! What `read`, `write`, `hide` and `output` take: a path or a glob, with all that lies below it.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use walkdir::WalkDir;

use super::error::{Fault, Result};
use super::paths::file_name;

#[derive(Debug)]
pub struct PathGlob {
    /// Absolute. A name such as `[id]` is taken as it stands, and as a glob as well.
    pub path: PathBuf,
    /// Its start, up to the first name that is a pattern.
    pub base: PathBuf,
    rest: Option<GlobMatcher>,
}

pub fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

impl PathGlob {
    pub fn new(path: PathBuf, label: &'static str) -> Result<Self> {
        // A name that exists is no pattern, so the project may lie in a folder such as `[id]`.
        let is_pattern =
            |start: &&Path| has_wildcard(&file_name(start)) && start.symlink_metadata().is_err();
        let first_pattern = path.ancestors().filter(is_pattern).last();
        let base = first_pattern
            .and_then(Path::parent)
            .unwrap_or(&path)
            .to_owned();
        let mut rest = None;
        if base != path {
            let names = path.iter().skip(base.iter().count());
            let pattern = names
                .map(|name| name.to_string_lossy())
                .collect::<Vec<_>>()
                .join("/");
            let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
            let glob = glob.map_err(|cause| Fault::BadGlob(cause.into()).of_path(label, &path))?;
            rest = Some(glob.compile_matcher());
        }
        Ok(Self { path, base, rest })
    }

    /// No name in it is a pattern.
    pub fn literal(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            base: path.to_owned(),
            rest: None,
        }
    }

    /// Whether it is this very path, and not only a folder above.
    pub fn names(&self, path: &Path) -> bool {
        match (&self.rest, path.strip_prefix(&self.base)) {
            _ if path == self.path => true,
            (Some(glob), Ok(below)) => below != Path::new("") && glob.is_match(below),
            _ => false,
        }
    }

    pub fn covers(&self, path: &Path) -> bool {
        self.depth_covering(path).is_some()
    }

    /// The number of names in the outermost entry that it names, of the path and the folders above that.
    pub fn depth_covering(&self, path: &Path) -> Option<usize> {
        let starts = path.ancestors().take_while(|it| it.starts_with(&self.base));
        Some(
            starts
                .filter(|start| self.names(start))
                .last()?
                .iter()
                .count(),
        )
    }

    /// The outermost entries on the disk that it names.
    pub fn existing(&self) -> Vec<PathBuf> {
        let mut found = Vec::new();
        let walk = WalkDir::new(&self.base)
            .follow_root_links(false)
            .into_iter();
        let may_hold_more = |entry: &walkdir::DirEntry| {
            let is_named = self.names(entry.path());
            found.extend(is_named.then(|| entry.path().to_owned()));
            !is_named
        };
        walk.filter_entry(may_hold_more).for_each(drop);
        found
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
