//! The one table of calls, from which the filter is built and by which a call is read.
//!
//! Every call that names a file, an address or a process is here, so the promises hold without Landlock. Its second
//! version knows nothing of truncation, modes, times, sockets or signals, and cannot protect a file in a folder that
//! may be changed.

mod decoding;
pub mod operation;

use libc::{ENOSYS, EPERM, c_long};
use nix::errno::Errno;

use super::kernel::{Call, Trap};
use crate::base::supervisor;
use crate::policy::files::Alteration;
use decoding::*;
use operation::FileOperation::{Alter, AskToWrite, Create, Execute, HardLink, Locate, Remove};
use operation::{Operation, Recipient, SocketOperation};

struct Row {
    trap: Trap,
    decode: fn(&Call) -> Decoded,
}

/// Numbers that the `libc` crate lacks for some targets.
const SYS_FCHMODAT2: c_long = 452;
const SYS_RENAMEAT: c_long = if cfg!(target_arch = "x86_64") {
    264
} else {
    38
};
/// What a program asks about a folder in which it wants to make files.
const TO_FILL_FOLDER: u32 = (libc::W_OK | libc::X_OK) as u32;
const PTRACE_ATTACH: u32 = 16;
const PTRACE_SEIZE: u32 = 0x4206;
const F_SETOWN_EX: u32 = 15;
const FIOSETOWN: u32 = 0x8901;
const SIOCSPGRP: u32 = 0x8902;
const FS_IOC_SETFLAGS: u32 = 0x4008_6602;
const FS_IOC_FSSETXATTR: u32 = 0x401c_5820;
const PIDFD_SIGNAL_PROCESS_GROUP: u32 = 4;

#[rustfmt::skip]
static EVERYWHERE: &[Row] = &[
    ask(libc::SYS_openat, |call| open(call.at(0, FOLLOW)?, call.int(2))),
    ask(libc::SYS_openat2, open_how),
    ask(libc::SYS_execve, |call| file(Execute(call.path(0, FOLLOW)?))),
    ask(libc::SYS_execveat, |call| file(Execute(call.flagged(0, 4)?))),
    ask(libc::SYS_inotify_add_watch, watch),
    ask(libc::SYS_getxattr, |call| read_attribute(call, FOLLOW)),
    ask(libc::SYS_lgetxattr, |call| read_attribute(call, LINK_ITSELF)),
    ask(libc::SYS_faccessat, |call| file(AskToWrite(call.at(0, FOLLOW)?))).with(2, TO_FILL_FOLDER),
    ask(libc::SYS_faccessat2, |call| file(AskToWrite(call.flagged(0, 3)?))).with(2, TO_FILL_FOLDER),

    ask(libc::SYS_mkdirat, |call| file(Create(call.at(0, LINK_ITSELF)?))),
    ask(libc::SYS_mknodat, |call| file(Create(call.at(0, LINK_ITSELF)?))),
    ask(libc::SYS_symlinkat, |call| symlink(call.at(1, LINK_ITSELF)?, call)),
    ask(libc::SYS_unlinkat, |call| file(Remove(call.at(0, LINK_ITSELF)?))),
    ask(SYS_RENAMEAT, |call| rename(call.at(0, LINK_ITSELF)?, call.at(2, LINK_ITSELF)?, 0)),
    ask(libc::SYS_renameat2, |call| rename(call.at(0, LINK_ITSELF)?, call.at(2, LINK_ITSELF)?, call.int(4))),
    ask(libc::SYS_linkat, link_at),

    ask(libc::SYS_truncate, |call| file(Alter(call.path(0, FOLLOW)?, Alteration::Length))),
    ask(libc::SYS_fchmod, |call| chmod(call.own(0), call.int(1))),
    ask(libc::SYS_fchmodat, |call| chmod(call.at(0, FOLLOW)?, call.int(2))),
    ask(SYS_FCHMODAT2, |call| chmod(call.flagged(0, 3)?, call.int(2))),
    ask(libc::SYS_fchown, |call| chown(call.own(0), call, 1)),
    ask(libc::SYS_fchownat, |call| chown(call.flagged(0, 4)?, call, 2)),
    ask(libc::SYS_utimensat, |call| touch(if call.arguments[1] == 0 { call.own(0) } else { call.flagged(0, 3)? })),
    ask(libc::SYS_setxattr, |call| touch(call.path(0, FOLLOW)?)),
    ask(libc::SYS_lsetxattr, |call| touch(call.path(0, LINK_ITSELF)?)),
    ask(libc::SYS_fsetxattr, |call| touch(call.own(0))),
    ask(libc::SYS_removexattr, |call| touch(call.path(0, FOLLOW)?)),
    ask(libc::SYS_lremovexattr, |call| touch(call.path(0, LINK_ITSELF)?)),
    ask(libc::SYS_fremovexattr, |call| touch(call.own(0))),
    ask(libc::SYS_ioctl, |call| touch(call.own(0))).with(1, FS_IOC_SETFLAGS),
    ask(libc::SYS_ioctl, |call| touch(call.own(0))).with(1, FS_IOC_FSSETXATTR),
    ask(libc::SYS_chroot, |_| Ok(Operation::ChangeRoot)),

    ask(libc::SYS_socket, create_socket),
    ask(libc::SYS_bind, bind),
    ask(libc::SYS_listen, |call| socket(SocketOperation::Listen { socket: call.int(0) })),
    ask(libc::SYS_connect, connect),
    // With MSG_FASTOPEN each of these connects a TCP socket too.
    ask(libc::SYS_sendto, send_to),
    ask(libc::SYS_sendmsg, |call| send(call, vec![call.caller.message(call.arguments[1])?])),
    ask(libc::SYS_sendmmsg, |call| send(call, call.caller.messages(call.arguments[1], call.arguments[2])?)),

    ask(libc::SYS_kill, |call| signal(Recipient::of(call.int(0)), call.int(1))),
    ask(libc::SYS_tkill, |call| signal(Recipient::Process(call.int(0)), call.int(1))),
    ask(libc::SYS_tgkill, |call| signal(Recipient::Process(call.int(0)), call.int(2))),
    ask(libc::SYS_rt_sigqueueinfo, |call| signal(Recipient::Process(call.int(0)), call.int(1))),
    ask(libc::SYS_rt_tgsigqueueinfo, |call| signal(Recipient::Process(call.int(0)), call.int(2))),
    fail(libc::SYS_pidfd_send_signal, libc::EINVAL).with(3, PIDFD_SIGNAL_PROCESS_GROUP),
    ask(libc::SYS_pidfd_send_signal, |call| signal(Recipient::Descriptor(call.int(0)), call.int(1))),
    ask(libc::SYS_fcntl, |call| set_owner(call.int(2))).with(1, libc::F_SETOWN as u32),
    ask(libc::SYS_fcntl, set_owner_by_kind).with(1, F_SETOWN_EX),
    fail(libc::SYS_ioctl, EPERM).with(1, FIOSETOWN),
    fail(libc::SYS_ioctl, EPERM).with(1, SIOCSPGRP),

    ask(libc::SYS_ptrace, |call| Ok(Operation::Trace(Recipient::Process(call.int(1))))).with(0, PTRACE_ATTACH),
    ask(libc::SYS_ptrace, |call| Ok(Operation::Trace(Recipient::Process(call.int(1))))).with(0, PTRACE_SEIZE),
    ask(libc::SYS_process_vm_readv, |call| Ok(Operation::Trace(Recipient::Process(call.int(0))))),
    ask(libc::SYS_process_vm_writev, |call| Ok(Operation::Trace(Recipient::Process(call.int(0))))),
    ask(libc::SYS_pidfd_getfd, |call| Ok(Operation::Trace(Recipient::Descriptor(call.int(0))))),
    ask(libc::SYS_perf_event_open, profile),

    // In a namespace of its own a process could mount a file at another path, where we would take it for another.
    fail(libc::SYS_mount, EPERM),
    fail(libc::SYS_umount2, EPERM),
    fail(libc::SYS_pivot_root, EPERM),
    fail(libc::SYS_open_tree, EPERM),
    fail(libc::SYS_move_mount, EPERM),
    fail(libc::SYS_fsopen, EPERM),
    fail(libc::SYS_fspick, EPERM),
    fail(libc::SYS_mount_setattr, EPERM),

    ask(libc::SYS_prctl, announce).with(0, supervisor::OPTION as u32),
    // Agents hide their memory with this, and then none of their calls could be read.
    fail(libc::SYS_prctl, 0).with(0, libc::PR_SET_DUMPABLE as u32),
    // These type into the terminal, where the developer's shell would run the text.
    fail(libc::SYS_ioctl, EPERM).with(1, libc::TIOCSTI as u32),
    fail(libc::SYS_ioctl, EPERM).with(1, libc::TIOCLINUX as u32),
    // These do their work without a call or a path that the filter would see.
    fail(libc::SYS_io_uring_setup, ENOSYS),
    fail(libc::SYS_open_by_handle_at, EPERM),
    fail(libc::SYS_fanotify_init, EPERM),
    // The kernel's keyrings hold the developer's Kerberos tickets and passwords.
    fail(libc::SYS_keyctl, ENOSYS),
    fail(libc::SYS_add_key, ENOSYS),
    fail(libc::SYS_request_key, ENOSYS),
];

/// Two ways into another process's view of the disk, which Landlock closes without getting in a test's way.
#[rustfmt::skip]
static WITHOUT_LANDLOCK: &[Row] = &[
    ask(libc::SYS_chdir, |call| file(Locate(call.path(0, FOLLOW)?))),
    fail(libc::SYS_setns, EPERM),
];

/// The older forms, which arm64 never had.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
static OLDER_FORMS: &[Row] = &[
    ask(libc::SYS_open, |call| open(call.path(0, FOLLOW)?, call.int(1))),
    fail(libc::SYS_uselib, ENOSYS),
    ask(libc::SYS_creat, |call| open(call.path(0, FOLLOW)?, libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC)),
    ask(libc::SYS_access, |call| file(AskToWrite(call.path(0, FOLLOW)?))).with(1, TO_FILL_FOLDER),
    ask(libc::SYS_mkdir, |call| file(Create(call.path(0, LINK_ITSELF)?))),
    ask(libc::SYS_mknod, |call| file(Create(call.path(0, LINK_ITSELF)?))),
    ask(libc::SYS_symlink, |call| symlink(call.path(1, LINK_ITSELF)?, call)),
    ask(libc::SYS_unlink, |call| file(Remove(call.path(0, LINK_ITSELF)?))),
    ask(libc::SYS_rmdir, |call| file(Remove(call.path(0, LINK_ITSELF)?))),
    ask(libc::SYS_rename, |call| rename(call.path(0, LINK_ITSELF)?, call.path(1, LINK_ITSELF)?, 0)),
    ask(libc::SYS_link, |call| file(HardLink { from: call.path(0, LINK_ITSELF)?, to: call.path(1, LINK_ITSELF)? })),
    ask(libc::SYS_chmod, |call| chmod(call.path(0, FOLLOW)?, call.int(1))),
    ask(libc::SYS_chown, |call| chown(call.path(0, FOLLOW)?, call, 1)),
    ask(libc::SYS_lchown, |call| chown(call.path(0, LINK_ITSELF)?, call, 1)),
    ask(libc::SYS_utime, |call| touch(call.path(0, FOLLOW)?)),
    ask(libc::SYS_utimes, |call| touch(call.path(0, FOLLOW)?)),
    ask(libc::SYS_futimesat, |call| touch(if call.arguments[1] == 0 { call.own(0) } else { call.at(0, FOLLOW)? })),
];
#[cfg(not(target_arch = "x86_64"))]
static OLDER_FORMS: &[Row] = &[];

pub fn traps(has_landlock: bool) -> Vec<Trap> {
    let more = if has_landlock { &[] } else { WITHOUT_LANDLOCK };
    let rows = EVERYWHERE.iter().chain(OLDER_FORMS).chain(more);
    rows.map(|row| row.trap).collect()
}

pub fn may_be_held(number: c_long) -> bool {
    rows().any(|row| row.trap.number == number)
}

pub fn decode(call: &Call) -> Decoded {
    let row = rows().find(|row| row.trap.catches(call));
    (row.ok_or(Errno::ENOSYS)?.decode)(call)
}

fn rows() -> impl Iterator<Item = &'static Row> {
    EVERYWHERE.iter().chain(OLDER_FORMS).chain(WITHOUT_LANDLOCK)
}

const fn ask(number: c_long, decode: fn(&Call) -> Decoded) -> Row {
    Row {
        trap: Trap::ask(number),
        decode,
    }
}

const fn fail(number: c_long, errno: i32) -> Row {
    Row {
        trap: Trap::fail(number, errno),
        decode: |_| Err(Errno::ENOSYS),
    }
}

impl Row {
    const fn with(mut self, place: usize, value: u32) -> Self {
        self.trap = self.trap.with(place, value);
        self
    }
}
