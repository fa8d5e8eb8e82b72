//! The calls about a test and its floor.

use napi::Env;
use napi::bindgen_prelude::{Object, Unknown};
use napi_derive::napi;

use super::convert::{throwing, value};
use super::host::{NodeHost, variables};
use super::session::with_session;
use crate::base::env::Snapshot;
use crate::base::error::TestName;
use crate::floors::{Helper, Outcome, Test};

#[napi(object, object_to_js = false)]
pub struct NodeTest {
    pub id: u32,
    pub name: Option<String>,
    pub prefix_of_inner: Option<String>,
    pub file: Option<String>,
    pub is_only_file: Option<bool>,
    pub is_concurrent: Option<bool>,
    pub is_beside_others: Option<bool>,
    pub has_floor: Option<bool>,
}

impl From<NodeTest> for Test {
    fn from(test: NodeTest) -> Self {
        Self {
            id: test.id,
            name: TestName(test.name),
            prefix_of_inner: test.prefix_of_inner,
            file: test.file,
            is_only_file: test.is_only_file.unwrap_or_default(),
            is_concurrent: test.is_concurrent.unwrap_or_default(),
            is_beside_others: test.is_beside_others.unwrap_or_default(),
            has_floor: test.has_floor.unwrap_or_default(),
        }
    }
}

#[napi(string_enum = "camelCase")]
pub enum NodeOutcome {
    Passed,
    Ended,
    UnknownRunner,
    GivenUp,
}

impl From<NodeOutcome> for Outcome {
    fn from(outcome: NodeOutcome) -> Self {
        match outcome {
            NodeOutcome::Passed => Self::Passed,
            NodeOutcome::Ended => Self::Ended,
            NodeOutcome::UnknownRunner => Self::UnknownRunner,
            NodeOutcome::GivenUp => Self::GivenUp,
        }
    }
}

#[napi(object, object_from_js = false)]
pub struct Released {
    pub is_on_floor: bool,
    pub is_sheltered: bool,
}

/// Runs the helper of that name for a test, and returns the test's home if it has one.
#[napi(catch_unwind)]
pub fn apply(
    env: &Env,
    host: NodeHost,
    test: NodeTest,
    helper: String,
    argument: Unknown,
) -> napi::Result<Option<String>> {
    throwing(env, || {
        let helper = Helper::parse(&helper, &value(argument)?)?;
        let home = with_session(|session| session.apply(&test.into(), &helper, &host))?;
        Ok(home.map(|home| home.to_string_lossy().into_owned()))
    })
}

#[napi(catch_unwind)]
pub fn release(env: &Env, host: NodeHost, id: u32, outcome: NodeOutcome) -> napi::Result<Released> {
    throwing(env, || {
        let released = with_session(|session| session.release(id, outcome.into(), &host))?;
        Ok(Released {
            is_on_floor: released.is_on_floor,
            is_sheltered: released.is_sheltered,
        })
    })
}

#[napi(catch_unwind)]
pub fn abandon(env: &Env, host: NodeHost, id: u32, outcome: NodeOutcome) -> napi::Result<()> {
    throwing(env, || {
        with_session(|session| session.abandon(id, outcome.into(), &host))
    })
}

#[napi(catch_unwind)]
pub fn release_would_fail(env: &Env, id: u32) -> napi::Result<bool> {
    throwing(env, || {
        with_session(|session| Ok(session.test_floors().release_would_fail(id)))
    })
}

#[napi(catch_unwind)]
pub fn start_test(env: &Env, host: NodeHost, test: NodeTest) -> napi::Result<()> {
    throwing(env, || {
        with_session(|session| session.start_test(test.into(), &host))
    })
}

#[napi(catch_unwind)]
pub fn end_test(env: &Env, host: NodeHost, id: u32, outcome: NodeOutcome) -> napi::Result<()> {
    throwing(env, || {
        with_session(|session| session.end_test(id, outcome.into(), &host))
    })
}

/// What must change in an object before it can be `process.env`: a name with its value, or alone to be removed.
#[napi(catch_unwind)]
pub fn admit_assigned(env: &Env, host: NodeHost, object: Object) -> napi::Result<Vec<Vec<String>>> {
    throwing(env, || {
        let assigned = Snapshot::from_iter(variables(&object)?);
        let admitted = with_session(|session| session.admit_assigned(assigned.clone(), &host))?;
        let mut changes = Vec::new();
        for (name, value) in assigned.changes_to(&admitted) {
            let parts = [name.as_os_str()].into_iter().chain(value);
            changes.push(
                parts
                    .map(|part| part.to_string_lossy().into_owned())
                    .collect(),
            );
        }
        Ok(changes)
    })
}

#[napi(catch_unwind)]
pub fn prepare_exit(env: &Env, host: NodeHost) -> napi::Result<()> {
    throwing(env, || with_session(|session| session.prepare_exit(&host)))
}

#[napi(catch_unwind)]
pub fn has_moved(env: &Env) -> napi::Result<bool> {
    throwing(env, || {
        with_session(|session| Ok(session.test_floors().has_moved()))
    })
}

/// Returns the folder that the process was in, if that has a name.
#[napi(catch_unwind)]
pub fn enter_empty_folder(env: &Env, host: NodeHost) -> napi::Result<Option<String>> {
    throwing(env, || {
        let folder = std::env::current_dir().ok();
        with_session(|session| session.test_floors().enter_empty_folder(&host))?;
        Ok(folder.map(|folder| folder.to_string_lossy().into_owned()))
    })
}
