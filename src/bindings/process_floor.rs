//! The calls about the process floor.

use std::path::Path;

use napi::bindgen_prelude::Unknown;
use napi_derive::napi;

use super::convert::{plain, value};
use super::node::Node;
use super::thread::with_session;
use crate::base::error::Result;
use crate::options::value::Value;
use crate::options::{self, Options};

#[napi(catch_unwind)]
pub fn isolate_process(host: Node, options: Unknown, entry: Unknown) -> Result<String> {
    let options = Options::parse(&value(options)?, "options", options::OF_PROCESS)?;
    let home = with_session(|session| session.isolate_process(&options, plain(entry)?, &host))?;
    Ok(home.to_string_lossy().into_owned())
}

#[napi(catch_unwind)]
pub fn isolates_each_test(host: Node, file: Option<String>) -> Result<bool> {
    with_session(|session| session.isolates_each_test(file.as_deref().map(Path::new), &host))
}

#[napi(catch_unwind)]
pub fn check_process(script: Option<String>) -> Result<()> {
    with_session(|session| session.check_process(script.as_deref()))
}

#[napi(catch_unwind)]
pub fn check_process_at_exit(script: Option<String>) -> Result<()> {
    with_session(|session| session.check_process_at_exit(script.as_deref()))
}

#[napi(catch_unwind)]
pub fn release_process(home: String, script: Option<String>) -> Result<()> {
    with_session(|session| session.release_process(Some(Path::new(&home)), script.as_deref()))
}

#[napi(catch_unwind)]
pub fn process_isolated(host: Node) -> Result<bool> {
    with_session(|session| session.is_process_isolated(&host))
}

#[napi(catch_unwind)]
pub fn find_leaks(host: Node, paths: Unknown) -> Result<Vec<String>> {
    let paths = value(paths)?.list("paths", Value::path)?;
    with_session(|session| session.find_leaks(&paths, &host))
}
