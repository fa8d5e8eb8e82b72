//! Receives the calls that the filter holds, and sends the answers.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::memfd::{MFdFlags, memfd_create};

use super::Caller;

/// `SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP`: the caller and the supervisor take turns on one core.
const SYNC_WAKE_UP: usize = 1;

pub struct Call {
    pub caller: Caller,
    pub number: libc::c_long,
    pub arguments: [u64; 6],
    /// This very call was answered with `Return`, but a signal had interrupted it, and now the kernel makes it again.
    /// That happens only before Linux 5.19. There a signal in the very instant of the answer loses it unseen, and then
    /// a rename that was made reports that its file is missing.
    pub was_carried_out: bool,
}

pub enum Answer {
    /// The kernel carries the call out.
    Proceed,
    /// The call does nothing, and returns this.
    Return(i64),
    Fail(Errno),
    /// The call returns a copy of this descriptor. With `in_place_of`, the copy gets that number and the call returns 0.
    Hand {
        file: OwnedFd,
        in_place_of: Option<i32>,
        closes_on_exec: bool,
    },
    /// Finding the answer may wait, so it gets a thread of its own. Only this caller is held up meanwhile.
    Later(Box<dyn FnOnce() -> Answer + Send>),
}

impl Answer {
    pub fn later(find: impl FnOnce() -> Result<Self, Errno> + Send + 'static) -> Self {
        Self::Later(Box::new(|| find().unwrap_or_else(Self::Fail)))
    }
}

/// Once this is closed, every call that the filter holds fails with `ENOSYS`.
pub struct Listener {
    descriptor: OwnedFd,
    /// Whether a signal can interrupt a call that has been received.
    pub(super) is_interruptible: bool,
}

impl From<OwnedFd> for Listener {
    fn from(descriptor: OwnedFd) -> Self {
        Self {
            descriptor,
            is_interruptible: false,
        }
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.descriptor.as_fd()
    }
}

impl Listener {
    pub(super) fn wake_on_callers_core(&self) {
        let request = libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS;
        // SAFETY: the request takes an integer. A kernel before 6.6 refuses it, and is only slower.
        unsafe { libc::ioctl(self.descriptor.as_raw_fd(), request, SYNC_WAKE_UP) };
    }

    /// Waits for a call, and returns it with its id. `None` once no process is under the filter.
    pub(super) fn receive(&self) -> Option<(u64, Call)> {
        loop {
            // SAFETY: the structure holds only integers, and the kernel wants them to be zero.
            let mut notice: libc::seccomp_notif = unsafe { std::mem::zeroed() };
            let request = libc::SECCOMP_IOCTL_NOTIF_RECV;
            // SAFETY: the request fills in a structure of this type.
            if unsafe { libc::ioctl(self.descriptor.as_raw_fd(), request, &raw mut notice) } == 0 {
                let call = Call {
                    caller: Caller {
                        thread: notice.pid as i32,
                    },
                    number: notice.data.nr.into(),
                    arguments: notice.data.args,
                    was_carried_out: false,
                };
                return Some((notice.id, call));
            }
            // A caller that was interrupted and the end of the last process give the same error.
            if self.has_no_processes() {
                return None;
            }
        }
    }

    pub(super) fn has_waiting_call(&self) -> bool {
        self.state().contains(PollFlags::POLLIN)
    }

    pub(super) fn has_no_processes(&self) -> bool {
        self.state().contains(PollFlags::POLLHUP)
    }

    fn state(&self) -> PollFlags {
        let mut watched = [PollFd::new(self.descriptor.as_fd(), PollFlags::POLLIN)];
        let _ = poll(&mut watched, PollTimeout::ZERO);
        watched[0].revents().unwrap_or(PollFlags::empty())
    }

    /// Returns whether the answer was a `Return` that came too late for the caller.
    pub(super) fn answer(self: &Arc<Self>, id: u64, find: impl FnOnce() -> Answer) -> bool {
        // A caller must not wait for ever because of a panic.
        let answer = catch_unwind(AssertUnwindSafe(find)).unwrap_or(Answer::Fail(Errno::EIO));
        let is_return = matches!(answer, Answer::Return(_));
        self.send(id, answer).is_err() && is_return
    }

    /// Fails if the caller no longer waits.
    fn send(self: &Arc<Self>, id: u64, answer: Answer) -> Result<(), Errno> {
        let mut response = libc::seccomp_notif_resp {
            id,
            val: 0,
            error: 0,
            flags: 0,
        };
        match answer {
            Answer::Proceed => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Answer::Return(value) => response.val = value,
            Answer::Fail(errno) => response.error = -(errno as i32),
            Answer::Hand {
                file,
                in_place_of,
                closes_on_exec,
            } => {
                // In two steps: a signal to this thread could cut the kernel's single one in half.
                match self.hand(id, &file, in_place_of, closes_on_exec) {
                    Ok(number) if in_place_of.is_none() => response.val = number,
                    Ok(_) => {}
                    Err(errno) => response.error = -(errno as i32),
                }
            }
            Answer::Later(find) => {
                let listener = Arc::clone(self);
                let answer = move || listener.answer(id, find);
                match thread::Builder::new().spawn(answer) {
                    Ok(_) => return Ok(()),
                    Err(_) => response.error = -libc::ENOMEM,
                }
            }
        }
        let request = libc::SECCOMP_IOCTL_NOTIF_SEND;
        // SAFETY: the request reads a structure of this type.
        let send =
            || unsafe { libc::ioctl(self.descriptor.as_raw_fd(), request, &raw const response) };
        until_uninterrupted(send).map(drop)
    }

    /// Returns the number that the file has in the caller: `number`, or else the lowest free one.
    fn hand(
        &self,
        id: u64,
        file: &OwnedFd,
        number: Option<i32>,
        closes_on_exec: bool,
    ) -> Result<i64, Errno> {
        let order = libc::seccomp_notif_addfd {
            id,
            flags: number.map_or(0, |_| libc::SECCOMP_ADDFD_FLAG_SETFD as u32),
            srcfd: file.as_raw_fd() as u32,
            newfd: number.unwrap_or_default() as u32,
            newfd_flags: if closes_on_exec {
                libc::O_CLOEXEC as u32
            } else {
                0
            },
        };
        let request = libc::SECCOMP_IOCTL_NOTIF_ADDFD;
        // SAFETY: the request reads a structure of this type.
        let add = || unsafe { libc::ioctl(self.descriptor.as_raw_fd(), request, &raw const order) };
        until_uninterrupted(add).map(i64::from)
    }
}

fn until_uninterrupted(call: impl Fn() -> i32) -> Result<i32, Errno> {
    loop {
        match Errno::result(call()) {
            Err(Errno::EINTR) => {}
            result => return result,
        }
    }
}

/// A file without a name, for an answer to hand over.
pub fn file_holding(mut content: impl Read) -> Result<OwnedFd, Errno> {
    let mut file = File::from(memfd_create("stricttest", MFdFlags::MFD_CLOEXEC)?);
    io::copy(&mut content, &mut file).map_err(errno_of)?;
    file.rewind().map_err(errno_of)?;
    Ok(file.into())
}

pub fn errno_of(error: io::Error) -> Errno {
    Errno::try_from(error).unwrap_or(Errno::EIO)
}
