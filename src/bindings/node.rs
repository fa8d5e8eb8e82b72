//! The object that `js/host.js` hands over, as the floors' `Host`.

use std::cell::RefCell;
use std::path::Path;

use napi::bindgen_prelude::{
    FnArgs, FromNapiValue, Function, JsObjectValue, JsValue, JsValuesTupleIntoVec, Object,
};
use napi::{ValueType, sys};

use super::convert::{entries, plain};
use crate::base::env::{self, Change, Snapshot};
use crate::base::error::Result;
use crate::facts::Startup;
use crate::floors::{EnvAccess, EnvObject, Environments, Host, Id, Work};

pub struct Node<'a> {
    host: Object<'a>,
    /// From the last answer of `environments`, for `write`.
    last: RefCell<Vec<EnvAccess<Object<'a>>>>,
}

impl FromNapiValue for Node<'_> {
    unsafe fn from_napi_value(env: sys::napi_env, value: sys::napi_value) -> napi::Result<Self> {
        Ok(Self {
            // SAFETY: the caller makes the same promise to us.
            host: unsafe { Object::from_napi_value(env, value)? },
            last: RefCell::default(),
        })
    }
}

impl Node<'_> {
    fn call<A: JsValuesTupleIntoVec, T: FromNapiValue>(
        &self,
        method: &str,
        argument: A,
    ) -> Result<T> {
        let function: Function<A, T> = field(&self.host, method)?;
        Ok(function.call(argument)?)
    }
}

impl Host for Node<'_> {
    fn environments(&self, in_use: usize) -> Result<Environments> {
        let answer = self.call("environments", in_use as u32)?;
        let role = plain(field(&answer, "role")?)?;
        let objects: Vec<_> = field(&answer, "objects")?;
        let access = |(index, object)| EnvAccess {
            role,
            is_own: index == 0,
            object,
        };
        let mut last = self.last.borrow_mut();
        *last = objects.into_iter().enumerate().map(access).collect();
        Ok(Environments {
            all: last.iter().map(EnvAccess::read).collect::<Result<_>>()?,
            visible: plain(field(&answer, "visible")?)?,
            obstacle: plain(field(&answer, "obstacle")?)?,
        })
    }

    fn write(&self, index: usize, current: &Snapshot, target: &Snapshot) -> Result<()> {
        self.last.borrow()[index].write(current, target)
    }

    fn chdir(&self, folder: &Path) -> Result<Option<String>> {
        self.call("chdir", &*folder.to_string_lossy())
    }

    fn pending_work(&self, since: Id, with_sockets: bool) -> Result<Option<Work>> {
        plain(self.call("pendingWork", FnArgs::from((since, with_sockets)))?)
    }

    fn startup(&self) -> Result<Startup> {
        let answer = self.call("startup", ())?;
        Ok(Startup {
            exec_argv: field(&answer, "execArgv")?,
            runner_env: field::<Object>(&answer, "runnerEnv")?.read()?,
            root: plain(field(&answer, "root")?)?,
            is_worker: field(&answer, "isWorker")?,
        })
    }
}

fn field<T: FromNapiValue>(object: &Object, name: &str) -> Result<T> {
    Ok(object.get_named_property_unchecked(name)?)
}

impl EnvObject for Object<'_> {
    /// As `child_process` reads an environment: `undefined` is absent, and anything else becomes text.
    fn read(&self) -> Result<Snapshot> {
        let mut variables = Vec::new();
        for (name, value) in entries(self, Ok)? {
            if value.get_type()? != ValueType::Undefined && env::is_settable(name.as_ref()) {
                let text = value.coerce_to_string()?.to_unknown();
                variables.push((name, String::from_unknown(text)?));
            }
        }
        Ok(Snapshot::from_iter(variables))
    }

    fn write(&self, (name, value): Change) -> Result<()> {
        let mut object = *self;
        match value {
            Some(value) => object.set(name.text(), &*value.to_string_lossy())?,
            None => _ = object.delete_named_property(name.text())?,
        }
        Ok(())
    }
}
