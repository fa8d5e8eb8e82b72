//! What a call asks for, whichever of its many forms it came in.

use std::path::PathBuf;

use nix::fcntl::OFlag;

use crate::guard::kernel::PathArg;
use crate::guard::kernel::address::{Address, Message};
use crate::policy::files::Alteration;

pub enum Operation {
    File(FileOperation),
    Socket(SocketOperation),
    /// Without a number, the kernel is to send signals later.
    Signal {
        to: Recipient,
        number: Option<i32>,
    },
    /// Reaches into a process's memory or its descriptors.
    Trace(Recipient),
    /// What `base::supervisor` sent.
    Announce(Vec<u8>),
    ChangeRoot,
    /// This form of the call touches nothing that is guarded.
    Harmless,
}

pub enum FileOperation {
    Open(PathArg, OFlag),
    /// Enters a folder, or opens a path with `O_PATH`. That gives no more than `stat` does.
    Locate(PathArg),
    Execute(PathArg),
    /// Learns of its content without opening it.
    Inspect(PathArg),
    AskToWrite(PathArg),
    /// Makes a folder or a special file.
    Create(PathArg),
    Symlink {
        link: PathArg,
        target: PathBuf,
    },
    Remove(PathArg),
    Rename {
        from: PathArg,
        to: PathArg,
        flags: u32,
    },
    HardLink {
        from: PathArg,
        to: PathArg,
    },
    Alter(PathArg, Alteration),
}

pub enum SocketOperation {
    Create {
        family: i32,
        kind: i32,
        protocol: i32,
    },
    Bind {
        socket: i32,
        address: Address,
    },
    Listen {
        socket: i32,
    },
    Connect {
        socket: i32,
        address: Address,
    },
    Send {
        socket: i32,
        messages: Vec<Message>,
    },
}

#[derive(Clone, Copy)]
pub enum Recipient {
    /// A process or one of its threads.
    Process(i32),
    /// The process behind a descriptor.
    Descriptor(i32),
    /// With 0, the caller's own.
    Group(i32),
    Everyone,
}

impl Recipient {
    /// As `kill` reads its argument.
    pub fn of(id: i32) -> Self {
        match id {
            1.. => Self::Process(id),
            -1 => Self::Everyone,
            _ => Self::Group(id.wrapping_neg()),
        }
    }
}
