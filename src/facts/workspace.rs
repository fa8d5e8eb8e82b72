//! What the globs of a workspace, or of jest's `projects`, name.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use serde_json::Value as Json;
use walkdir::{DirEntry, WalkDir};
use yaml_rust2::{Yaml, YamlLoader};

use super::Manifest;
use super::project::text_or_nothing;
use crate::base::path_glob::has_wildcard;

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
    let excluded = patterns
        .iter()
        .filter_map(|it| matcher(it.strip_prefix('!')?));
    let excluded: Vec<_> = excluded.collect();
    let mut found = BTreeSet::new();
    for pattern in patterns.iter().filter(|it| !it.starts_with('!')) {
        let Some(glob) = matcher(pattern) else {
            continue;
        };
        let names: Vec<_> = Path::new(glob.glob().glob()).iter().collect();
        let is_plain = |name: &&&std::ffi::OsStr| !has_wildcard(&name.to_string_lossy());
        let base: PathBuf = names.iter().take_while(is_plain).collect();
        let depth = if pattern.contains("**") {
            deepest
        } else {
            names.len() - base.iter().count()
        };
        let walk = WalkDir::new(root.join(base)).max_depth(depth).into_iter();
        for entry in walk.filter_entry(is_searched).flatten() {
            let relative = entry.path().strip_prefix(root).unwrap_or(entry.path());
            // Package managers match `a/**` against the path of the `package.json`, so it covers `a` too.
            let inside = relative.join("package.json");
            let is_excluded = |it: &GlobMatcher| it.is_match(relative) || it.is_match(&inside);
            if glob.is_match(relative) && !excluded.iter().any(is_excluded) {
                found.insert(entry.into_path());
            }
        }
    }
    found
}

fn matcher(pattern: &str) -> Option<GlobMatcher> {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let glob = GlobBuilder::new(pattern).literal_separator(true).build();
    Some(glob.ok()?.compile_matcher())
}

fn is_searched(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0 || !(name == "node_modules" || name.starts_with('.'))
}
