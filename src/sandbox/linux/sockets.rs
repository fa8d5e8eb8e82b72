//! Keeps the machine's unix sockets out of reach. A read-only mount does not: it only stops new ones being made.
//! But so every socket on such a mount is the machine's, and this process refuses each call that names one.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, IoSliceMut};
use std::mem::{offset_of, zeroed};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libc::{mmsghdr, msghdr, seccomp_notif, seccomp_notif_resp, sockaddr_un};
use nix::errno::Errno;
use nix::fcntl::{OFlag, OpenHow, ResolveFlag, openat2};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::statvfs::{FsFlags, fstatvfs};
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

/// `sendmmsg` sends no more than this.
const MOST_MESSAGES: usize = 1024;

/// Whether the kernel lets us read that process's memory, and follow a path as it would.
pub fn can_check(process: Pid) -> bool {
    let caller = Caller(process);
    caller.read(0, &mut [0]) == Err(Errno::EFAULT) && caller.open(Path::new("/")).is_ok()
}

/// Answers calls until the sandbox has no process left. Without an answer they fail.
pub fn serve(listener: &OwnedFd) {
    loop {
        let mut waiting = [PollFd::new(listener.as_fd(), PollFlags::POLLIN)];
        match poll(&mut waiting, PollTimeout::NONE) {
            Err(Errno::EINTR) => {}
            Ok(_) if waiting[0].all() == Some(true) => answer(listener),
            _ => return,
        }
    }
}

/// Either request fails if the caller has been interrupted or killed meanwhile, and then nobody waits for an answer.
fn answer(listener: &OwnedFd) {
    let listener = listener.as_raw_fd();
    // SAFETY: it holds only integers.
    let mut call: seccomp_notif = unsafe { zeroed() };
    // SAFETY: the request writes one `seccomp_notif`.
    if unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) } != 0 {
        return;
    }
    let mut response = seccomp_notif_resp {
        id: call.id,
        val: 0,
        error: 0,
        flags: 0,
    };
    match Caller(Pid::from_raw(call.pid as i32)).check(&call.data) {
        Ok(()) => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
        Err(error) => response.error = -error.raw_os_error().unwrap_or(libc::EACCES),
    }
    // SAFETY: the request reads one `seccomp_notif_resp`.
    unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &response) };
}

struct Caller(Pid);

impl Caller {
    fn check(&self, call: &libc::seccomp_data) -> io::Result<()> {
        let argument = call.args.map(|value| value as usize);
        match call.nr.into() {
            libc::SYS_connect => self.check_address(argument[1], argument[2] as u32),
            libc::SYS_sendto => self.check_address(argument[4], argument[5] as u32),
            libc::SYS_sendmsg => self.check_message(argument[1]),
            _ => {
                for index in 0..MOST_MESSAGES.min(argument[2] as u32 as usize) {
                    self.check_message(argument[1].wrapping_add(index * size_of::<mmsghdr>()))?;
                }
                Ok(())
            }
        }
    }

    fn check_message(&self, header: usize) -> io::Result<()> {
        let mut address = [0; size_of::<usize>()];
        self.read(header, &mut address)?;
        let address = usize::from_ne_bytes(address);
        if address == 0 {
            return Ok(());
        }
        let mut length = [0; size_of::<u32>()];
        self.read(header + offset_of!(msghdr, msg_namelen), &mut length)?;
        self.check_address(address, u32::from_ne_bytes(length))
    }

    fn check_address(&self, address: usize, length: u32) -> io::Result<()> {
        let mut bytes = [0; size_of::<sockaddr_un>()];
        let length = bytes.len().min(length as usize);
        if address != 0 {
            self.read(address, &mut bytes[..length])?;
        }
        let (family, rest) = bytes.split_at(offset_of!(sockaddr_un, sun_path));
        let path = rest.split(|byte| *byte == 0).next().unwrap_or_default();
        // Every other address belongs to the sandbox's own network.
        if family != (libc::AF_UNIX as u16).to_ne_bytes() || path.is_empty() {
            return Ok(());
        }
        let socket = self.open(Path::new(OsStr::from_bytes(path)))?;
        if fstatvfs(&socket)?.flags().contains(FsFlags::ST_RDONLY) {
            return Err(Errno::EACCES.into());
        }
        Ok(())
    }

    fn read(&self, base: usize, into: &mut [u8]) -> nix::Result<()> {
        let len = into.len();
        let remote = [RemoteIoVec { base, len }];
        let count = process_vm_readv(self.0, &mut [IoSliceMut::new(into)], &remote)?;
        (count == len).then_some(()).ok_or(Errno::EFAULT)
    }

    /// Follows a path as the caller would.
    fn open(&self, path: &Path) -> io::Result<OwnedFd> {
        let process = PathBuf::from(format!("/proc/{}", self.0));
        let mut absolute = PathBuf::new();
        // A program gets around the limit on a socket's path by way of an open folder.
        if let Ok(rest) = path.strip_prefix("/proc/self/fd") {
            let mut names = rest.iter();
            let descriptor = names.next().unwrap_or_default();
            absolute = fs::read_link(process.join("fd").join(descriptor))?;
            absolute.extend(names);
        } else {
            if path.is_relative() {
                absolute = fs::read_link(process.join("cwd"))?;
            }
            absolute.push(path);
        }
        let how = OpenHow::new().flags(OFlag::O_PATH | OFlag::O_CLOEXEC);
        let how = how.resolve(ResolveFlag::RESOLVE_IN_ROOT);
        let root = File::open(process.join("root"))?;
        loop {
            match openat2(&root, &absolute, how) {
                // A rename anywhere on the machine makes the kernel doubt a `..`.
                Err(Errno::EAGAIN) => {}
                opened => return Ok(opened?),
            }
        }
    }
}
