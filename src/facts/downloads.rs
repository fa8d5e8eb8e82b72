//! The programs that the project's own dependencies have downloaded into the home.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use yaml_rust2::YamlLoader;

use super::text_files::text_or_nothing;
use super::toolchains::Pin;
use super::{Developer, Manifest, Project};
use crate::base::env::Snapshot;
use crate::base::paths;
use crate::base::throwaway::is_throwaway;
use crate::options::caches::CACHES;

pub fn pins(developer: &Developer, project: &Project, env: &Snapshot) -> Vec<Pin> {
    let mut found = Vec::new();
    for cache in CACHES.iter() {
        if cache.packages.is_empty() && cache.name != "corepackHome" {
            continue;
        }
        let Ok(place) = cache.locate(developer, env) else {
            continue;
        };
        // The developer's own setting need not be a folder: to Playwright, 0 means inside node_modules.
        let is_chosen = cache.setting(env).is_some();
        let is_used = match cache.name {
            _ if !is_chosen && !place.is_dir() => false,
            "corepackHome" => project
                .manifests
                .iter()
                .any(Manifest::names_package_manager),
            // The variable would win over the project's own choice.
            "puppeteerCache" if !is_chosen && chooses_puppeteers_folder(project) => false,
            _ => depends_on(project, cache.packages),
        };
        if is_used {
            found.push((cache.variable.to_owned(), place.into()));
        }
    }
    found
}

/// The store that pnpm linked the project's `node_modules` from. If `pnpm install` sees any other, it empties that
/// folder first, and offline or under the guard it cannot fill it again.
pub fn pnpm_store(root: &Path) -> Option<PathBuf> {
    let text = text_or_nothing(&root.join("node_modules/.modules.yaml"));
    // The file is YAML or JSON, by version. Either has the key on a line of its own, near the end.
    let (_, rest) = text
        .rsplit_once("\nstoreDir:")
        .or_else(|| text.rsplit_once("\"storeDir\":"))?;
    // The file can be huge, so only this value is parsed. YAML moves a long text to the indented lines after `>-`.
    let mut lines = rest.lines();
    let first = lines.next()?.trim().trim_end_matches(',');
    let folded = lines.take_while(|line| first == ">-" && line.starts_with(' '));
    let scalar = folded.fold(first.to_owned(), |text, line| text + "\n" + line);
    let documents = YamlLoader::load_from_str(&scalar).ok()?;
    // pnpm adds the version of the store's layout, such as `v11`, to the folder that it is given.
    let store = Path::new(documents.first()?.as_str()?).parent()?;
    (store.is_absolute() && !is_throwaway(store)).then(|| store.to_owned())
}

/// By name, or through another dependency or another package of the workspace. Those install the first of `packages`.
fn depends_on(project: &Project, packages: &str) -> bool {
    let names = |manifest: &Manifest| packages.split(' ').any(|name| manifest.depends_on(name));
    let first = packages.split(' ').next().unwrap_or_default();
    let places = ["node_modules", "node_modules/.pnpm/node_modules"];
    let is_installed = |root: &Path| places.iter().any(|it| root.join(it).join(first).is_dir());
    project.manifests.iter().any(names) || project.root().is_some_and(is_installed)
}

/// Its settings are in `package.json`, or in a file such as `.puppeteerrc.cjs` or `.config/puppeteer.config.js`.
fn chooses_puppeteers_folder(project: &Project) -> bool {
    let manifests = project.manifests.iter();
    let in_manifests = manifests.map(|it| it.json["puppeteer"].to_string());
    let folders = project.package.as_deref().into_iter().chain(project.root());
    let in_files = folders
        .flat_map(|folder| [folder.to_owned(), folder.join(".config")])
        .flat_map(|folder| paths::children(&folder))
        .filter(|file| paths::file_name(file).contains("puppeteer"))
        .map(|file| text_or_nothing(&file));
    in_manifests
        .chain(in_files)
        .any(|text| text.contains("cacheDirectory"))
}

/// The folders outside the project from whose archives Yarn's Plug'n'Play loads packages. Its own table names them,
/// wherever the developer's settings have put the global cache.
pub fn yarn_caches(root: &Path) -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::new();
    for table in [".pnp.cjs", ".pnp.data.json"] {
        let text = text_or_nothing(&root.join(table));
        for entry in text.split("\"packageLocation\":").skip(1) {
            let location = entry.split('"').nth(1).unwrap_or_default();
            if let Some((archive, _)) = location.split_once(".zip/") {
                let archive = paths::clean(&root.join(archive));
                folders.extend(archive.parent().map(PathBuf::from));
            }
        }
    }
    folders.retain(|folder| !folder.starts_with(root));
    folders
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_store_is_read_however_pnpm_wrote_it() {
        for text in [
            "a: 1\nstoreDir: /it's a/store/v3\nb: 2\n",
            "a: 1\r\nstoreDir: '/it''s a/store/v3'\r\nb: 2\r\n",
            "a: 1\nstoreDir: >-\n  /it's\n  a/store/v10\nb:\n  - c\n",
            "{\n  \"storeDir\": \"\\u002fit's a/store/v11\",\n  \"b\": 2\n}",
        ] {
            let root = tempfile::tempdir().unwrap();
            fs::create_dir(root.path().join("node_modules")).unwrap();
            fs::write(root.path().join("node_modules/.modules.yaml"), text).unwrap();
            let expected = PathBuf::from("/it's a/store");
            assert_eq!(pnpm_store(root.path()), Some(expected), "{text}");
        }
    }
}
