//! Socket addresses, as calls give them.

use std::ffi::OsStr;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use nix::errno::Errno;

use super::Caller;

/// The size of `sockaddr_storage`.
const LONGEST: usize = 128;
/// The sizes of `msghdr` and `mmsghdr`, in words.
const MESSAGE: usize = 7;
const MESSAGE_IN_BATCH: usize = 8;
/// The kernel sends no more in one call.
const LARGEST_BATCH: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub enum Address {
    /// An IPv4 address in IPv6's notation is given as IPv4.
    Internet(SocketAddr),
    Path(PathBuf),
    /// A unix socket that has a name and no file.
    Abstract(Vec<u8>),
    /// Netlink.
    Kernel,
    /// Dissolves a connection.
    Unspecified,
    Other {
        family: i32,
    },
}

#[derive(Clone)]
pub struct Message {
    /// `None` where the socket is taken to be connected.
    pub to: Option<Address>,
    pub content: Content,
}

/// Where a message's bytes are in the caller.
#[derive(Clone, Copy)]
pub enum Content {
    Buffer { at: u64, length: u64 },
    Pieces { at: u64 },
}

impl Address {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let (family, rest) = bytes.split_first_chunk()?;
        let internet = |address: IpAddr| {
            let port = u16::from_be_bytes(*rest.first_chunk()?);
            Some(Self::Internet(SocketAddr::new(
                address.to_canonical(),
                port,
            )))
        };
        match u16::from_ne_bytes(*family).into() {
            libc::AF_INET => internet((*rest.get(2..)?.first_chunk::<4>()?).into()),
            libc::AF_INET6 => internet((*rest.get(6..)?.first_chunk::<16>()?).into()),
            libc::AF_UNIX => Some(match rest {
                [] => Self::Abstract(Vec::new()),
                [0, name @ ..] => Self::Abstract(name.to_vec()),
                _ => Self::Path(OsStr::from_bytes(rest.split(|byte| *byte == 0).next()?).into()),
            }),
            libc::AF_NETLINK => Some(Self::Kernel),
            libc::AF_UNSPEC => Some(Self::Unspecified),
            family => Some(Self::Other { family }),
        }
    }
}

impl Caller {
    pub fn address(self, at: u64, length: u64) -> Result<Address, Errno> {
        let bytes = self.bytes(at, (length as u32 as usize).min(LONGEST))?;
        Address::parse(&bytes).ok_or(Errno::EINVAL)
    }

    /// The destination of a send, which may be left out.
    pub fn destination(self, at: u64, length: u64) -> Result<Option<Address>, Errno> {
        let is_given = at != 0 && length as u32 != 0;
        is_given.then(|| self.address(at, length)).transpose()
    }

    /// The argument of `sendmsg`.
    pub fn message(self, at: u64) -> Result<Message, Errno> {
        self.message_from(&self.words(at, MESSAGE)?)
    }

    /// The arguments of `sendmmsg`.
    pub fn messages(self, at: u64, count: u64) -> Result<Vec<Message>, Errno> {
        let count = (count as u32 as usize).min(LARGEST_BATCH);
        let words = self.words(at, count * MESSAGE_IN_BATCH)?;
        let headers = words.chunks(MESSAGE_IN_BATCH);
        headers.map(|header| self.message_from(header)).collect()
    }

    /// The start of a message's bytes.
    pub fn peek(self, content: Content, most: usize) -> Result<Vec<u8>, Errno> {
        match content {
            Content::Buffer { at, length } => self.bytes(at, most.min(length as usize)),
            Content::Pieces { at } => {
                let first = self.words(at, 2)?;
                self.bytes(first[0], most.min(first[1] as usize))
            }
        }
    }

    fn message_from(self, header: &[u64]) -> Result<Message, Errno> {
        Ok(Message {
            to: self.destination(header[0], header[1])?,
            content: Content::Pieces { at: header[2] },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(family: i32, rest: &[u8]) -> Option<Address> {
        Address::parse(&[&(family as u16).to_ne_bytes(), rest].concat())
    }

    #[test]
    fn each_family_is_read_and_a_short_address_is_not() {
        let local = Some(Address::Internet("127.0.0.1:5432".parse().unwrap()));
        let mapped = [&[21, 56][..], &[0; 14], &[255, 255, 127, 0, 0, 1]].concat();
        assert_eq!(parse(libc::AF_INET, &[21, 56, 127, 0, 0, 1]), local);
        assert_eq!(parse(libc::AF_INET6, &mapped), local);
        assert_eq!(parse(libc::AF_INET6, &mapped[..21]), None);
        assert_eq!(
            parse(libc::AF_UNIX, b"a/s\0litter"),
            Some(Address::Path("a/s".into()))
        );
        assert_eq!(
            parse(libc::AF_UNIX, b"\0a\0"),
            Some(Address::Abstract(b"a\0".into()))
        );
        assert_eq!(parse(40, &[]), Some(Address::Other { family: 40 }));
    }
}
