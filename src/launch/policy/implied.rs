//! What the command line and `package.json` let in without an option: an editor's reporter and its file of results,
//! and the dependencies that are linked from elsewhere.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::base::path_glob::PathGlob;
use crate::base::paths;
use crate::base::words::has_word;
use crate::facts::Facts;
use crate::facts::disk::Found;
use crate::policy::builder::PolicyBuilder;

/// The reporters of JetBrains' IDEs load this folder, which lies beside their own.
const SHARED_BY_JETBRAINS: &str = "base-test-reporter";

/// Each argument or option's value, after that option's name or the argument before it.
fn arguments_of(command: &[OsString]) -> Vec<(&str, &str)> {
    let mut arguments = Vec::new();
    let mut before = "";
    for word in command.iter().filter_map(|word| word.to_str()) {
        let joined = word.split_once('=').filter(|_| word.starts_with('-'));
        arguments.push(joined.unwrap_or((before, word)));
        before = if joined.is_some() { "" } else { word };
    }
    arguments
}

/// Each script comes with its package, if that can be let in.
pub fn add_scripts(builder: &mut PolicyBuilder, command: &[OsString], start: &Path) {
    // Playwright takes a list of reporters.
    let arguments = arguments_of(command);
    let values = arguments.iter().flat_map(|(_, value)| value.split(','));
    let is_script =
        |path: &PathBuf| paths::ends_with_any(path, &[".js", ".cjs", ".mjs"]) && path.is_file();
    let scripts = values.map(|value| start.join(value)).filter(is_script);
    // A link named as a script could lead to any file.
    for script in scripts
        .filter_map(|it| Found::at(&it))
        .filter(|it| is_script(&it.path))
    {
        if script.path.starts_with(builder.project()) {
            continue;
        }
        let holding = |name| {
            script
                .path
                .ancestors()
                .skip(1)
                .find(|it| it.join(name).exists())
        };
        if let Some(package) = holding(SHARED_BY_JETBRAINS).or_else(|| holding("package.json")) {
            builder.add_package(&package.into());
        }
        builder.add_package(&script);
    }
}

pub fn add_linked_dependencies(builder: &mut PolicyBuilder, facts: &Facts) {
    let project = &facts.project;
    let folders = [&project.package, &project.workspace].into_iter().flatten();
    for modules in folders.map(|folder| folder.join("node_modules")) {
        for name in project.manifests.iter().flat_map(|it| it.dependencies()) {
            let link = modules.join(name);
            // Under pnpm each dependency is a link, so those that stay in the project are not followed.
            let leaves_project = fs::read_link(&link).is_ok_and(|target| {
                !paths::clean(&link.parent().unwrap_or(&modules).join(target))
                    .starts_with(builder.project())
            });
            if leaves_project
                && link.join("package.json").is_file()
                && let Some(package) = Found::at(&link)
            {
                builder.add_package(&package);
            }
        }
    }
}

/// An editor passes the same file to each run, so it is not always new.
pub fn add_output_files(builder: &mut PolicyBuilder, command: &[OsString]) -> Result<()> {
    for (option, value) in arguments_of(command) {
        let is_output = option.starts_with("--") && has_word(option, &["output", "destination"]);
        if is_output
            && let Some(Found { path, .. }) = Found::even_if_missing(value.as_ref())
            && builder.is_in_temporary_directory(&path)
            && (path.is_file() || !path.exists())
            && let Some(folder) = path.parent().filter(|it| it.is_dir())
        {
            builder.add_write(PathGlob::literal(&path), folder)?;
        }
    }
    Ok(())
}
