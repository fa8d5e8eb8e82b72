//! The project being tested: its folders, its `package.json` and its `.env`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::Value as Json;

use super::{Developer, ParseEnv};
use crate::base::env::Snapshot;
use crate::base::error::{At, Mistake, Result};
use crate::base::options::{self, Options};

#[derive(Default)]
pub struct Project {
    /// The nearest folder with a `package.json`.
    pub package: Option<PathBuf>,
    pub workspace: Option<PathBuf>,
    pub checkout: Option<PathBuf>,
    /// The workspace's options, then the package's.
    pub config: Options,
    pub scripts: Vec<String>,
    /// The files that an application may fall back on.
    pub dotenv: Vec<Snapshot>,
}

impl Project {
    pub fn find(start: &Path, developer: &Developer, parse_env: ParseEnv) -> Result<Self> {
        let checkout = start
            .ancestors()
            .find(|folder| folder.join(".git").exists())
            .map(PathBuf::from);
        let mut project = Self {
            checkout,
            ..Self::default()
        };
        let mut manifests = Vec::new();
        for folder in start.ancestors().filter(|folder| folder.is_absolute()) {
            let is_pnpm_workspace = folder.join("pnpm-workspace.yaml").is_file();
            let file = folder.join("package.json");
            // Above the package only a workspace counts, so a stray or broken file there is not ours to refuse.
            let matters = |text: &String| {
                project.package.is_none() || is_pnpm_workspace || text.contains("\"workspaces\"")
            };
            let manifest = read_text(&file)?
                .filter(matters)
                .map(|text| parse_manifest(&text, &file))
                .transpose()?;
            let is_workspace = is_pnpm_workspace
                || manifest
                    .as_ref()
                    .is_some_and(|json| json.get("workspaces").is_some());
            if let Some(manifest) = manifest.filter(|_| project.package.is_none() || is_workspace) {
                project.package.get_or_insert_with(|| folder.to_owned());
                manifests.push((folder, manifest));
            }
            if is_workspace {
                project.workspace = Some(folder.to_owned());
                break;
            }
        }
        for (folder, manifest) in manifests.iter().rev() {
            project
                .config
                .extend(parse_config(manifest, folder, developer)?);
            let scripts = manifest["scripts"]
                .as_object()
                .into_iter()
                .flat_map(|scripts| scripts.values());
            project
                .scripts
                .extend(scripts.filter_map(Json::as_str).map(String::from));
        }
        let mut folders: Vec<_> = [start]
            .into_iter()
            .chain(project.package.as_deref())
            .chain(project.workspace.as_deref())
            .collect();
        folders.dedup();
        let files: Vec<_> = folders
            .iter()
            .flat_map(|folder| [".env", ".env.local"].map(|name| folder.join(name)))
            .collect();
        for file in files {
            project
                .dotenv
                .extend(read_text(&file)?.map(|text| parse_env(&text)).transpose()?);
        }
        Ok(project)
    }

    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        [&self.package, &self.workspace, &self.checkout]
            .into_iter()
            .filter_map(Option::as_deref)
    }
}

/// Nothing for what is not a file that this user can read: `.env` may be a Python environment or a named pipe.
pub fn read_text(file: &Path) -> Result<Option<String>> {
    if !file.is_file() {
        return Ok(None);
    }
    match fs::read(file) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(None),
        read => Ok(Some(
            String::from_utf8_lossy(&read.at("read", file)?)
                .trim_start_matches('\u{feff}')
                .to_owned(),
        )),
    }
}

fn parse_manifest(text: &str, file: &Path) -> Result<Json> {
    let invalid = |cause| Mistake::InvalidManifest {
        file: file.to_owned(),
        cause,
    };
    Ok(serde_json::from_str(text).map_err(invalid)?)
}

fn parse_config(manifest: &Json, folder: &Path, developer: &Developer) -> Result<Options> {
    let mut options = Options::parse(
        &(&manifest["stricttest"]).into(),
        "stricttest",
        options::OF_PACKAGE,
    )
    .map_err(|error| Mistake::in_manifest(folder.join("package.json"), error))?;
    for pattern in options.keep.iter_mut().chain(&mut options.unset) {
        pattern.manifest = Some(folder.join("package.json"));
    }
    options.anchor(folder, developer.home.as_deref().unwrap_or(folder));
    Ok(options)
}
