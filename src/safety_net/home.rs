//! The credential and settings files of the real home. They are never opened: their sizes and times tell a change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::changes::{Change, Old};
use crate::base::identity::FileVersion;
use crate::base::paths::{children, file_name};
use crate::facts::Developer;
use crate::policy::private::{self, PlaceKind};

/// The developer's other windows write these all the time, so a change would say nothing.
const ALWAYS_CHANGING: [&str; 7] = [
    ".DS_Store",
    "history",
    "PSReadLine",
    "Keychains",
    "Credentials",
    "random_seed",
    "fish_variables",
];

pub struct NotedHome {
    home: Option<PathBuf>,
    places: BTreeSet<PathBuf>,
    versions: BTreeMap<PathBuf, FileVersion>,
}

impl NotedHome {
    pub fn of(developer: &Developer) -> Self {
        // One home may be known by two paths.
        let homes: BTreeSet<_> = developer.homes().flat_map(dunce::canonicalize).collect();
        let homes = Vec::from_iter(homes);
        let credentials = private::credentials(&homes).into_iter();
        let mut places: BTreeSet<_> = credentials.map(|(place, _)| place).collect();
        places.retain(|place| homes.iter().any(|home| place.starts_with(home)));
        // These are also found where a variable such as `XDG_CONFIG_HOME` has moved them.
        for (place, row) in private::places(&homes, &[&developer.origin]) {
            places.extend(matches!(row.kind, PlaceKind::InHome { .. }).then_some(place));
        }
        let settings = developer.folder("XDG_CONFIG_HOME", ".config");
        places.extend(settings.map(|it| it.join("git")));
        Self {
            home: developer.home.iter().flat_map(dunce::canonicalize).next(),
            versions: versions_in(&places),
            places,
        }
    }

    pub fn changes(&self) -> Vec<Change> {
        let now = versions_in(&self.places);
        let files: BTreeSet<_> = self.versions.keys().chain(now.keys()).collect();
        let change_of = |file: &PathBuf| {
            let (verb, old) = match (self.versions.get(file), now.get(file)) {
                (Some(old), Some(new)) if new.has_content_of(old) => return None,
                (Some(_), Some(_)) => ("changed", Old::Private),
                (Some(_), None) => ("gone", Old::Private),
                (None, _) => ("new", Old::Nothing),
            };
            let in_home = self.home.as_ref().and_then(|it| file.strip_prefix(it).ok());
            let name = in_home.map_or(file.clone(), |rest| Path::new("~").join(rest));
            Some(Change::new(&name, verb, old))
        };
        files.into_iter().filter_map(change_of).collect()
    }
}

/// Of a folder only the files right in it count. Those further down are caches and logs.
fn versions_in(places: &BTreeSet<PathBuf>) -> BTreeMap<PathBuf, FileVersion> {
    let is_steady = |path: &PathBuf| {
        !ALWAYS_CHANGING
            .iter()
            .any(|it| file_name(path).ends_with(it))
    };
    let mut versions = BTreeMap::new();
    for place in places.iter().filter(|it| is_steady(it)) {
        for file in children(place)
            .into_iter()
            .chain([place.clone()])
            .filter(is_steady)
        {
            // This follows symlinks, since dotfiles often are links.
            let found = file.metadata().ok().filter(|found| found.is_file());
            versions.extend(found.map(|found| (file, FileVersion::of(&found))));
        }
    }
    versions
}
