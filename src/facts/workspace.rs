//! What the globs of a workspace, or of jest's `projects`, name.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use walkdir::{DirEntry, WalkDir};
use yaml_rust2::{Yaml, YamlLoader};

use super::Manifest;
use super::text_files::text_or_nothing;
use crate::base::path_glob::PathGlob;
use crate::base::paths::clean;

/// Not each of these has a `package.json`. A `**` is followed `deepest` folders down.
pub fn members(root: &Path, manifest: Option<&Manifest>, deepest: usize) -> Vec<PathBuf> {
    let of_pnpm = YamlLoader::load_from_str(&text_or_nothing(&root.join("pnpm-workspace.yaml")))
        .unwrap_or_default();
    let lists = of_pnpm.iter().filter_map(|it| it["packages"].as_vec());
    let mut patterns: Vec<_> = lists.flatten().filter_map(Yaml::as_str).collect();
    if let Some(workspaces) = manifest.map(|it| &it.json["workspaces"]) {
        // Yarn also takes an object.
        let list = workspaces.get("packages").unwrap_or(workspaces).as_array();
        patterns.extend(list.into_iter().flatten().filter_map(Json::as_str));
    }
    let found = matching(root, &patterns, deepest).into_iter();
    found.filter(|folder| folder != root).collect()
}

/// A pattern that starts with `!` takes its matches out.
pub fn matching(root: &Path, patterns: &[&str], deepest: usize) -> BTreeSet<PathBuf> {
    let glob_of = |pattern: &str| PathGlob::new(clean(&root.join(pattern)), "workspaces").ok();
    let excluded = patterns
        .iter()
        .filter_map(|it| glob_of(it.strip_prefix('!')?));
    let excluded: Vec<_> = excluded.collect();
    let mut found = BTreeSet::new();
    for pattern in patterns.iter().filter(|it| !it.starts_with('!')) {
        let Some(glob) = glob_of(pattern) else {
            continue;
        };
        let depth = if pattern.contains("**") {
            deepest
        } else {
            glob.path.iter().count() - glob.base.iter().count()
        };
        let walk = WalkDir::new(&glob.base).max_depth(depth).into_iter();
        for entry in walk.filter_entry(is_searched).flatten() {
            let path = entry.into_path();
            // Package managers match `a/**` against the path of the `package.json`, so it covers `a` too.
            let is_excluded =
                |it: &PathGlob| it.names(&path) || it.names(&path.join("package.json"));
            if glob.names(&path) && !excluded.iter().any(is_excluded) {
                found.insert(path);
            }
        }
    }
    found
}

fn is_searched(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0 || !(name == "node_modules" || name.starts_with('.'))
}
