//! The calls of the `stricttest` command and of `stricttest/guard`.

use napi_derive::napi;

use super::node::Node;
use super::thread::with_session;
use crate::base::error::Result;
use crate::cli;
use crate::launch::Installation;

/// Runs the `stricttest` command, and returns its exit code.
#[napi(catch_unwind)]
pub fn main(host: Node, arguments: Vec<String>, node: String, addon: String) -> i32 {
    let installation = Installation {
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

#[napi(catch_unwind)]
pub fn is_protected() -> bool {
    cli::is_protected()
}

/// Never returns: nothing of the first start may go on, not even an exit handler.
#[napi(catch_unwind)]
pub fn restart(node: String, script: String, arguments: Vec<String>) {
    std::process::exit(cli::restart(node.as_ref(), script.as_ref(), arguments));
}

/// Whether Playwright may use a server that already listens there.
#[napi(catch_unwind)]
pub fn may_reuse_server(host: String, port: u16) -> Result<bool> {
    cli::may_reuse_server(&host, port)
}
