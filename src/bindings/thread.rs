//! Where this thread's session lives.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use napi::Env;
use napi_derive::napi;

use super::node::Node;
use crate::base::error::{FloorError, Result, notice};
use crate::floors::Session;
use crate::home;

thread_local! {
    // Not dropped with the thread, when other thread-locals may be gone: the cleanup hook and `atexit` do that work.
    static SESSION: ManuallyDrop<RefCell<Option<Session>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

pub fn with_session<T>(work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
    SESSION.with(|cell| {
        let mut borrowed = cell.try_borrow_mut().ok();
        let session = borrowed.as_mut().and_then(|session| session.as_mut());
        let reason = "stricttest was called from inside process.env, or after its thread ended";
        work(session.ok_or_else(|| FloorError::NodeRefused(reason.into()))?)
    })
}

/// Called when the package is first loaded in a thread.
#[napi(catch_unwind)]
pub fn attach(env: &Env, host: Node, is_worker: bool) -> Result<()> {
    // Node unloads an addon with the last worker that uses it, and our thread and `atexit` handler outlive that.
    napi::bindgen_prelude::retain_current_module_for_unload_safety();
    if is_worker {
        // This runs for a terminated worker too, which gets no `exit` event.
        env.add_env_cleanup_hook((), |()| SESSION.with(|session| drop(session.take())))?;
    } else {
        // Node takes a few milliseconds to shut down after this, and the removal can use them.
        env.add_env_cleanup_hook((), |()| home::start_removing_everything())?;
    }
    let folder = std::env::current_dir().unwrap_or_default();
    let session = Session::attach(folder, is_worker, &host)?;
    SESSION.with(|cell| _ = cell.borrow_mut().get_or_insert(session));
    Ok(())
}

/// For a runner that is about to kill this process.
#[napi(catch_unwind)]
pub fn remove_everything(host: Node) {
    with_session(|session| session.prepare_to_be_killed(&host)).unwrap_or_else(notice);
    home::remove_everything();
}

#[napi(catch_unwind)]
pub fn is_process_variable(name: String) -> bool {
    std::env::var_os(name).is_some()
}
