//! The calls about the process floor.

use std::path::Path;

use napi::Env;
use napi::bindgen_prelude::Unknown;
use napi_derive::napi;

use super::convert::{throwing, value};
use super::host::NodeHost;
use super::session::with_session;
use crate::base::error::At;
use crate::base::options::{self, Options};
use crate::base::value::Value;
use crate::floors::EntryPoint;

#[napi(object, object_to_js = false)]
pub struct NodeEntryPoint {
    pub file: Option<String>,
    pub needs_own_home: Option<bool>,
}

#[napi(catch_unwind)]
pub fn isolate_process(
    env: &Env,
    host: NodeHost,
    options: Unknown,
    entry: NodeEntryPoint,
) -> napi::Result<String> {
    throwing(env, || {
        let options = Options::parse(&value(options)?, "options", options::OF_PROCESS)?;
        let entry = EntryPoint {
            file: entry.file,
            needs_own_home: entry.needs_own_home.unwrap_or_default(),
        };
        let home = with_session(|session| session.isolate_process(&options, entry, &host))?;
        Ok(home.to_string_lossy().into_owned())
    })
}

/// Whether `package.json` has `"eachTest": true`.
#[napi(catch_unwind)]
pub fn isolates_each_test(env: &Env, host: NodeHost) -> napi::Result<bool> {
    throwing(env, || {
        let facts = with_session(|session| session.facts(&host))?;
        Ok(facts.project.config.each_test.unwrap_or_default())
    })
}

#[napi(catch_unwind)]
pub fn check_process(env: &Env, script: Option<String>) -> napi::Result<()> {
    throwing(env, || {
        with_session(|session| session.check_process(script.as_deref()))
    })
}

#[napi(catch_unwind)]
pub fn check_process_at_exit(env: &Env, script: Option<String>) -> napi::Result<()> {
    throwing(env, || {
        with_session(|session| session.check_process_at_exit(script.as_deref()))
    })
}

#[napi(catch_unwind)]
pub fn release_process(env: &Env, home: String, script: Option<String>) -> napi::Result<()> {
    throwing(env, || {
        with_session(|session| session.release_process(Some(Path::new(&home)), script.as_deref()))
    })
}

#[napi(catch_unwind)]
pub fn process_isolated(env: &Env, host: NodeHost) -> napi::Result<bool> {
    throwing(env, || {
        with_session(|session| session.is_process_isolated(&host))
    })
}

#[napi(catch_unwind)]
pub fn find_leaks(env: &Env, host: NodeHost, paths: Unknown) -> napi::Result<Vec<String>> {
    let absolute = |path: &Value, label: &str| {
        let path = path.path(label)?;
        std::path::absolute(&path).at("resolve", &path)
    };
    throwing(env, || {
        let paths = value(paths)?.list("paths", absolute)?;
        with_session(|session| session.find_leaks(&paths, &host))
    })
}
