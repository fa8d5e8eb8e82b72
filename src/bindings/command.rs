//! The calls of the `stricttest` command.

use napi_derive::napi;

use super::node::Node;
use super::thread::with_session;
use crate::cli;

/// Runs the `stricttest` command, and returns its exit code.
#[napi(catch_unwind)]
pub fn main(host: Node, arguments: Vec<String>, node: String, addon: String) -> i32 {
    let installation = crate::launch::Installation {
        node: node.into(),
        addon: addon.into(),
    };
    cli::main(arguments, &installation, &|| {
        with_session(|session| session.facts(&host))
    })
}

/// The first code to run inside the sandbox. Returns only on failure, with the exit code.
#[cfg(target_os = "linux")]
#[napi(catch_unwind)]
pub fn enter_sandbox(channel: i32, stderr: i32) -> i32 {
    crate::sandbox::enter(channel, stderr)
}
