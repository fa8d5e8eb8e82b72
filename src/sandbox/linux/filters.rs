//! The seccomp filters of the sandbox. Each holds for the calling thread and for what that starts.

use std::io;
use std::mem::offset_of;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter};
use nix::errno::Errno;
use seccompiler::{
    BpfProgram, Result, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

/// Two requests push text into the terminal, where the developer's shell would run it after we have gone. And what
/// goes through an io_uring passes no filter.
pub fn refuse_ways_out() -> Result<()> {
    #[allow(
        clippy::unnecessary_cast,
        reason = "the type of a request differs between glibc and musl"
    )]
    let typing = vec![
        argument(1, SeccompCmpOp::Eq, libc::TIOCSTI as u64)?,
        argument(1, SeccompCmpOp::Eq, libc::TIOCLINUX as u64)?,
    ];
    refuse([
        (libc::SYS_ioctl, typing),
        (libc::SYS_io_uring_setup, vec![]),
    ])
}

/// A connected pair stays, unless it is of the kind that can send to an address.
pub fn refuse_unix_sockets() -> Result<()> {
    const KIND: SeccompCmpOp = SeccompCmpOp::MaskedEq(0xf);
    let unix = argument(0, SeccompCmpOp::Eq, libc::AF_UNIX as u64)?;
    let datagrams = argument(1, KIND, libc::SOCK_DGRAM as u64)?;
    refuse([
        (libc::SYS_socket, vec![unix]),
        (libc::SYS_socketpair, vec![datagrams]),
    ])
}

fn argument(index: u8, comparison: SeccompCmpOp, value: u64) -> Result<SeccompRule> {
    let condition = SeccompCondition::new(index, SeccompCmpArgLen::Dword, comparison, value)?;
    Ok(SeccompRule::new(vec![condition])?)
}

/// The filter also ends a process that calls the kernel as another architecture.
fn refuse(calls: [(i64, Vec<SeccompRule>); 2]) -> Result<()> {
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    let architecture = std::env::consts::ARCH.try_into()?;
    let filter = SeccompFilter::new(calls.into(), SeccompAction::Allow, refusal, architecture)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}

/// From now on, each call that may name a socket's address waits for an answer through the returned listener.
/// seccompiler has no such action, so this filter is written out.
pub fn hold_up_addressed_calls() -> io::Result<OwnedFd> {
    let step = |code: u32, k: u32, jt: u8| sock_filter {
        code: code as u16,
        jt,
        jf: 0,
        k,
    };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0);
    let skip_if = |value: i64, steps: u8| step(BPF_JMP | BPF_JEQ | BPF_K, value as u32, steps);
    let allow = step(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0);
    let ask = step(BPF_RET | BPF_K, libc::SECCOMP_RET_USER_NOTIF, 0);
    let mut steps = [
        load(offset_of!(seccomp_data, nr)),
        skip_if(libc::SYS_connect, 6),
        skip_if(libc::SYS_sendmsg, 5),
        skip_if(libc::SYS_sendmmsg, 4),
        skip_if(libc::SYS_sendto, 1),
        allow,
        // The length of the address, which is 0 for a plain `send`.
        load(offset_of!(seccomp_data, args) + 5 * 8),
        skip_if(0, 1),
        ask,
        allow,
    ];
    let program = libc::sock_fprog {
        len: steps.len() as u16,
        filter: steps.as_mut_ptr(),
    };
    let (mode, flags) = (
        libc::SECCOMP_SET_MODE_FILTER,
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER,
    );
    // SAFETY: the kernel only reads the program, which outlives the call.
    let listener =
        Errno::result(unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &program) })?;
    // SAFETY: the kernel has just opened it for us.
    Ok(unsafe { OwnedFd::from_raw_fd(listener as i32) })
}
