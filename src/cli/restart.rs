//! Starts a runner's process again, as `stricttest guard -- node ...`. A running process cannot enter the guard:
//! its threads would stay outside, and the supervisor must be its ancestor.

use std::io;
use std::path::Path;
use std::process::Command;

use super::{fallback, raw_arguments};
use crate::base::env::Snapshot;
use crate::base::supervisor;
use crate::launch::cannot_run;
use crate::sandbox::detect;

/// Whether `stricttest/guard` has nothing left to do.
pub fn is_protected() -> bool {
    if supervisor::is_inside_guard() {
        return true;
    }
    let env = Snapshot::of_process();
    fallback::is_inside(&env) || detect::is_verified(&env)
}

/// `script` is that of the `stricttest` command, and `arguments` are all of Node's, its own name first. Returns the exit code, on Unix
/// only after a failure.
pub fn restart(node: &Path, script: &Path, arguments: Vec<String>) -> i32 {
    let mut command = Command::new(node);
    command.arg(script).args(["guard", "--"]).arg(node);
    command.args(raw_arguments::as_started(arguments).iter().skip(1));
    #[cfg(target_os = "linux")]
    use_first_environment(&mut command);
    replace_process(&mut command).unwrap_or_else(|error| cannot_run(node.as_os_str(), &error, ""))
}

/// What the runner, a preloaded module or `--env-file` has set since, each will set again.
#[cfg(target_os = "linux")]
fn use_first_environment(command: &mut Command) {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let entries = crate::base::process_status::entries_of("self", "environ");
    if entries.is_empty() {
        return;
    }
    command.env_clear();
    for entry in &entries {
        let mut parts = entry.as_bytes().splitn(2, |byte| *byte == b'=');
        if let (Some(name), Some(value)) = (parts.next(), parts.next()) {
            command.env(OsStr::from_bytes(name), OsStr::from_bytes(value));
        }
    }
    // The guard passes on only the three standard descriptors, and Node aborts where this one is missing.
    command.env_remove("NODE_CHANNEL_FD");
}

/// Node's own `process.execve` prints a warning, and alters arguments that are no UTF-8.
#[cfg(unix)]
fn replace_process(command: &mut Command) -> io::Result<i32> {
    use std::os::fd::AsFd;
    use std::os::unix::process::CommandExt;

    use nix::fcntl::{FcntlArg, FdFlag, OFlag, fcntl};

    // Node has marked these close-on-exec, and made pipes non-blocking, which it would undo only at its exit.
    for stream in [
        io::stdin().as_fd(),
        io::stdout().as_fd(),
        io::stderr().as_fd(),
    ] {
        fcntl(stream, FcntlArg::F_SETFD(FdFlag::empty()))?;
        let flags = OFlag::from_bits_retain(fcntl(stream, FcntlArg::F_GETFL)?);
        fcntl(stream, FcntlArg::F_SETFL(flags - OFlag::O_NONBLOCK))?;
    }
    Err(command.exec())
}

/// Windows cannot replace a process, so this one only waits.
#[cfg(windows)]
fn replace_process(command: &mut Command) -> io::Result<i32> {
    crate::safety_net::end_children_with_this_process();
    Ok(command.status()?.code().unwrap_or(1))
}
