//! Finds the settings of each runner, and adds the line to them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::draft::{read, read_json};
use super::runner::Runner;
use super::scripts::{Command, Scripts, value_of};
use super::{Draft, Package, edit, jest};
use crate::base::paths::file_name;

/// With one of these a runner loads no config that is known here, or cannot start again.
const BYPASSES: [&str; 11] = [
    "--inspect",
    "--inspect-brk",
    "--inspect-wait",
    "--no-config",
    "--no-package",
    "--package",
    "--root",
    "--rootDir",
    "--globalSetup",
    "--projects",
    "--preset",
];
const PRELOADS: [&str; 5] = [
    "-r",
    "--require",
    "--import",
    "--loader",
    "--experimental-loader",
];

pub fn runners_of(package: &Package, scripts: &Scripts) -> BTreeSet<Runner> {
    let steps = scripts.0.values().flat_map(|line| scripts.steps(line));
    let mut runners: BTreeSet<_> = steps
        .filter_map(|it| Some(it.command.runner()?.0))
        .collect();
    let has_own_config = |runner: &Runner| {
        let config = config_in(&package.folder, *runner);
        let is_vites = |file: &PathBuf| file_name(file).starts_with("vite.");
        config.is_some_and(|file| !is_vites(&file)) || has_member(package, *runner)
    };
    runners.extend(Runner::WITH_CONFIG.into_iter().filter(has_own_config));
    // The root of a workspace often holds the runner for its packages.
    if runners.is_empty() && !package.is_workspace_root() {
        let is_dependency = |runner: &Runner| package.manifest().depends_on(runner.package());
        runners.extend(Runner::WITH_CONFIG.into_iter().filter(is_dependency));
    }
    runners
}

/// Adds the line to the config of the runner that a command starts. Returns whether that leaves nothing of the runner
/// unguarded, which also holds where there is no runner.
pub fn covers(draft: &mut Draft, package: &Package, command: &Command) -> bool {
    let Some((runner, arguments)) = command.runner() else {
        return true;
    };
    let named = value_of(runner.config_options(), arguments);
    let has_line = add_line(draft, package, runner, named.map(Path::new));
    // To other programs `-r` means a reporter or a root.
    let preloads = if command.program() == "node" {
        value_of(&PRELOADS, &command.words)
    } else {
        value_of(&PRELOADS, arguments).filter(|_| matches!(runner, Runner::Mocha | Runner::Vitest))
    };
    // Before version 15 nyc starts Node through a script in the home, which the second start could not read.
    let is_relayed = command.starts_any_of(&["nyc"]);
    has_line && !is_relayed && preloads.is_none() && value_of(&BYPASSES, &command.words).is_none()
}

/// `named` is the config that the command line chooses. Returns whether the config has the line afterwards.
pub fn add_line(
    draft: &mut Draft,
    package: &Package,
    runner: Runner,
    named: Option<&Path>,
) -> bool {
    let config = match named.map(|path| package.folder.join(path)) {
        None => default_config(package, runner),
        Some(file) if file.is_file() => Some(file),
        Some(folder) => match config_in(&folder, runner) {
            None => return false,
            found => found,
        },
    };
    let manifest = &package.manifest().file;
    match (runner, config) {
        (Runner::NodeTest | Runner::Other(_), _) => false,
        (Runner::Jest, config) => jest::add_line(draft, &config.unwrap_or(manifest.clone())),
        (Runner::Mocha, None) => add_to_require(draft, manifest, &["mocha", "require"]),
        (Runner::Mocha, Some(file)) if !edit::script::is_script(&file) => {
            add_to_require(draft, &file, &["require"])
        }
        (_, Some(file)) => add_to_script(draft, &file),
        (Runner::Ava, None) if has_member(package, runner) => {
            let advice = format!(
                "A bare ava is not guarded, since JSON cannot hold the line. Move what stands under \"ava\" into \
                 ava.config.mjs, and start that with: {}",
                edit::script::IMPORT
            );
            draft.leave(manifest, advice);
            false
        }
        (_, None) => {
            let names = runner.config_names();
            let name = names.iter().find(|name| name.ends_with(".mjs"));
            let is_linted_by_xo = package.manifest().depends_on("xo");
            let text = edit::script::new_config(is_linted_by_xo);
            name.is_some_and(|name| draft.create(&package.folder.join(name), text))
        }
    }
}

pub fn add_to_script(draft: &mut Draft, file: &Path) -> bool {
    let text = read(file);
    let line = edit::script::line_for(file, &text);
    let change = format!("start it with: {line}");
    draft.edit(file, change, |text| edit::script::start_with(text, &line))
}

fn add_to_require(draft: &mut Draft, file: &Path, keys: &[&str]) -> bool {
    let change = format!(r#"list "{}" first in {}"#, edit::MODULE, keys.join("."));
    if file
        .extension()
        .is_some_and(|it| it == "yaml" || it == "yml")
    {
        draft.edit(file, change, edit::yaml::require_first)
    } else {
        draft.edit(file, change, |text| edit::json::list_first(text, keys))
    }
}

pub fn has_entry_point(package: &Package, runner: Runner) -> bool {
    let files = default_config(package, runner).into_iter();
    let mut files = files.chain([package.manifest().file.clone()]);
    let module = runner.entry_point().map(|(module, _)| module);
    module.is_none_or(|module| files.any(|file| read(&file).contains(module)))
}

pub fn config_in(folder: &Path, runner: Runner) -> Option<PathBuf> {
    let mut files = runner.config_names().into_iter().map(|it| folder.join(it));
    files.find(|file| file.is_file())
}

/// A new config would hide one that the runner finds in a folder above.
fn default_config(package: &Package, runner: Runner) -> Option<PathBuf> {
    let looks_above = match runner {
        Runner::Mocha | Runner::Ava => true,
        Runner::Vitest => major_version(package, "vitest").is_some_and(|major| major < 5),
        _ => false,
    };
    let mut folders = package
        .folders_upwards()
        .take(if looks_above { usize::MAX } else { 1 });
    folders.find_map(|folder| config_in(folder, runner))
}

fn major_version(package: &Package, dependency: &str) -> Option<u32> {
    let manifest_in =
        |folder: &Path| folder.join(format!("node_modules/{dependency}/package.json"));
    let manifest = package
        .folder
        .ancestors()
        .find_map(|it| read_json(&manifest_in(it)))?;
    manifest["version"]
        .as_str()?
        .split('.')
        .next()?
        .parse()
        .ok()
}

/// Whether `package.json` holds the runner's settings.
fn has_member(package: &Package, runner: Runner) -> bool {
    let can_have = matches!(runner, Runner::Jest | Runner::Mocha | Runner::Ava);
    can_have && package.manifest().json.get(runner.name()).is_some()
}
