//! The variables that the suite set before stricttest was loaded: in an npm script, an `--env-file` or the runner's
//! config. A name alone proves nothing, since the shell's value often wins, so the value must match as well.

use std::path::Path;

use super::project::read_text;
use super::{ParseEnv, Project, Startup};
use crate::base::env::{Name, Snapshot};
use crate::base::error::Result;
use crate::base::secrets::is_secret;

pub fn by_the_suite(
    env: &Snapshot,
    start: &Path,
    startup: &Startup,
    project: &Project,
    parse_env: ParseEnv,
) -> Result<Vec<Name>> {
    let mut settings: Vec<(String, String)> = from_runner(startup);
    let mut env_files: Vec<String> = env_file_arguments(&startup.exec_argv);
    let mut names = Vec::new();

    if let Some(running) = env.get("npm_lifecycle_script") {
        let words = words(&running.to_string_lossy());
        // The runner's process may have loaded the file, and this one is its worker.
        env_files.extend(env_file_arguments(&words));
        names.extend(
            assignments(&words)
                .filter(|(name, text)| is_expanded_from(text, name, env))
                .map(|(name, _)| Name::new(name)),
        );
        settings.extend(assignments(&words));
        // One script often sets a variable and calls another.
        settings.extend(
            project
                .scripts
                .iter()
                .filter(|script| script.contains('='))
                .flat_map(|script| assignments(&self::words(script)).collect::<Vec<_>>()),
        );
    }
    for file in env_files {
        if let Some(text) = read_text(&start.join(file))? {
            settings.extend(
                parse_env(&text)?
                    .iter()
                    .map(|(name, value)| (name.text().into(), value.to_string_lossy().into())),
            );
        }
    }
    let in_force = settings
        .into_iter()
        .filter(|(name, value)| env.get(name).is_some_and(|actual| actual == value.as_str()));
    names.extend(in_force.map(|(name, _)| Name::new(name)));
    Ok(names)
}

fn words(script: &str) -> Vec<String> {
    shlex::split(script).unwrap_or_default()
}

/// Any word of the form `NAME=value`, which covers `export`, `env`, `cross-env` and Windows' `set`.
fn assignments(words: &[String]) -> impl Iterator<Item = (String, String)> {
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    };
    let pairs = words
        .iter()
        .filter_map(|word| word.split_once('='))
        .filter(move |(name, _)| is_name(name));
    // The splitter knows no operators, so `A=1;` and `A=1&&` arrive whole.
    pairs.flat_map(|(name, text)| {
        [text, text.split([';', '&']).next().unwrap_or_default()]
            .map(|text| (name.into(), text.into()))
    })
}

/// Whether the shell computed the variable from `text`. One that only passes an inherited secret on does not count.
fn is_expanded_from(text: &str, name: &str, env: &Snapshot) -> bool {
    let Some(value) = env.get(name).map(|value| value.to_string_lossy()) else {
        return false;
    };
    let passes_itself_on =
        text.contains(&format!("${name}")) || text.contains(&format!("${{{name}"));
    text.contains(['$', '`'])
        && (!passes_itself_on || text.ends_with(&format!("-{value}}}")) || !is_secret(name, &value))
}

fn env_file_arguments(arguments: &[String]) -> Vec<String> {
    let file = |(index, argument): (usize, &String)| {
        let (flag, attached) = argument
            .split_once('=')
            .map_or((argument.as_str(), None), |(flag, file)| (flag, Some(file)));
        let file = attached.or(arguments.get(index + 1).map(String::as_str))?;
        matches!(flag, "--env-file" | "--env-file-if-exists").then(|| file.to_owned())
    };
    arguments.iter().enumerate().filter_map(file).collect()
}

/// Vite copies the shell's `VITE_*` into the config, and `loadEnv(mode, root, "")` copies the whole shell. Those
/// entries are the suite's only if the runner was not started with them.
fn from_runner(startup: &Startup) -> Vec<(String, String)> {
    let copies_shell = startup
        .runner_env
        .iter()
        .any(|(name, _)| name == "PWD" || name.eq_ignore_ascii_case("PATH"));
    let is_doubtful = |name: &str| copies_shell || name.starts_with("VITE_");
    let shell = std::cell::LazyCell::new(|| runner_shell(startup.is_worker));
    let is_own = |(name, value): &&(String, String)| {
        !is_doubtful(name)
            || shell.as_ref().map_or(!is_secret(name, value), |shell| {
                shell.get(name) != Some(value.as_ref())
            })
    };
    startup.runner_env.iter().filter(is_own).cloned().collect()
}

/// The environment that the runner's main process was started with. Only Linux tells.
fn runner_shell(is_worker: bool) -> Option<Snapshot> {
    #[cfg(unix)]
    let pid = if is_worker {
        std::process::id()
    } else {
        std::os::unix::process::parent_id()
    };
    #[cfg(windows)]
    let pid = Some(std::process::id()).filter(|_| is_worker)?;
    let bytes = std::fs::read(format!("/proc/{pid}/environ")).ok()?;
    Some(
        String::from_utf8_lossy(&bytes)
            .split('\0')
            .filter_map(|entry| entry.split_once('='))
            .collect(),
    )
}
