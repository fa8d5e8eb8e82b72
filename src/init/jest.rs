//! The line in jest's settings. In JSON it takes the one `globalSetup` that a config has, which a preset may need, and
//! that of each project runs before it.

use std::path::{Path, PathBuf};

use super::command::lists;
use super::draft::{Draft, read_json};
use super::edit::{MODULE, json};
use super::runner::Runner;
use crate::base::paths::is_script;
use crate::base::paths::{clean, file_name};
use crate::facts::workspace;

/// These have no `globalSetup`.
const PLAIN_PRESETS: &str = "ts-jest react-native jest-expo jest-preset-angular";
const ENDINGS: &str = " .js .mjs .cjs .ts .mts .cts /index.js /index.ts";

/// A file that is not the root's is a project's.
pub fn add_line(draft: &mut Draft, file: &Path, is_root: bool) {
    if is_script(file) {
        return draft.add_line(file, Runner::Jest.wrapper());
    }
    let is_manifest = file_name(file) == "package.json";
    let keys = if is_manifest { &["jest"][..] } else { &[] };
    add_to_json(draft, file, keys, file.parent().unwrap_or(file), is_root);
}

/// `keys` lead to the settings, whose `rootDir` starts from `folder`.
fn add_to_json(draft: &mut Draft, file: &Path, keys: &[&str], folder: &Path, is_root: bool) {
    let pointer: String = keys.iter().map(|key| format!("/{key}")).collect();
    let settings = read_json(file).and_then(|it| it.pointer(&pointer).cloned());
    let settings = settings.unwrap_or_default();
    if let Some(path) = settings.as_str() {
        return add_to_named(draft, folder, path, is_root);
    }
    let root_dir = from_root_dir(folder, settings["rootDir"].as_str().unwrap_or_default());
    let is_plain = |preset: &&str| preset.split('/').any(|it| lists(PLAIN_PRESETS, it));
    let preset = settings["preset"].as_str().filter(|it| !is_plain(it));
    match settings["globalSetup"].as_str().or(preset) {
        None if is_root => {
            let keys = [keys, &["globalSetup"]].concat();
            let change = format!(r#"set {} to "{MODULE}""#, keys.join("."));
            draft.edit(file, change, |text| json::set(text, &keys, MODULE));
        }
        None | Some(MODULE) => {}
        Some(module) => match own_file(&root_dir, module) {
            Some(setup) if settings["globalSetup"].is_string() => draft.add_line(&setup, None),
            _ => {
                let advice = "Move these settings into a jest.config.mjs, and run init again.";
                let note = format!("A globalSetup from {module} would run unguarded. {advice}");
                draft.left.add(file, note);
            }
        },
    }
    let Some(projects) = settings["projects"].as_array().filter(|_| is_root) else {
        return draft.list_first(file, &[keys, &["setupFilesAfterEnv"]].concat(), &[MODULE]);
    };
    for index in (0..projects.len()).map(|it| it.to_string()) {
        let keys = [keys, &["projects", &index]].concat();
        add_to_json(draft, file, &keys, &root_dir, false);
    }
}

/// For a path or a glob that stands in the place of settings.
fn add_to_named(draft: &mut Draft, folder: &Path, pattern: &str, is_root: bool) {
    let pattern = pattern.replacen("<rootDir>", ".", 1);
    for path in workspace::matching(folder, &[&pattern], usize::MAX) {
        let others = [path.join("package.json"), path.clone()];
        let mut files = Runner::Jest.config_files(&path).chain(others);
        // A name that leads to another name may go round in a circle.
        let has_settings = |it: &PathBuf| !read_json(it).is_some_and(|it| it["jest"].is_string());
        if let Some(file) = files.find(|it| it.is_file()).filter(has_settings) {
            add_line(draft, &file, is_root);
        }
    }
}

fn own_file(root_dir: &Path, module: &str) -> Option<PathBuf> {
    let file_with = |ending| from_root_dir(root_dir, &format!("{module}{ending}"));
    let mut files = ENDINGS.split(' ').map(file_with);
    files.find(|file| file.is_file() && !file.iter().any(|name| name == "node_modules"))
}

fn from_root_dir(root_dir: &Path, path: &str) -> PathBuf {
    clean(&root_dir.join(path.replacen("<rootDir>", ".", 1)))
}
