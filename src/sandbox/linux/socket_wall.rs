//! Keeps the machine's unix sockets out of reach. A read-only mount does not: it only stops new ones being made.
//! But so every socket on such a mount is the machine's, and this process refuses each call that names one.

use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use nix::Result;
use nix::errno::Errno;
use nix::fcntl::{OFlag, OpenHow, ResolveFlag, open, openat2, readlink};
use nix::sys::stat::Mode;
use nix::sys::statvfs::{FsFlags, fstatvfs};

use crate::guard::kernel::address::Address;
use crate::guard::kernel::{Answer, Call, Caller, Listener};

/// Whether the kernel lets us read that process's memory, and follow a path as it would.
pub fn can_check(thread: i32) -> bool {
    let caller = Caller { thread };
    caller.bytes(0, 1) == Err(Errno::EFAULT) && open_as(caller, Path::new("/")).is_ok()
}

/// Answers calls on a thread of its own, until the sandbox has no process left.
pub fn serve(listener: Listener) -> io::Result<()> {
    listener.serve(1, |call| match check(call) {
        Ok(()) => Answer::Proceed,
        Err(errno) => Answer::Fail(errno),
    })
}

fn check(call: &Call) -> Result<()> {
    for address in addresses(call)? {
        // Every other address belongs to the sandbox's own network.
        if let Some(Address::Path(path)) = address {
            let mount = fstatvfs(open_as(call.caller, &path)?)?;
            if mount.flags().contains(FsFlags::ST_RDONLY) {
                return Err(Errno::EACCES);
            }
        }
    }
    Ok(())
}

fn addresses(call: &Call) -> Result<Vec<Option<Address>>> {
    let caller = call.caller;
    let argument = call.arguments;
    Ok(match call.number {
        libc::SYS_connect => vec![caller.destination(argument[1], argument[2])?],
        libc::SYS_sendto => vec![caller.destination(argument[4], argument[5])?],
        libc::SYS_sendmsg => vec![caller.message(argument[1])?.to],
        _ => {
            let messages = caller.messages(argument[1], argument[2])?;
            messages.into_iter().map(|message| message.to).collect()
        }
    })
}

/// Follows a path among the sandbox's mounts, as the caller would.
fn open_as(caller: Caller, path: &Path) -> Result<OwnedFd> {
    let process = PathBuf::from(format!("/proc/{}", caller.thread));
    let mut absolute = PathBuf::new();
    // A program gets around the limit on a socket's path by way of an open folder.
    if let Ok(rest) = path.strip_prefix("/proc/self/fd") {
        let mut names = rest.iter();
        let descriptor = names.next().unwrap_or_default();
        absolute.push(readlink(&process.join("fd").join(descriptor))?);
        absolute.extend(names);
    } else {
        if path.is_relative() {
            absolute.push(readlink(&process.join("cwd"))?);
        }
        absolute.push(path);
    }
    let flags = OFlag::O_PATH | OFlag::O_CLOEXEC;
    let root = open(&process.join("root"), flags, Mode::empty())?;
    let how = OpenHow::new()
        .flags(flags)
        .resolve(ResolveFlag::RESOLVE_IN_ROOT);
    loop {
        match openat2(&root, &absolute, how) {
            // A rename anywhere on the machine makes the kernel doubt a `..`.
            Err(Errno::EAGAIN) => {}
            opened => return opened,
        }
    }
}
