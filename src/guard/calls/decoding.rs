//! Reads the arguments of a call. A number here is the place of an argument.

use libc::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW};
use nix::errno::Errno;
use nix::fcntl::OFlag;

use super::operation::{FileOperation, Operation, Recipient, SocketOperation};
use crate::guard::kernel::address::{Content, Message};
use crate::guard::kernel::{Call, PathArg};
use crate::policy::files::Alteration;

pub type Decoded = Result<Operation, Errno>;

pub const FOLLOW: bool = true;
pub const LINK_ITSELF: bool = false;
const LONGEST_ANNOUNCEMENT: u64 = 8192;

impl Call {
    pub(super) fn int(&self, place: usize) -> i32 {
        self.arguments[place] as i32
    }

    pub(super) fn path(&self, place: usize, follows: bool) -> Result<PathArg, Errno> {
        self.argument(AT_FDCWD, place, follows, 0)
    }

    /// A folder's descriptor, and a path after it.
    pub(super) fn at(&self, place: usize, follows: bool) -> Result<PathArg, Errno> {
        self.argument(self.int(place), place + 1, follows, 0)
    }

    /// The same, where flags say how to read them.
    pub(super) fn flagged(&self, place: usize, flags: usize) -> Result<PathArg, Errno> {
        let flags = self.int(flags);
        let follows = flags & AT_SYMLINK_NOFOLLOW == 0;
        self.argument(self.int(place), place + 1, follows, flags)
    }

    /// The file behind a descriptor.
    pub(super) fn own(&self, place: usize) -> PathArg {
        PathArg::new(self.int(place), "", LINK_ITSELF)
    }

    fn argument(
        &self,
        from: i32,
        place: usize,
        follows: bool,
        flags: i32,
    ) -> Result<PathArg, Errno> {
        let path = self.caller.text(self.arguments[place])?;
        if path.is_empty() && flags & AT_EMPTY_PATH == 0 {
            return Err(Errno::ENOENT);
        }
        Ok(PathArg::new(from, path, follows))
    }
}

pub fn file(operation: FileOperation) -> Decoded {
    Ok(Operation::File(operation))
}

pub fn socket(operation: SocketOperation) -> Decoded {
    Ok(Operation::Socket(operation))
}

pub fn open(mut path: PathArg, flags: i32) -> Decoded {
    let flags = OFlag::from_bits_retain(flags);
    if flags.contains(OFlag::O_PATH) {
        path.follows_last_link = !flags.contains(OFlag::O_NOFOLLOW);
        return file(FileOperation::Locate(path));
    }
    let must_be_new = flags.contains(OFlag::O_CREAT | OFlag::O_EXCL);
    path.follows_last_link = !must_be_new && !flags.contains(OFlag::O_NOFOLLOW);
    file(FileOperation::Open(path, flags))
}

pub fn open_how(call: &Call) -> Decoded {
    let how = call.caller.words(call.arguments[2], 3)?;
    let mut path = call.at(0, FOLLOW)?;
    path.is_rooted = how[2] & libc::RESOLVE_IN_ROOT != 0;
    open(path, how[0] as i32)
}

pub fn watch(call: &Call) -> Decoded {
    let follows = call.int(2) as u32 & libc::IN_DONT_FOLLOW == 0;
    file(FileOperation::Inspect(call.path(1, follows)?))
}

/// The system's own attributes say no more than a mode does, and `ls -l` asks for them.
pub fn read_attribute(call: &Call, follows: bool) -> Decoded {
    let name = call.caller.text(call.arguments[1])?;
    if !name.as_encoded_bytes().starts_with(b"user.") {
        return Ok(Operation::Harmless);
    }
    file(FileOperation::Inspect(call.path(0, follows)?))
}

pub fn symlink(link: PathArg, call: &Call) -> Decoded {
    let target = call.caller.text(call.arguments[0])?.into();
    file(FileOperation::Symlink { link, target })
}

pub fn rename(from: PathArg, to: PathArg, flags: i32) -> Decoded {
    let flags = flags as u32;
    file(FileOperation::Rename { from, to, flags })
}

pub fn link_at(call: &Call) -> Decoded {
    let flags = call.int(4);
    let from = call.argument(call.int(0), 1, flags & AT_SYMLINK_FOLLOW != 0, flags)?;
    let to = call.at(2, LINK_ITSELF)?;
    file(FileOperation::HardLink { from, to })
}

pub fn touch(path: PathArg) -> Decoded {
    file(FileOperation::Alter(path, Alteration::Other))
}

pub fn chmod(path: PathArg, mode: i32) -> Decoded {
    let mode = Alteration::Mode(mode as u32);
    file(FileOperation::Alter(path, mode))
}

pub fn chown(path: PathArg, call: &Call, place: usize) -> Decoded {
    let owner = Alteration::Owner {
        user: call.int(place) as u32,
        group: call.int(place + 1) as u32,
    };
    file(FileOperation::Alter(path, owner))
}

pub fn create_socket(call: &Call) -> Decoded {
    socket(SocketOperation::Create {
        family: call.int(0),
        kind: call.int(1) & !(libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK),
        protocol: call.int(2),
    })
}

pub fn bind(call: &Call) -> Decoded {
    socket(SocketOperation::Bind {
        socket: call.int(0),
        address: call.caller.address(call.arguments[1], call.arguments[2])?,
    })
}

pub fn connect(call: &Call) -> Decoded {
    socket(SocketOperation::Connect {
        socket: call.int(0),
        address: call.caller.address(call.arguments[1], call.arguments[2])?,
    })
}

pub fn send_to(call: &Call) -> Decoded {
    let [_, at, length, _, address, address_length] = call.arguments;
    let message = Message {
        to: call.caller.destination(address, address_length)?,
        content: Content::Buffer { at, length },
    };
    send(call, vec![message])
}

pub fn send(call: &Call, messages: Vec<Message>) -> Decoded {
    socket(SocketOperation::Send {
        socket: call.int(0),
        messages,
    })
}

pub fn signal(to: Recipient, number: i32) -> Decoded {
    let number = Some(number);
    Ok(Operation::Signal { to, number })
}

/// The owner of a descriptor gets its `SIGIO`. A negative one is a group.
pub fn set_owner(id: i32) -> Decoded {
    let to = match id {
        0 => return Ok(Operation::Harmless),
        1.. => Recipient::Process(id),
        _ => Recipient::Group(id.wrapping_neg()),
    };
    Ok(Operation::Signal { to, number: None })
}

pub fn set_owner_by_kind(call: &Call) -> Decoded {
    const GROUP: u32 = 2;
    let owner = call.caller.words(call.arguments[2], 1)?[0];
    let id = (owner >> 32) as i32;
    set_owner(if owner as u32 == GROUP {
        id.wrapping_neg()
    } else {
        id
    })
}

/// A profile can hold samples of a process's memory. With 0 it is the caller's own, and with -1 the kernel wants a
/// capability.
pub fn profile(call: &Call) -> Decoded {
    match call.int(1) {
        id @ 1.. => Ok(Operation::Trace(Recipient::Process(id))),
        _ => Ok(Operation::Harmless),
    }
}

pub fn announce(call: &Call) -> Decoded {
    let length = call.arguments[2].min(LONGEST_ANNOUNCEMENT) as usize;
    Ok(Operation::Announce(
        call.caller.bytes(call.arguments[1], length)?,
    ))
}
