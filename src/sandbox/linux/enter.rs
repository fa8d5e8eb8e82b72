//! The first code to run inside the sandbox. It checks the walls, and then becomes the command.

use std::error::Error;
use std::io::{self, IoSlice, Read, Write};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::sync::mpsc;
use std::thread;

use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};

use super::bubblewrap::Orders;
use super::filters;
use crate::base::env::Snapshot;
use crate::base::error::{SandboxError, notice};
use crate::guard::kernel::Listener;
use crate::launch;
use crate::sandbox::detect::is_confirmed_by_kernel;

const IF_MISSING: &str =
    " In the sandbox, only the project and the programs on PATH exist; --read PATH shows more.";

/// Returns only when the command did not start, with the exit code.
pub fn enter(channel: RawFd, stderr: RawFd) -> i32 {
    // SAFETY: the process outside opened it for this call, and nothing else in this one knows it.
    let channel = unsafe { UnixStream::from_raw_fd(channel) };
    // SAFETY: as above.
    let stderr = unsafe { OwnedFd::from_raw_fd(stderr) };
    start_command(channel, stderr).unwrap_or_else(|error| {
        notice(error);
        launch::NOT_STARTED
    })
}

fn start_command(mut channel: UnixStream, stderr: OwnedFd) -> Result<i32, Box<dyn Error>> {
    if !is_confirmed_by_kernel() {
        return Err(SandboxError::Unconfirmed.into());
    }
    filters::refuse_ways_out()?;
    channel.write_all(b"!")?;
    nix::unistd::dup2_stderr(stderr)?;
    let mut orders = Vec::new();
    channel.read_to_end(&mut orders)?;
    let (words, env, can_check_sockets): Orders =
        serde_json::from_slice(&orders).map_err(|_| SandboxError::Interrupted)?;

    if !(can_check_sockets && have_sockets_checked(&channel)?) {
        filters::refuse_unix_sockets()?;
        notice(
            "this system does not let the sandbox tell a test's unix sockets from the machine's, \
             so there are none.",
        );
    }
    let Some((program, arguments)) = words.split_first() else {
        return Ok(0);
    };

    launch::pass_on_only_standard_descriptors();
    let error = launch::command_in(&Snapshot::from_iter(env), program, arguments).exec();
    Ok(launch::cannot_run(program, &error, IF_MISSING))
}

/// Returns whether the kernel gave a listener, which the process outside now has.
fn have_sockets_checked(channel: &UnixStream) -> io::Result<bool> {
    let (give, take) = mpsc::channel::<nix::Result<Listener>>();
    thread::scope(|scope| {
        // The filter would hold up the very call that hands its listener over, but an older thread is free of it.
        let courier = thread::Builder::new().spawn_scoped(scope, move || {
            let Ok(Ok(listener)) = take.recv() else {
                return Ok(false);
            };
            let descriptors = [listener.as_fd().as_raw_fd()];
            let rights = [ControlMessage::ScmRights(&descriptors)];
            let byte = [IoSlice::new(b"!")];
            sendmsg::<()>(channel.as_raw_fd(), &byte, &rights, MsgFlags::empty(), None)?;
            Ok(true)
        })?;
        let _ = give.send(filters::hold_up_addressed_calls());
        courier
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
