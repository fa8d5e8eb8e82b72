//! The calls that use this thread's session.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use napi::Env;
use napi::bindgen_prelude::Unknown;
use napi_derive::napi;

use super::convert::{throwing, value};
use super::host::NodeHost;
use crate::base::caches::Cache;
use crate::base::env::{self, Name};
use crate::base::error::{At, Error, Result, notice};
use crate::base::options::{self, Options};
use crate::base::value::Value;
use crate::floors::{Host, Session, Test};
use crate::home;
use crate::policy::Scope;

thread_local! {
    // Not dropped with the thread, when other thread-locals may be gone: `end_thread` and `atexit` do that work.
    static SESSION: ManuallyDrop<RefCell<Option<Session>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

/// `None` once the thread has been ended.
fn if_attached<T>(work: impl FnOnce(&mut Session) -> T) -> Option<T> {
    SESSION.with(|session| session.try_borrow_mut().ok()?.as_mut().map(work))
}

pub fn with_session<T>(work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
    if_attached(work).unwrap_or(Err(Error::Released))
}

#[napi(object, object_to_js = false)]
pub struct NodeTest {
    pub id: u32,
    pub name: Option<String>,
    pub prefix_of_inner: Option<String>,
    pub is_concurrent: Option<bool>,
    pub has_floor: bool,
}

impl From<NodeTest> for Test {
    fn from(
        NodeTest {
            id,
            name,
            prefix_of_inner,
            is_concurrent,
            has_floor,
        }: NodeTest,
    ) -> Self {
        Self {
            id,
            name,
            prefix_of_inner,
            is_concurrent: is_concurrent.unwrap_or_default(),
            has_floor,
        }
    }
}

/// Records what the thread inherited. Called when the package is first loaded in it.
#[napi(catch_unwind)]
pub fn attach(env: &Env, host: NodeHost) -> napi::Result<()> {
    // Node unloads an addon with the last worker that uses it, and our thread and `atexit` handler outlive that.
    napi::bindgen_prelude::retain_current_module_for_unload_safety();
    if host.is_worker {
        // This runs for a terminated worker too, which gets no `exit` event.
        env.add_env_cleanup_hook((), |()| SESSION.with(|session| drop(session.take())))?;
    } else {
        // Node takes a few milliseconds to shut down after this, and the removal can use them.
        env.add_env_cleanup_hook((), |()| home::start_removing_everything())?;
    }
    throwing(env, || {
        let loaded = host.read(0)?;
        if host.is_worker {
            // The worker may have copied its environment while another one held the process's home.
            host.write(0, &[(&Name::new(env::HOME), loaded.get(env::HOME))])?;
        }
        let start = std::env::current_dir().unwrap_or_default();
        SESSION.with(|session| {
            _ = session
                .borrow_mut()
                .get_or_insert_with(|| Session::new(loaded, start, host.is_worker))
        });
        Ok(())
    })
}

/// For a runner that is about to kill this process.
#[napi(catch_unwind)]
pub fn remove_everything() {
    home::remove_everything();
}

#[napi(catch_unwind)]
pub fn is_process_variable(name: String) -> bool {
    std::env::var_os(name).is_some()
}

#[napi(catch_unwind)]
pub fn environments_in_use() -> u32 {
    if_attached(|session| session.environments_in_use() as u32).unwrap_or_default()
}

enum Request {
    Floor(Scope, Box<Options>),
    Chdir(PathBuf),
}

fn request(helper: &str, argument: Unknown) -> Result<Request> {
    let (argument, mut options) = (value(argument)?, Box::<Options>::default());
    let scope = match helper {
        "chdir" => return argument.path("dir").map(Request::Chdir),
        "preserveVars" => {
            options.preserve = argument.list("names", Cache::parse)?;
            Scope::CACHES
        }
        "stripCredentials" => Scope::CREDENTIALS,
        "lockdownTransports" => Scope::TRANSPORTS,
        "throwawayHome" => Scope::HOME,
        "isolateGitConfig" => Scope::GIT_CONFIG,
        _ => {
            *options = Options::parse(&argument, "options", options::OF_ISOLATE)?;
            Scope::TEST
        }
    };
    Ok(Request::Floor(scope, options))
}

/// Refuses a bad argument before JavaScript registers a cleanup.
#[napi(catch_unwind)]
pub fn check(env: &Env, helper: String, argument: Unknown) -> napi::Result<()> {
    throwing(env, || request(&helper, argument).map(drop))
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
    throwing(env, || match request(&helper, argument)? {
        Request::Chdir(folder) => {
            with_session(|session| session.chdir(&host, &test.into(), &folder)).map(|()| None)
        }
        Request::Floor(scope, options) => {
            let home = with_session(|session| session.apply(&host, &test.into(), scope, &options))?;
            Ok(home.map(|home| home.to_string_lossy().into_owned()))
        }
    })
}

#[napi(catch_unwind)]
pub fn abandon(id: u32) {
    if_attached(|session| session.abandon(id).map(notice));
}

#[napi(catch_unwind)]
pub fn release_would_fail(id: u32) -> bool {
    if_attached(|session| session.release_would_fail(id)).unwrap_or_default()
}

#[napi(catch_unwind)]
pub fn release(env: &Env, host: NodeHost, id: u32, is_idle: bool) -> napi::Result<()> {
    throwing(env, || {
        with_session(|session| session.release(&host, id, is_idle))
    })
}

#[napi(catch_unwind)]
pub fn isolate_process(
    env: &Env,
    host: NodeHost,
    options: Unknown,
    file: Option<String>,
) -> napi::Result<String> {
    throwing(env, || {
        let options = Options::parse(&value(options)?, "options", options::OF_PROCESS)?;
        Ok(
            with_session(|session| session.isolate_process(&host, &options, file))?
                .to_string_lossy()
                .into_owned(),
        )
    })
}

#[napi(catch_unwind)]
pub fn release_process(env: &Env, home: Option<String>, what_ran: String) -> napi::Result<()> {
    throwing(env, || {
        with_session(|session| session.release_process(home.as_deref().map(Path::new), &what_ran))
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
        path.path(label)
            .and_then(|path| std::path::absolute(&path).at("resolve", &path))
    };
    throwing(env, || {
        let paths = value(paths)?.list("paths", absolute)?;
        with_session(|session| session.find_leaks(&host, &paths))
    })
}
