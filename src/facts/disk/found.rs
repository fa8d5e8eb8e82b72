//! A path with its links followed.

use std::path::{Path, PathBuf};

use crate::base::paths;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Found {
    /// Absolute, with its links resolved.
    pub path: PathBuf,
    /// Each link on the way, with its target.
    pub links: Vec<(PathBuf, PathBuf)>,
}

impl Found {
    /// Nothing unless the path is absolute and leads to something.
    pub fn at(path: &Path) -> Option<Self> {
        path.exists().then(|| Self::even_if_missing(path))?
    }

    pub fn even_if_missing(path: &Path) -> Option<Self> {
        if !path.is_absolute() {
            return None;
        }
        #[cfg(target_os = "linux")]
        if paths::look_up(path, true) != paths::Lookup::Unsure {
            return Some(Self::from(&paths::clean(path)));
        }
        let (path, links) = paths::trace(path).ok()?;
        Some(Self { path, links })
    }
}

/// For a path that is known to have no link in it.
impl<P: AsRef<Path> + ?Sized> From<&P> for Found {
    fn from(path: &P) -> Self {
        Self {
            path: path.as_ref().to_owned(),
            links: Vec::new(),
        }
    }
}
