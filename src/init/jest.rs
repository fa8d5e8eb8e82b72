//! The line in jest's settings. In JSON it takes the one `globalSetup` that a config has, which a preset may need, and
//! that of each project runs before it.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::configs::{add_to_script, config_in};
use super::draft::{read, read_json};
use super::edit::script::{IMPORT, is_script};
use super::runner::Runner;
use super::{Draft, edit};
use crate::base::paths::{clean, file_name};
use crate::facts::workspace;

/// These are scripts, and have no `globalSetup`.
const PLAIN_PRESETS: [&str; 5] = [
    "ts-jest",
    "react-native",
    "jest-expo",
    "jest-preset-angular",
    "@vue/cli-plugin-unit-jest",
];
const ENDINGS: [&str; 9] = [
    "",
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".mts",
    ".cts",
    "/index.js",
    "/index.ts",
];

/// The settings of a project or of the root, as JSON.
struct Config {
    file: PathBuf,
    json: Json,
    root_dir: PathBuf,
}

/// Returns whether nothing of jest's runs before the line afterwards.
pub fn add_line(draft: &mut Draft, file: &Path) -> bool {
    let file = &named_by_manifest(file);
    if is_script(file) {
        return add_to_script(draft, file);
    }
    let config = Config::read(file);
    let mut is_covered = config.cover_global_setup(draft);
    if is_covered && config.json["globalSetup"].is_null() {
        let keys: &[_] = if is_manifest(file) {
            &["jest", "globalSetup"]
        } else {
            &["globalSetup"]
        };
        let change = format!(r#"set {} to "{}""#, keys.join("."), edit::MODULE);
        is_covered = draft.edit(file, change, |text| {
            edit::json::set(text, keys, edit::MODULE)
        });
    }
    for project in config.json["projects"].as_array().into_iter().flatten() {
        is_covered &= config.cover_project(draft, project);
    }
    is_covered
}

fn is_manifest(file: &Path) -> bool {
    file_name(file) == "package.json"
}

/// `"jest"` in a `package.json` may be the path of the config.
fn named_by_manifest(file: &Path) -> PathBuf {
    let manifest = is_manifest(file).then(|| read_json(file)).flatten();
    match manifest.unwrap_or_default()["jest"].as_str() {
        Some(path) => clean(&file.with_file_name(path)),
        None => file.to_owned(),
    }
}

impl Config {
    fn read(file: &Path) -> Self {
        let json = read_json(file).unwrap_or_default();
        let json = if is_manifest(file) {
            json["jest"].clone()
        } else {
            json
        };
        Self::new(file, json, file.parent().unwrap_or(file))
    }

    fn new(file: &Path, json: Json, folder: &Path) -> Self {
        let root_dir = from_root_dir(folder, json["rootDir"].as_str().unwrap_or_default());
        let file = file.to_owned();
        Self {
            file,
            json,
            root_dir,
        }
    }

    fn cover_project(&self, draft: &mut Draft, project: &Json) -> bool {
        let Some(pattern) = project.as_str() else {
            return Self::new(&self.file, project.clone(), &self.root_dir)
                .cover_global_setup(draft);
        };
        let pattern = pattern
            .trim_start_matches("<rootDir>")
            .trim_start_matches('/');
        let mut is_covered = true;
        for path in workspace::matching(&self.root_dir, &[pattern], usize::MAX) {
            let in_folder = || config_in(&path, Runner::Jest).unwrap_or(path.join("package.json"));
            let file = named_by_manifest(&if path.is_dir() {
                in_folder()
            } else {
                path.clone()
            });
            is_covered &= if is_script(&file) {
                add_to_script(draft, &file)
            } else {
                Self::read(&file).cover_global_setup(draft)
            };
        }
        is_covered
    }

    /// Returns whether there is no `globalSetup`, or it starts with the line afterwards.
    fn cover_global_setup(&self, draft: &mut Draft) -> bool {
        let advice = match (
            self.json["globalSetup"].as_str(),
            self.json["preset"].as_str(),
        ) {
            (Some(edit::MODULE), _) | (None, None) => return true,
            (Some(module), _) => match self.own_file(module) {
                Some(file) => return add_to_script(draft, &file),
                None => format!(
                    "Its globalSetup {module} is no file of the project, and runs unguarded."
                ),
            },
            (None, Some(preset)) if self.lacks_global_setup(preset) => return true,
            (None, Some(preset)) => format!(
                "The preset {preset} may have a globalSetup, which would run unguarded or be replaced. \
                 If it has none, set \"globalSetup\": \"{}\".",
                edit::MODULE
            ),
        };
        let remedy = format!(
            "A jest.config.mjs in place of the JSON covers it, if it starts with: {IMPORT}"
        );
        draft.leave(&self.file, format!("{advice} {remedy}"));
        false
    }

    fn own_file(&self, module: &str) -> Option<PathBuf> {
        let mut files = ENDINGS
            .iter()
            .map(|it| from_root_dir(&self.root_dir, &format!("{module}{it}")));
        files.find(|file| file.is_file() && !file.iter().any(|name| name == "node_modules"))
    }

    /// Only a preset that is JSON can be judged without running it.
    fn lacks_global_setup(&self, preset: &str) -> bool {
        if PLAIN_PRESETS
            .iter()
            .any(|plain| Path::new(preset).starts_with(plain))
        {
            return true;
        }
        let installed = self
            .root_dir
            .ancestors()
            .map(|it| it.join("node_modules").join(preset));
        let places = [from_root_dir(&self.root_dir, preset)]
            .into_iter()
            .chain(installed);
        let mut files = places.flat_map(|place| [place.join("jest-preset.json"), place]);
        let file = files.find(|file| file.is_file());
        file.is_some_and(|file| !is_script(&file) && !read(&file).contains("globalSetup"))
    }
}

fn from_root_dir(root_dir: &Path, path: &str) -> PathBuf {
    clean(&root_dir.join(path.replacen("<rootDir>", ".", 1)))
}
