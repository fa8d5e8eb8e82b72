//! What the sandbox shows, as data. Nothing here starts or creates anything.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::base::paths;

#[derive(Clone, Debug, PartialEq)]
pub enum Mount {
    ReadOnly {
        source: PathBuf,
        path: PathBuf,
    },
    Writable {
        source: PathBuf,
        path: PathBuf,
    },
    Link {
        target: PathBuf,
        path: PathBuf,
    },
    /// Shows the real folder, and keeps what is written in `upper`.
    Overlay {
        upper: PathBuf,
        work: PathBuf,
        path: PathBuf,
    },
}

impl Mount {
    pub fn arguments(&self) -> Vec<&OsStr> {
        match self {
            Self::ReadOnly { source, path } => {
                vec!["--ro-bind".as_ref(), source.as_ref(), path.as_ref()]
            }
            Self::Writable { source, path } => {
                vec!["--bind".as_ref(), source.as_ref(), path.as_ref()]
            }
            Self::Link { target, path } => {
                vec!["--symlink".as_ref(), target.as_ref(), path.as_ref()]
            }
            Self::Overlay { upper, work, path } => {
                vec![
                    "--overlay-src".as_ref(),
                    path.as_ref(),
                    "--overlay".as_ref(),
                    upper.as_ref(),
                    work.as_ref(),
                    path.as_ref(),
                ]
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Real,
    Link(PathBuf),
    /// A real file that a shown folder would otherwise bring along.
    Blank,
    /// Starts empty, even inside a shown folder.
    Empty,
    Copy,
}

/// The sandbox's root is a scratch folder, so a path that is not listed here does not exist inside.
#[derive(Default)]
pub struct View(BTreeMap<PathBuf, Kind>);

impl View {
    /// Recreates the links on the way to a path, and returns where they lead if something is there.
    pub fn follow(&mut self, path: &Path) -> Option<PathBuf> {
        let (resolved, links) = paths::trace(path)
            .ok()
            .filter(|(resolved, _)| path.is_absolute() && resolved.exists())?;
        self.0.extend(
            links
                .into_iter()
                .map(|(link, target)| (link, Kind::Link(target))),
        );
        Some(resolved)
    }

    /// Shows a real file or folder, read-only.
    pub fn show(&mut self, path: &Path) {
        self.mark(path, Kind::Real);
    }

    pub fn blank(&mut self, path: &Path) {
        if let Ok(resolved) = path.canonicalize() {
            self.0.insert(resolved, Kind::Blank);
        }
    }

    pub fn empty(&mut self, path: &Path) {
        self.mark(path, Kind::Empty);
    }

    /// The scratch root holds a copy at this path.
    pub fn copy(&mut self, path: &Path) {
        self.0.insert(path.to_owned(), Kind::Copy);
    }

    /// Whether what is at this resolved path is already there inside.
    pub fn covers(&self, path: &Path) -> bool {
        matches!(
            path.ancestors().find_map(|folder| self.0.get(folder)),
            Some(Kind::Real | Kind::Copy)
        )
    }

    fn mark(&mut self, path: &Path, kind: Kind) {
        if let Some(resolved) = self
            .follow(path)
            .filter(|resolved| resolved.parent().is_some())
        {
            self.0.entry(resolved).or_insert(kind);
        }
    }

    /// The folders to create in the scratch root.
    pub fn empty_folders(&self) -> impl Iterator<Item = &Path> {
        self.0
            .iter()
            .filter(|(_, kind)| **kind == Kind::Empty)
            .map(|(path, _)| path.as_path())
    }

    /// Parents come first. `root` is the scratch root and `blank` an empty file.
    pub fn mounts(&self, root: &Path, blank: &Path) -> Vec<Mount> {
        let mut mounts = Vec::new();
        let mut around: Vec<(&Path, &Kind)> = Vec::new();
        for (path, kind) in &self.0 {
            around.retain(|(outer, _)| path.starts_with(outer));
            let outer = around.last().map_or(&Kind::Empty, |(_, kind)| kind);
            let at = path.clone();
            match (outer, kind) {
                (Kind::Empty, Kind::Real) => mounts.push(Mount::ReadOnly {
                    source: at.clone(),
                    path: at,
                }),
                (Kind::Empty, Kind::Link(target)) => mounts.push(Mount::Link {
                    target: target.clone(),
                    path: at,
                }),
                (Kind::Empty, Kind::Copy) => {}
                (Kind::Real, Kind::Blank) => mounts.push(Mount::ReadOnly {
                    source: blank.to_owned(),
                    path: at,
                }),
                (Kind::Real, Kind::Empty | Kind::Copy) => mounts.push(Mount::Writable {
                    source: inside(root, path),
                    path: at,
                }),
                _ => continue,
            }
            around.push((path, kind));
        }
        mounts
    }
}

/// Where an absolute path of the sandbox is in the scratch root.
pub fn inside(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_home_inside_a_shown_folder_is_emptied_and_its_project_and_programs_come_back() {
        let entries = [
            ("/usr", Kind::Real),
            ("/usr/bin", Kind::Real),
            ("/usr/etc/npmrc", Kind::Blank),
            ("/usr/home/dev", Kind::Empty),
            ("/usr/home/dev/app", Kind::Copy),
            ("/usr/home/dev/app/node_modules/.bin", Kind::Real),
            ("/usr/home/dev/bin", Kind::Real),
            ("/usr/home/dev/tool", Kind::Link("bin/tool".into())),
            ("/usr/src/lib", Kind::Copy),
            ("/opt/npmrc", Kind::Blank),
        ];
        let view = View(
            entries
                .into_iter()
                .map(|(path, kind)| (path.into(), kind))
                .collect(),
        );
        let mounts = view.mounts(Path::new("/scratch"), Path::new("/blank"));
        let lines: Vec<_> = mounts
            .iter()
            .map(|mount| mount.arguments().join(" ".as_ref()))
            .collect();
        assert_eq!(
            lines,
            [
                "--ro-bind /usr /usr",
                "--ro-bind /blank /usr/etc/npmrc",
                "--bind /scratch/usr/home/dev /usr/home/dev",
                "--ro-bind /usr/home/dev/bin /usr/home/dev/bin",
                "--symlink bin/tool /usr/home/dev/tool",
                "--bind /scratch/usr/src/lib /usr/src/lib",
            ]
        );
    }
}
