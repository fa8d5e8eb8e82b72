//! The object that `js/host.js` hands over, as the floors' `Host`.

use std::cell::RefCell;
use std::io;
use std::path::Path;

use napi::bindgen_prelude::{
    FromNapiValue, Function, JsObjectValue, JsValue, JsValuesTupleIntoVec, Object, Unknown,
};
use napi::{ValueType, sys};
use napi_derive::napi;

use super::convert::entries;
use crate::base::env::{self, Change, Snapshot};
use crate::base::error::{Obstacle, Result};
use crate::facts::Startup;
use crate::floors::{Environments, Host, Id, Work, WorkKind, process_environment};

pub struct NodeHost<'a> {
    object: Object<'a>,
    /// The last answer of `environments`, for `write`.
    last: RefCell<Option<NodeEnvironments<'a>>>,
}

impl FromNapiValue for NodeHost<'_> {
    unsafe fn from_napi_value(env: sys::napi_env, value: sys::napi_value) -> napi::Result<Self> {
        Ok(Self {
            // SAFETY: the caller makes the same promise to us.
            object: unsafe { Object::from_napi_value(env, value)? },
            last: RefCell::default(),
        })
    }
}

/// `js/types.d.ts` describes the fields.
#[napi(object, object_to_js = false)]
pub struct NodeEnvironments<'a> {
    pub objects: Vec<Option<Object<'a>>>,
    pub visible: u32,
    pub role: ThreadRole,
    pub obstacle: Option<NodeObstacle>,
}

#[napi(string_enum = "camelCase")]
#[derive(Clone, Copy, PartialEq)]
pub enum ThreadRole {
    Worker,
    MainAlone,
    MainPerhapsAlone,
    MainWithOthers,
}

#[napi(string_enum = "camelCase")]
#[derive(Clone, Copy)]
pub enum NodeObstacle {
    Bun,
    SharedEnvironment,
    FrozenEnvironment,
}

#[napi(string_enum = "camelCase")]
pub enum NodeWorkKind {
    MissedDeadline,
    Timer,
    FileOperation,
    Computation,
    Child,
    Worker,
    Watcher,
    Socket,
}

#[napi(object, object_to_js = false)]
pub struct NodeWork {
    pub kind: NodeWorkKind,
    pub place: Option<String>,
}

#[napi(object, object_to_js = false)]
pub struct NodeStartup<'a> {
    pub exec_argv: Vec<String>,
    pub runner_env: Option<Object<'a>>,
    pub root: Option<String>,
    pub is_worker: bool,
}

impl NodeHost<'_> {
    fn call<A: JsValuesTupleIntoVec, T: FromNapiValue>(
        &self,
        method: &str,
        argument: A,
    ) -> Result<T> {
        let function: Function<A, T> = self.object.get_named_property_unchecked(method)?;
        Ok(function.call(argument)?)
    }
}

impl NodeEnvironments<'_> {
    fn is_of_process(&self, index: usize) -> bool {
        index == 0 && self.role != ThreadRole::Worker
    }

    /// The process's own is read natively, which is faster and keeps bytes that are not UTF-8, unless a worker may be
    /// writing it.
    fn read(&self, index: usize) -> Result<Snapshot> {
        let is_native = self.is_of_process(index) && self.role != ThreadRole::MainWithOthers;
        let environment = match self.objects[index].filter(|_| !is_native) {
            Some(object) => Snapshot::from_iter(variables(&object)?),
            None => process_environment::read(self.role == ThreadRole::MainAlone),
        };
        Ok(process_environment::unmasked(environment))
    }
}

impl Host for NodeHost<'_> {
    fn environments(&self, in_use: usize) -> Result<Environments> {
        let node: NodeEnvironments = self.call("environments", in_use as u32)?;
        let all = (0..node.objects.len()).map(|index| node.read(index));
        let environments = Environments {
            all: all.collect::<Result<_>>()?,
            visible: node.visible as usize,
            obstacle: node.obstacle.map(Obstacle::from),
        };
        self.last.replace(Some(node));
        Ok(environments)
    }

    fn write(&self, index: usize, changes: &[Change]) -> Result<()> {
        let last = self.last.borrow();
        let node = last
            .as_ref()
            .expect("an environment is read before it is written");
        let assign = node.objects[index].map(|object| move |change: Change| assign(object, change));
        match &assign {
            Some(assign) if !node.is_of_process(index) => {
                changes.iter().copied().try_for_each(assign)
            }
            Some(assign) => process_environment::write(
                changes,
                Some(assign),
                node.role == ThreadRole::MainAlone,
            ),
            None => process_environment::write(changes, None, node.role == ThreadRole::MainAlone),
        }
    }

    fn chdir(&self, folder: &Path) -> io::Result<()> {
        match self.call::<&str, Option<String>>("chdir", &folder.to_string_lossy()) {
            Ok(None) => Ok(()),
            Ok(Some(cause)) => Err(io::Error::other(cause)),
            Err(error) => Err(io::Error::other(error.to_string())),
        }
    }

    fn pending_work(&self, since: Id) -> Result<Vec<Work>> {
        let pending: Vec<NodeWork> = self.call("pendingWork", since)?;
        Ok(pending.into_iter().map(Work::from).collect())
    }

    fn startup(&self) -> Result<Startup> {
        let node: NodeStartup = self.call("startup", ())?;
        let runner_env = node.runner_env.as_ref().map(variables).transpose()?;
        Ok(Startup {
            exec_argv: node.exec_argv,
            runner_env: runner_env.unwrap_or_default(),
            root: node.root.map(Into::into),
            is_worker: node.is_worker,
        })
    }

    fn parse_env(&self, text: &str) -> Result<Snapshot> {
        let parsed = variables(&self.call("parseEnv", text)?)?;
        Ok(parsed.into_iter().collect())
    }
}

impl From<NodeObstacle> for Obstacle {
    fn from(obstacle: NodeObstacle) -> Self {
        match obstacle {
            NodeObstacle::Bun => Self::Bun,
            NodeObstacle::SharedEnvironment => Self::SharedEnvironment,
            NodeObstacle::FrozenEnvironment => Self::FrozenEnvironment,
        }
    }
}

impl From<NodeWork> for Work {
    fn from(work: NodeWork) -> Self {
        let kind = match work.kind {
            NodeWorkKind::MissedDeadline => WorkKind::MissedDeadline,
            NodeWorkKind::Timer => WorkKind::Timer,
            NodeWorkKind::FileOperation => WorkKind::FileOperation,
            NodeWorkKind::Computation => WorkKind::Computation,
            NodeWorkKind::Child => WorkKind::Child,
            NodeWorkKind::Worker => WorkKind::Worker,
            NodeWorkKind::Watcher => WorkKind::Watcher,
            NodeWorkKind::Socket => WorkKind::Socket,
        };
        let place = work.place;
        Self { kind, place }
    }
}

fn assign(mut object: Object, (name, value): Change) -> Result<()> {
    match value {
        Some(value) => object.set(name.text(), &*value.to_string_lossy())?,
        None => _ = object.delete_named_property(name.text())?,
    }
    Ok(())
}

/// As `child_process` reads an environment: `undefined` is absent, and anything else becomes text.
pub fn variables(object: &Object) -> Result<Vec<(String, String)>> {
    let text = |value: Unknown| {
        Ok(match value.get_type()? {
            ValueType::Undefined => None,
            ValueType::String => Some(String::from_unknown(value)?),
            _ => Some(String::from_unknown(
                value.coerce_to_string()?.to_unknown(),
            )?),
        })
    };
    let mut variables = Vec::new();
    for (name, value) in entries(object, text)? {
        if let Some(value) = value.filter(|_| env::is_settable(name.as_ref())) {
            variables.push((name, value));
        }
    }
    Ok(variables)
}
