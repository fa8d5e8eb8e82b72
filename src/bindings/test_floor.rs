//! The calls about a test and its floor.

use std::ffi::OsStr;

use napi::bindgen_prelude::{Object, Unknown};
use napi_derive::napi;
use serde_json::json;

use super::convert::{plain, value};
use super::node::Node;
use super::thread::with_session;
use crate::base::error::Result;
use crate::floors::{EnvObject, Helper, Test, TestFloors};

fn step<T>(change: impl FnOnce(&mut TestFloors) -> Result<T>) -> Result<T> {
    with_session(|session| session.step(change))
}

/// Runs the helper of that name for a test, and returns the test's home if it has one.
#[napi(catch_unwind)]
pub fn apply(
    host: Node,
    test: Unknown,
    helper: String,
    argument: Unknown,
) -> Result<Option<String>> {
    let helper = Helper::parse(&helper, &value(argument)?)?;
    let test: Test = plain(test)?;
    step(|floors| {
        floors.apply(&test, &helper, &host)?;
        let home = floors.stack.home_of(test.id);
        Ok(home.map(|home| home.path().to_string_lossy().into()))
    })
}

#[napi(catch_unwind)]
pub fn release(host: Node, id: u32, outcome: Unknown) -> Result<&'static str> {
    step(|floors| floors.release(id, plain(outcome)?, &host))
}

#[napi(catch_unwind)]
pub fn abandon(host: Node, id: u32, outcome: Unknown) -> Result<()> {
    step(|floors| floors.abandon(id, plain(outcome)?, &host))
}

#[napi(catch_unwind)]
pub fn start_test(host: Node, test: Unknown) -> Result<()> {
    step(|floors| floors.start_test(plain(test)?, &host))
}

#[napi(catch_unwind)]
pub fn end_test(host: Node, id: u32, outcome: Unknown) -> Result<()> {
    step(|floors| floors.end_test(id, plain(outcome)?, &host))
}

#[napi(catch_unwind)]
pub fn take_blocks(ids: Vec<u32>) -> Result<Option<serde_json::Value>> {
    let blocks = with_session(|session| Ok(session.test_floors.running.take_blocks(&ids)))?;
    Ok(blocks.map(|it| json!({ "text": it.text, "failsTest": it.fails_test })))
}

/// What must change in an object before it can be `process.env`: each name, with its value or with `null`.
#[napi(catch_unwind)]
pub fn admit_assigned(host: Node, object: Object) -> Result<Vec<(String, Option<String>)>> {
    let assigned = object.read()?;
    let admitted = with_session(|session| session.admit_assigned(assigned.clone(), &host))?;
    let text = |bytes: &OsStr| bytes.to_string_lossy().into_owned();
    let changes = assigned.changes_to(&admitted).into_iter();
    let as_text = changes.map(|(name, value)| (text(name.as_ref()), value.map(text)));
    Ok(as_text.collect())
}

#[napi(catch_unwind)]
pub fn prepare_exit(host: Node) -> Result<()> {
    with_session(|session| session.prepare_exit(&host))
}

#[napi(catch_unwind)]
pub fn has_moved() -> Result<bool> {
    with_session(|session| Ok(session.test_floors.has_moved()))
}

/// Returns the folder that the process was in, if that has a name.
#[napi(catch_unwind)]
pub fn enter_empty_folder(host: Node) -> Result<Option<String>> {
    let folder = std::env::current_dir().ok();
    with_session(|session| session.test_floors.enter_empty_folder(&host))?;
    Ok(folder.map(|folder| folder.to_string_lossy().into_owned()))
}
