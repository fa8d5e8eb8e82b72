//! The calls that open no floor: constants, fixtures, sandbox detection and the command.

use napi::Env;
use napi::bindgen_prelude::Unknown;
use napi_derive::napi;

use super::convert::{throwing, value};
use super::host::NodeHost;
use super::session::with_session;
use crate::base::caches::CACHES;
use crate::base::env::Snapshot;
use crate::base::error::{Mistake, Result};
use crate::base::secrets::CREDENTIAL_VARS;
use crate::base::supervisor;
use crate::base::value::Value;
use crate::policy::git;
use crate::sandbox::detect::{self, Kernel, Requirement};
use crate::{cli, fixtures, home};

#[napi(object, object_from_js = false)]
pub struct Constants {
    pub credential_vars: Vec<&'static str>,
    /// Name, variable and default of each.
    pub caches: Vec<Vec<&'static str>>,
    pub identity_name: &'static str,
    pub identity_email: &'static str,
    pub sandbox_env: &'static str,
    pub runner_command: &'static str,
}

#[napi(catch_unwind)]
pub fn constants() -> Constants {
    Constants {
        credential_vars: CREDENTIAL_VARS.into(),
        caches: CACHES
            .iter()
            .map(|cache| vec![cache.name, cache.variable, cache.default])
            .collect(),
        identity_name: git::IDENTITY_NAME,
        identity_email: git::IDENTITY_EMAIL,
        sandbox_env: detect::VARIABLE,
        runner_command: detect::RUNNER_COMMAND,
    }
}

#[napi(catch_unwind)]
pub fn entries_under(env: &Env, folder: Unknown) -> napi::Result<Vec<String>> {
    throwing(env, || home::entries_under(&value(folder)?.path("dir")?))
}

#[napi(catch_unwind)]
pub fn write_executable(
    env: &Env,
    path: Unknown,
    content: Unknown,
    mode: Unknown,
) -> napi::Result<()> {
    throwing(env, || {
        let path = value(path)?.path("path")?;
        let content = value(content)?;
        let mode = value(mode)?.integer("mode", 0)?;
        if mode > 0o7777 {
            return Err(Mistake::invalid("mode", "must be at most 0o7777"));
        }
        fixtures::write_executable(&path, content.content("content")?, mode as u32)
    })
}

#[napi(catch_unwind)]
pub fn disable_git_maintenance(env: &Env, host: NodeHost, repository: Unknown) -> napi::Result<()> {
    throwing(env, || {
        fixtures::disable_git_maintenance(&value(repository)?.path("repo")?, &visible(&host)?)
    })
}

#[napi(catch_unwind)]
pub fn init_bare_remote(env: &Env, host: NodeHost, path: Unknown) -> napi::Result<()> {
    throwing(env, || {
        fixtures::init_bare_remote(&value(path)?.path("path")?, &visible(&host)?)
    })
}

/// The variables to lay over the given ones, as pairs.
#[napi(catch_unwind)]
pub fn git_maintenance_off(env: &Env, variables: Unknown) -> napi::Result<Vec<Vec<String>>> {
    throwing(env, || {
        let mut sequence = git::Sequence::read(&environment(&value(variables)?)?)?;
        sequence.turn_maintenance_off();
        Ok(sequence
            .into_variables()
            .map(|(name, value)| vec![name, value.to_string_lossy().into_owned()])
            .collect())
    })
}

#[napi(catch_unwind)]
pub fn inside_sandbox(env: &Env, host: NodeHost, place: Unknown) -> napi::Result<bool> {
    throwing(env, || {
        Ok(match value(place)? {
            Value::Absent => detect::is_declared(&visible(&host)?, detect::VARIABLE),
            name @ Value::Text(_) => detect::is_declared(&visible(&host)?, name.word("env")?),
            object @ Value::Map(_) => detect::is_declared(&environment(&object)?, detect::VARIABLE),
            other => other.refuse("env", "a variable's name or an environment object")?,
        })
    })
}

#[napi(catch_unwind)]
pub fn inside_guard() -> bool {
    supervisor::answers()
}

#[napi(catch_unwind)]
pub fn require_sandbox(env: &Env, host: NodeHost, options: Unknown) -> napi::Result<()> {
    throwing(env, || {
        Requirement::parse(&value(options)?)?.check(&visible(&host)?)
    })
}

#[napi(object, object_from_js = false)]
pub struct SandboxReport {
    pub declared: bool,
    pub network_isolated: bool,
    pub privileges_dropped: bool,
    pub verified: bool,
}

#[napi(catch_unwind)]
pub fn sandbox_report(env: &Env, host: NodeHost) -> napi::Result<SandboxReport> {
    throwing(env, || {
        let declared = detect::is_declared(&visible(&host)?, detect::VARIABLE);
        let kernel = Kernel::ask();
        Ok(SandboxReport {
            declared,
            network_isolated: kernel.network_isolated,
            privileges_dropped: kernel.privileges_dropped,
            verified: declared && kernel.confirms(),
        })
    })
}

/// Runs the `stricttest` command, and returns its exit code.
#[napi(catch_unwind)]
pub fn main(host: NodeHost, arguments: Vec<String>, node: String, addon: String) -> i32 {
    let installation = crate::launch::Installation {
        node: node.into(),
        addon: addon.into(),
    };
    cli::main(arguments, &installation, &|| {
        with_session(|session| session.facts(&host))
    })
}

/// The first code to run inside the sandbox. Returns only on failure, with the exit code.
#[cfg(target_os = "linux")]
#[napi(catch_unwind)]
pub fn enter_sandbox(channel: i32, stderr: i32) -> i32 {
    crate::sandbox::enter(channel, stderr)
}

fn visible(host: &NodeHost) -> Result<Snapshot> {
    with_session(|session| session.visible_variables(host))
}

fn environment(object: &Value) -> Result<Snapshot> {
    let variables = object
        .map("env")?
        .iter()
        .filter_map(|(name, value)| match value {
            Value::Text(text) => Some((name, text.clone())),
            Value::Number(number) if name.starts_with("GIT_") => Some((name, number.to_string())),
            _ => None,
        });
    Ok(variables.collect())
}
