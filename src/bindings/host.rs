//! Node's environments and working directory, as `js/host.js` hands them over.

use std::io;
use std::path::Path;

use napi::ValueType;
use napi::bindgen_prelude::{FromNapiValue, Function, JsObjectValue, JsValue, Object, Unknown};
use napi_derive::napi;

use super::convert::entries;
use crate::base::env::{self, Change, Name, Snapshot};
use crate::base::error::{At, Result};
use crate::facts::Startup;
use crate::floors::Host;
use crate::floors::shared_home;

#[napi(object, object_to_js = false)]
pub struct NodeHost<'a> {
    pub is_worker: bool,
    /// On the main thread the first is the process's own. It is read and written natively, which is faster, keeps
    /// bytes that are not UTF-8, and works when the suite has thrown the original `process.env` away.
    pub environments: Vec<Option<Object<'a>>>,
    pub visible: u32,
    pub node: Object<'a>,
}

#[napi(object, object_to_js = false)]
pub struct NodeStartup<'a> {
    pub exec_argv: Vec<String>,
    pub runner_env: Option<Object<'a>>,
    pub root: Option<String>,
}

impl NodeHost<'_> {
    pub fn read(&self, index: usize) -> Result<Snapshot> {
        let mut env = match self.object(index) {
            Some(object) => read_object(&object)?,
            None => Snapshot::of_process(),
        };
        if let Some(hidden) = env.get(env::HOME).and_then(shared_home::unmask) {
            env.set(env::HOME, hidden);
        }
        Ok(env)
    }

    pub fn read_visible(&self) -> Result<Snapshot> {
        self.read(self.visible())
    }

    fn object(&self, index: usize) -> Option<Object<'_>> {
        self.environments[index].filter(|_| index > 0 || self.is_worker)
    }

    fn call<T: FromNapiValue>(&self, method: &str, argument: &str) -> Result<T> {
        Ok(self
            .node
            .get_named_property_unchecked::<Function<&str, T>>(method)?
            .call(argument)?)
    }
}

impl Host for NodeHost<'_> {
    fn environments(&self) -> Result<Vec<Snapshot>> {
        (0..self.environments.len())
            .map(|index| self.read(index))
            .collect()
    }

    fn visible(&self) -> usize {
        self.visible as usize
    }

    fn write(&self, index: usize, changes: &[Change]) -> Result<()> {
        let (home, time_zone) = (Name::new(env::HOME), Name::new("TZ"));
        for &(name, value) in changes {
            // V8 learns of a new time zone only through `process.env`.
            match (
                self.object(index)
                    .or(self.environments[index].filter(|_| *name == time_zone)),
                value,
            ) {
                (Some(mut object), Some(value)) => {
                    object.set(name.text(), &*value.to_string_lossy())?
                }
                (Some(mut object), None) => _ = object.delete_named_property(name.text())?,
                (None, Some(value)) if *name == home => shared_home::write_home(value),
                // SAFETY: this is the main thread, and the call is the one that assigning to `process.env` makes
                // there. Worker threads have environments of their own.
                (None, Some(value)) => unsafe { std::env::set_var(name.as_os_str(), value) },
                // SAFETY: as above, for `delete process.env[name]`.
                (None, None) => unsafe { std::env::remove_var(name.as_os_str()) },
            }
        }
        Ok(())
    }

    fn chdir(&self, folder: &Path) -> Result<()> {
        let failure: Option<String> = self.call("chdir", &folder.to_string_lossy())?;
        failure
            .map_or(Ok(()), |cause| Err(io::Error::other(cause)))
            .at("enter", folder)
    }

    fn startup(&self) -> Result<Startup> {
        let NodeStartup {
            exec_argv,
            runner_env,
            root,
        } = self.call("startup", "")?;
        let runner_env = runner_env
            .as_ref()
            .map(variables)
            .transpose()?
            .unwrap_or_default();
        Ok(Startup {
            exec_argv,
            runner_env,
            root: root.map(Into::into),
            is_worker: self.is_worker,
        })
    }

    fn parse_env(&self, text: &str) -> Result<Snapshot> {
        read_object(&self.call("parseEnv", text)?)
    }
}

fn read_object(object: &Object) -> Result<Snapshot> {
    Ok(variables(object)?.into_iter().collect())
}

/// As `child_process` reads an environment: `undefined` is absent, and anything else becomes text.
pub fn variables(object: &Object) -> Result<Vec<(String, String)>> {
    let text = |value: Unknown| match value.get_type()? {
        ValueType::Undefined => Ok(None),
        ValueType::String => String::from_unknown(value).map(Some),
        _ => String::from_unknown(value.coerce_to_string()?.to_unknown()).map(Some),
    };
    let present = entries(object, text)?
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)));
    Ok(present
        .filter(|(name, _)| env::is_settable(name.as_ref()))
        .collect())
}
