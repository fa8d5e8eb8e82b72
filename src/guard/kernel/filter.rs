//! The seccomp filter: which calls wait for the supervisor, and which fail at once.

use std::os::fd::{FromRawFd, OwnedFd};

use libc::{BPF_ABS, BPF_JEQ, BPF_JGT, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, sock_filter};
use nix::errno::Errno;

use super::{Call, Listener};

/// `AUDIT_ARCH_X86_64`.
#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xc000_003e;
/// `AUDIT_ARCH_AARCH64`.
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xc000_00b7;

/// `mseal`, of Linux 6.10. A later call may be a new way to change a file, as `setxattrat` is, so it fails as it
/// would on an older kernel. The calls of the x32 interface are above this number too.
const LAST_KNOWN_CALL: u32 = 462;

/// Offsets in `seccomp_data`. Both architectures keep the low half of an argument first.
const NUMBER_AT: u32 = 0;
const ARCHITECTURE_AT: u32 = 4;
const ARGUMENTS_AT: u32 = 16;

#[derive(Clone, Copy)]
pub struct Trap {
    pub number: libc::c_long,
    /// Only where the argument at this place has this value.
    pub argument: Option<(usize, u32)>,
    /// With this the call ends at once, and with 0 it seems to succeed. Without it the supervisor is asked.
    pub errno: Option<i32>,
}

impl Trap {
    pub const fn ask(number: libc::c_long) -> Self {
        Self {
            number,
            argument: None,
            errno: None,
        }
    }

    pub const fn fail(number: libc::c_long, errno: i32) -> Self {
        Self {
            errno: Some(errno),
            ..Self::ask(number)
        }
    }

    pub const fn with(self, place: usize, value: u32) -> Self {
        Self {
            argument: Some((place, value)),
            ..self
        }
    }

    pub fn catches(&self, call: &Call) -> bool {
        let has_argument = |(place, value): (usize, u32)| call.arguments[place] as u32 == value;
        self.number == call.number && self.argument.is_none_or(has_argument)
    }
}

/// Whether the kernel can hold a call for a supervisor.
pub fn check_support() -> Result<(), Errno> {
    let (question, action) = (libc::SECCOMP_GET_ACTION_AVAIL, libc::SECCOMP_RET_USER_NOTIF);
    // SAFETY: the call reads one integer, which is ours.
    Errno::result(unsafe { libc::syscall(libc::SYS_seccomp, question, 0, &raw const action) })
        .map(drop)
}

/// Puts this thread, and all that it starts, under the traps. It must have set `no_new_privs`.
pub fn install(traps: &[Trap]) -> Result<Listener, Errno> {
    let listen = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    let result = load_program(traps, listen | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
    // That flag came with Linux 5.19.
    let is_interruptible = result == Err(Errno::EINVAL);
    let descriptor = match is_interruptible {
        true => load_program(traps, listen)?,
        false => result?,
    };
    // SAFETY: the kernel has just opened this descriptor for us.
    let mut listener = Listener::from(unsafe { OwnedFd::from_raw_fd(descriptor) });
    listener.is_interruptible = is_interruptible;
    Ok(listener)
}

/// The same without a supervisor: a call that would wait for one fails with `ENOSYS`.
pub fn refuse(traps: &[Trap]) -> Result<(), Errno> {
    load_program(traps, 0).map(drop)
}

fn load_program(traps: &[Trap], flags: libc::c_ulong) -> Result<i32, Errno> {
    let mut instructions = compile(traps);
    let program = libc::sock_fprog {
        len: instructions.len() as u16,
        filter: instructions.as_mut_ptr(),
    };
    // The filter is no reason for the kernel to turn on slow defences against speculation.
    let flags = flags | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    let mode = libc::SECCOMP_SET_MODE_FILTER;
    // SAFETY: `program` describes `instructions`, which the kernel copies before the call returns.
    let result = unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &raw const program) };
    Ok(Errno::result(result)? as i32)
}

fn compile(traps: &[Trap]) -> Vec<sock_filter> {
    let fail = |errno: i32| finish(libc::SECCOMP_RET_ERRNO | errno as u32);
    // A 32-bit program numbers its calls differently, so no trap would hold for it.
    let mut program = vec![
        load(ARCHITECTURE_AT),
        jump(BPF_JEQ, ARCHITECTURE, 1, 0),
        finish(libc::SECCOMP_RET_KILL_PROCESS),
        load(NUMBER_AT),
        jump(BPF_JGT, LAST_KNOWN_CALL, 0, 1),
        fail(libc::ENOSYS),
    ];
    for trap in traps {
        let number = trap.number as u32;
        let ask = finish(libc::SECCOMP_RET_USER_NOTIF);
        let outcome = trap.errno.map_or(ask, fail);
        match trap.argument {
            None => program.extend([jump(BPF_JEQ, number, 0, 1), outcome]),
            Some((place, value)) => program.extend([
                jump(BPF_JEQ, number, 0, 4),
                load(ARGUMENTS_AT + 8 * place as u32),
                jump(BPF_JEQ, value, 0, 1),
                outcome,
                load(NUMBER_AT),
            ]),
        }
    }
    program.push(finish(libc::SECCOMP_RET_ALLOW));
    program
}

fn load(offset: u32) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0)
}

/// Skips so many instructions if the comparison holds, and so many if not.
fn jump(comparison: u32, value: u32, if_so: u8, if_not: u8) -> sock_filter {
    instruction(BPF_JMP | comparison | BPF_K, value, if_so, if_not)
}

fn finish(outcome: u32) -> sock_filter {
    instruction(BPF_RET | BPF_K, outcome, 0, 0)
}

fn instruction(code: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    let code = code as u16;
    sock_filter { code, jt, jf, k }
}
