//! The calls of the `stricttest` command and of `stricttest/guard`.

use std::cell::Cell;

use napi_derive::napi;

use super::node::Node;
use super::thread::with_session;
use crate::base::error::Result;
use crate::cli::{self, InPlace};
use crate::launch::Installation;

thread_local! {
    static IN_PLACE: Cell<Option<InPlace>> = const { Cell::new(None) };
}

/// Runs the `stricttest` command, and returns its exit code.
#[napi(catch_unwind)]
pub fn main(host: Node, arguments: Vec<String>, node: String, addon: String) -> i32 {
    cli::main(arguments, &installation(node, addon), &|| {
        with_session(|session| session.facts(&host))
    })
}

/// The first code to run inside the sandbox. Returns only on failure, with the exit code.
#[cfg(target_os = "linux")]
#[napi(catch_unwind)]
pub fn enter_sandbox(channel: i32, stderr: i32) -> i32 {
    crate::sandbox::enter(channel, stderr)
}

#[napi(catch_unwind)]
pub fn is_protected() -> bool {
    cli::is_protected()
}

/// Never returns: nothing of the first start may go on, not even an exit handler.
#[napi(catch_unwind)]
pub fn restart(node: String, script: String, arguments: Vec<String>) {
    std::process::exit(cli::restart(node.as_ref(), script.as_ref(), arguments));
}

/// For a process that cannot start again. Returns the environment that it must take on.
#[napi(catch_unwind)]
pub fn fall_back_in_place(
    host: Node,
    obstacle: String,
    node: String,
    addon: String,
) -> Result<Vec<(String, String)>> {
    let facts = with_session(|session| session.facts(&host))?;
    let (in_place, env) = InPlace::start(obstacle, &facts, &installation(node, addon))?;
    IN_PLACE.set(Some(in_place));
    let variables = env.iter();
    Ok(variables
        .map(|(name, value)| (name.text().into(), value.to_string_lossy().into()))
        .collect())
}

/// Returns the exit code.
#[napi(catch_unwind)]
pub fn finish_in_place(code: i32) -> i32 {
    IN_PLACE.take().map_or(code, |it| it.finish(code))
}

fn installation(node: String, addon: String) -> Installation {
    Installation {
        node: node.into(),
        addon: addon.into(),
    }
}
