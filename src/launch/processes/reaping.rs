//! Collects the children that have ended.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::errno::Errno;

pub fn has_children() -> bool {
    loop {
        match reap(libc::WNOHANG) {
            Ok((0, _)) => return true,
            Ok(_) | Err(Errno::EINTR) => {}
            Err(_) => return false,
        }
    }
}

/// nix would lose the status of a child that a real-time signal has ended.
pub fn reap(flags: i32) -> Result<(i32, ExitStatus), Errno> {
    let mut status = 0;
    // SAFETY: the call writes one integer to a place that is ours.
    let id = Errno::result(unsafe { libc::waitpid(-1, &raw mut status, flags | libc::__WALL) })?;
    Ok((id, ExitStatus::from_raw(status)))
}
