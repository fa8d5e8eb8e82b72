//! Where some paths lead at this moment, for a policy that does not look at the disk itself.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::base::paths;

pub struct Destinations(HashMap<PathBuf, PathBuf>);

impl Destinations {
    pub fn of<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut destinations = HashMap::new();
        for path in paths.into_iter().filter(|path| path.is_absolute()) {
            if let Ok(resolved) = paths::resolve(path) {
                destinations.insert(path.to_owned(), resolved);
            }
        }
        Self(destinations)
    }

    /// Nothing for a path that is relative, or whose links form a loop.
    pub fn get(&self, path: &Path) -> Option<&Path> {
        self.0.get(path).map(PathBuf::as_path)
    }
}
