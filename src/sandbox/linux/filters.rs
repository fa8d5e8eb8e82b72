//! The seccomp filters of the sandbox. Each holds for the calling thread and for what that starts.

use libc::{EPERM, SOCK_CLOEXEC, SOCK_DGRAM, SOCK_NONBLOCK};
use nix::Result;

use crate::guard::kernel::{Listener, Trap, filter};

/// Two requests push text into the terminal, where the developer's shell would run it after we have gone. And what
/// goes through an io_uring passes no filter.
pub fn refuse_ways_out() -> Result<()> {
    filter::refuse(&[
        Trap::fail(libc::SYS_ioctl, EPERM).with(1, libc::TIOCSTI as u32),
        Trap::fail(libc::SYS_ioctl, EPERM).with(1, libc::TIOCLINUX as u32),
        Trap::fail(libc::SYS_io_uring_setup, EPERM),
    ])
}

/// A connected pair stays, unless it is of the kind that can send to an address.
pub fn refuse_unix_sockets() -> Result<()> {
    let mut traps = vec![Trap::fail(libc::SYS_socket, EPERM).with(0, libc::AF_UNIX as u32)];
    for flags in [0, SOCK_CLOEXEC, SOCK_NONBLOCK, SOCK_CLOEXEC | SOCK_NONBLOCK] {
        let kind = (SOCK_DGRAM | flags) as u32;
        traps.push(Trap::fail(libc::SYS_socketpair, EPERM).with(1, kind));
    }
    filter::refuse(&traps)
}

/// From now on, each call that may name a socket's address waits for an answer through the listener.
pub fn hold_up_addressed_calls() -> Result<Listener> {
    let calls = [
        libc::SYS_connect,
        libc::SYS_sendto,
        libc::SYS_sendmsg,
        libc::SYS_sendmmsg,
    ];
    filter::install(&calls.map(Trap::ask))
}
