//! The variables that the suite set before stricttest was loaded: in an npm script or the runner's
//! config. A name alone proves nothing, since the shell's value often wins, so the value must match as well.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use super::{Developer, Manifest, Project, script};
use crate::base::env::{Snapshot, Values};
use crate::base::secrets::{is_secret, token_prefix};

/// One of these is set while a package manager or `node --run` runs a script.
const IN_A_SCRIPT: [&str; 3] = [
    "npm_lifecycle_script",
    "npm_lifecycle_event",
    "NODE_RUN_SCRIPT_NAME",
];

/// How the runner and Node were started.
#[derive(Default)]
pub struct Startup {
    pub exec_argv: Vec<String>,
    /// The variables that the runner's config sets.
    pub runner_env: Snapshot,
    /// The project's folder, where the runner has one that is not the working directory.
    pub root: Option<PathBuf>,
    pub is_worker: bool,
}

/// The env files that Node's own arguments or the running script name. The runner's process may have loaded them,
/// and this one is its worker.
pub fn named_env_files(env: &Snapshot, start: &Path, startup: &Startup) -> Vec<PathBuf> {
    let running = env.get("npm_lifecycle_script").unwrap_or_default();
    let in_script = script::words(&running.to_string_lossy());
    let files = [&startup.exec_argv, &in_script].map(|words| script::env_files(words));
    files.concat().iter().map(|it| start.join(it)).collect()
}

/// The literals of every script, because one often sets a variable and calls another.
pub fn in_scripts(env: &Snapshot, project: &Project) -> Values {
    let mut literals = Values::default();
    if !IN_A_SCRIPT.iter().any(|name| env.get(name).is_some()) {
        return literals;
    }
    let running = env.get("npm_lifecycle_script").unwrap_or_default();
    let scripts = project.manifests.iter().flat_map(Manifest::scripts);
    let all = scripts.chain(running.to_str());
    for text in all.filter(|text| text.contains('=')) {
        for (name, value) in script::assignments(text) {
            if token_prefix(&value).is_none() {
                literals.add(&name, &value);
            }
        }
    }
    literals
}

/// Vite copies the shell's `VITE_*` into the config, and `loadEnv(mode, root, "")` copies the whole shell. Those
/// entries are the suite's only if the runner was not started with them.
pub fn by_runner(startup: &Startup, developer: &Developer) -> Values {
    let sets = |name: &str| startup.runner_env.get(name).is_some();
    let copies_shell = sets("PWD") || sets("PATH");
    let shell = LazyCell::new(|| runner_shell(startup.is_worker));
    let mut own = Values::default();
    for (name, value) in startup.runner_env.iter() {
        let name = &*name.text();
        let text = &*value.to_string_lossy();
        // The guard has swept the runner's shell already, and hides it.
        let is_doubtful = !developer.is_guarded && (copies_shell || name.starts_with("VITE_"));
        let is_own = !is_doubtful
            || match &*shell {
                Some(shell) => shell.get(name) != Some(value),
                None => !is_secret(name, text),
            };
        if is_own {
            own.add(name, text);
        }
    }
    own
}

/// The environment that the runner's main process was started with.
#[cfg(target_os = "linux")]
fn runner_shell(is_worker: bool) -> Option<Snapshot> {
    let pid = if is_worker {
        std::process::id()
    } else {
        std::os::unix::process::parent_id()
    };
    let bytes = std::fs::read(format!("/proc/{pid}/environ")).ok()?;
    Some(Snapshot::of_block(&String::from_utf8_lossy(&bytes)))
}

/// Only Linux tells.
#[cfg(not(target_os = "linux"))]
fn runner_shell(_is_worker: bool) -> Option<Snapshot> {
    None
}
