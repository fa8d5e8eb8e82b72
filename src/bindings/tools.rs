//! The calls that open no floor: constants, fixtures, sandbox detection and the command.

use napi::bindgen_prelude::Unknown;
use napi_derive::napi;

use super::convert::value;
use super::node::Node;
use super::thread::with_session;
use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::base::supervisor;
use crate::options::CREDENTIAL_VARS;
use crate::options::caches::CACHES;
use crate::sandbox::{self, detect};
use crate::variables::git;
use crate::{fixtures, home};

#[napi(catch_unwind)]
pub fn constants() -> serde_json::Value {
    let caches = CACHES.iter().map(|it| [it.name, it.variable, it.default]);
    serde_json::json!({
        "credentialVars": CREDENTIAL_VARS[..],
        "caches": Vec::from_iter(caches),
        "identityName": git::IDENTITY_NAME,
        "identityEmail": git::IDENTITY_EMAIL,
        "sandboxEnv": detect::VARIABLE,
        "runnerCommand": detect::RUNNER_COMMAND,
    })
}

#[napi(catch_unwind)]
pub fn entries_under(folder: Unknown) -> Result<Vec<String>> {
    home::entries_under(&value(folder)?.path("dir")?)
}

#[napi(catch_unwind)]
pub fn write_executable(path: Unknown, content: Unknown, mode: Unknown) -> Result<()> {
    fixtures::write_executable(
        &value(path)?.path("path")?,
        value(content)?.content("content")?,
        value(mode)?.integer("mode", 0)?,
    )
}

#[napi(catch_unwind)]
pub fn disable_git_maintenance(host: Node, repository: Unknown) -> Result<()> {
    fixtures::disable_git_maintenance(&value(repository)?.path("repo")?, &visible(&host)?)
}

#[napi(catch_unwind)]
pub fn init_bare_remote(host: Node, path: Unknown) -> Result<()> {
    fixtures::init_bare_remote(&value(path)?.path("path")?, &visible(&host)?)
}

/// The variables to lay over the given ones.
#[napi(catch_unwind)]
pub fn git_maintenance_off(variables: Unknown) -> Result<Vec<(String, String)>> {
    let mut sequence = git::Sequence::read(&value(variables)?.environment("env")?)?;
    sequence.turn_maintenance_off();
    let variables = sequence.into_variables();
    Ok(variables
        .map(|(name, value)| (name, value.to_string_lossy().into()))
        .collect())
}

#[napi(catch_unwind)]
pub fn inside_sandbox(host: Node, place: Unknown) -> Result<bool> {
    detect::is_inside(&value(place)?, &visible(&host)?)
}

#[napi(catch_unwind)]
pub fn inside_guard() -> bool {
    supervisor::is_inside_guard()
}

#[napi(catch_unwind)]
pub fn require_sandbox(host: Node, options: Unknown) -> Result<()> {
    sandbox::require(&value(options)?, &visible(&host)?)
}

#[napi(catch_unwind)]
pub fn sandbox_report(host: Node) -> Result<serde_json::Value> {
    Ok(detect::report(&visible(&host)?))
}

fn visible(host: &Node) -> Result<Snapshot> {
    with_session(|session| session.visible_variables(host))
}
