//! Finds the settings of each runner, and adds the line to them.

use std::path::{Path, PathBuf};

use super::command::value_of;
use super::draft::{Draft, read_json};
use super::edit::javascript::{Script, lists_guard};
use super::edit::{MODULE, json};
use super::jest;
use super::package::Package;
use super::runner::{Runner, WITH_CONFIG};
use super::scripts::ScriptStep;
use crate::base::paths::file_name;
use crate::base::paths::is_script;
use crate::facts::text_files::text_or_nothing;

/// Each runner of a package, with the arguments of each start. `steps` are those of all its scripts.
pub fn starts_of<'a>(package: &Package, steps: &'a [ScriptStep]) -> Vec<(Runner, &'a [String])> {
    let mut starts: Vec<_> = steps.iter().filter_map(|it| it.command.runner()).collect();
    let is_used = |runner: &Runner| {
        let is_own = |file: PathBuf| !file_name(&file).starts_with("vite.");
        starts.iter().any(|(started, _)| started == runner)
            || runner.config_in(package.folder).is_some_and(is_own)
            || package.manifest.json.get(runner.name()).is_some()
    };
    let mut runners: Vec<_> = WITH_CONFIG.into_iter().filter(is_used).collect();
    // The root of a workspace often holds the runner for its packages.
    if runners.is_empty() && package.project.workspace.as_deref() != Some(package.folder) {
        runners = WITH_CONFIG.into();
        runners.retain(|runner| package.manifest.depends_on(runner.name()));
    }
    starts.extend(runners.into_iter().map(|runner| (runner, &[][..])));
    // It refuses most keys under "jest".
    starts.retain(|(it, _)| *it != Runner::Jest || !package.manifest.depends_on("react-scripts"));
    starts
}

/// The file that holds a runner's settings when it gets these arguments, or in which they are to go.
pub fn config_of(package: &Package, runner: Runner, arguments: &[String]) -> Option<PathBuf> {
    let (option, looks_above) = match runner {
        Runner::Other(_) => return None,
        Runner::Mocha | Runner::Ava => ("--config", true),
        Runner::Vitest => ("--config -c", package.has_vitest_before_5()),
        Runner::Jest | Runner::Playwright => ("--config -c", false),
    };
    if let Some(named) = value_of(option, arguments) {
        let path = package.folder.join(named);
        return runner.config_in(&path).or(path.is_file().then_some(path));
    }
    // A new config would hide one that the runner finds in a folder above.
    let is_searched = |folder: &&Path| looks_above || *folder == package.folder;
    let mut folders = package.folders_upwards().filter(is_searched);
    let has_member = package.manifest.json.get(runner.name()).is_some();
    let mut files = runner.config_files(package.folder);
    let new = match runner {
        Runner::Jest | Runner::Mocha => Some(package.manifest.file.clone()),
        Runner::Ava if has_member => Some(package.manifest.file.clone()),
        _ => files.find(|it| file_name(it).ends_with(".mjs")),
    };
    folders.find_map(|it| runner.config_in(it)).or(new)
}

pub fn add_line(draft: &mut Draft, file: &Path, runner: Runner) {
    if runner == Runner::Jest {
        jest::add_line(draft, file, true);
    } else if file_name(file) == "package.json" {
        draft.list_first(file, &[runner.name(), "require"], &[MODULE]);
    } else if !is_script(file) {
        draft.list_first(file, &["require"], &[MODULE]);
    } else if runner == Runner::Ava && !file.is_file() {
        let text = Script::new(file, "").new_for_ava();
        draft.edit(file, "create it".into(), |_| Some(text.clone()));
    } else {
        draft.add_line(file, runner.wrapper());
        if runner.wrapper().is_none() && !lists_guard(&text_or_nothing(file)) {
            let advice = format!(r#"For the names of tests, list "{MODULE}" first in require"#);
            draft.left.add(file, advice);
        }
    }
}

/// VS Code's extensions for vitest and Playwright start tests through an API, so the line must be preloaded.
pub fn add_editor_setting(draft: &mut Draft, file: &Path, runner: Runner) {
    if runner == Runner::Vitest {
        draft.list_first(file, &["vitest.nodeExecArgs"], &["--require", MODULE]);
    }
    let keys = ["playwright.env", "NODE_OPTIONS"];
    let settings = read_json(file).unwrap_or_default();
    let old = settings[keys[0]][keys[1]].as_str().unwrap_or_default();
    if runner == Runner::Playwright && !old.contains(MODULE) {
        let new = format!("--require {MODULE} {old}");
        let change = format!("set NODE_OPTIONS in playwright.env to: {}", new.trim());
        draft.edit(file, change, |text| json::set(text, &keys, new.trim()));
    }
}
