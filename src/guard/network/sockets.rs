//! What the kernel tells about sockets.

use std::fs;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::socket::{
    AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType, recv, send, socket,
};

use crate::base::process_status::ProcessStatus;
use crate::databases::bytes_at;
use crate::guard::kernel::{Answer, Caller};

/// From `linux/sock_diag.h` and `linux/inet_diag.h`.
const SOCK_DIAG_BY_FAMILY: u16 = 20;
const INET_DIAG_SKV6ONLY: u16 = 11;
const LISTENING: u32 = 1 << 10;
const HEADER_LENGTH: usize = 16;
const REQUEST_LENGTH: usize = 72;
const RECORD_LENGTH: usize = 72;

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Tcp,
    Udp,
    Other,
}

/// A socket of the caller's.
#[derive(Clone, Copy)]
pub struct Descriptor {
    pub caller: Caller,
    pub number: i32,
}

/// A socket that gets what is sent to its port.
struct Receiver {
    inode: u64,
    address: IpAddr,
    is_ipv6_only: bool,
}

impl Descriptor {
    pub fn inode(self) -> Result<u64, Errno> {
        let found = fs::metadata(self.caller.descriptor(self.number)).map_err(|_| Errno::EBADF)?;
        if !found.file_type().is_socket() {
            return Err(Errno::ENOTSOCK);
        }
        Ok(found.ino())
    }

    pub fn protocol(self) -> Result<Protocol, Errno> {
        let link = self.caller.descriptor(self.number);
        let name = xattr::get_deref(link, "system.sockprotoname");
        Ok(match name.ok().flatten().ok_or(Errno::EACCES)?.get(..3) {
            Some(b"TCP") => Protocol::Tcp,
            Some(b"UDP") => Protocol::Udp,
            _ => Protocol::Other,
        })
    }

    /// The answer to a `connect` that puts a connected socket of ours in this one's place, with this one's flags.
    pub fn replace_with(self, socket: OwnedFd) -> Result<Answer, Errno> {
        let info = ProcessStatus::of_descriptor(self.caller.thread, self.number);
        let flags = info
            .text("flags")
            .and_then(|octal| i32::from_str_radix(octal, 8).ok());
        let flags = OFlag::from_bits_truncate(flags.ok_or(Errno::EBADF)?);
        fcntl(&socket, FcntlArg::F_SETFL(flags & OFlag::O_NONBLOCK))?;
        Ok(Answer::Hand {
            in_place_of: Some(self.number),
            file: socket,
            closes_on_exec: flags.contains(OFlag::O_CLOEXEC),
        })
    }
}

impl Receiver {
    /// When in doubt this says yes. What is sent to `0.0.0.0` goes to an address that the sender's socket chooses.
    fn may_get(&self, destination: IpAddr) -> bool {
        let is_same_family = self.address.is_ipv4() == destination.is_ipv4();
        let takes_both =
            self.address.is_ipv6() && self.address.is_unspecified() && !self.is_ipv6_only;
        let is_any = self.address.is_unspecified() || destination.is_unspecified();
        self.address == destination || (is_same_family && is_any) || takes_both
    }

    fn parse(family: u8, record: &[u8]) -> Option<Self> {
        let address = match family.into() {
            libc::AF_INET => IpAddr::from(bytes_at::<4>(record, 8)?),
            _ => IpAddr::from(bytes_at::<16>(record, 8)?).to_canonical(),
        };
        let mut is_ipv6_only = false;
        let mut attributes = record.get(RECORD_LENGTH..)?;
        while let Some(length) = bytes_at(attributes, 0)
            .map(u16::from_ne_bytes)
            .filter(|it| *it >= 4)
        {
            if bytes_at(attributes, 2) == Some(INET_DIAG_SKV6ONLY.to_ne_bytes()) {
                is_ipv6_only = bytes_at(attributes, 4) == Some([1]);
            }
            attributes = after(attributes, length.into());
        }
        let inode = u32::from_ne_bytes(bytes_at(record, 68)?).into();
        Some(Self {
            inode,
            address,
            is_ipv6_only,
        })
    }
}

/// The inodes of the sockets that could get what is sent to this local address.
pub fn receivers_at(protocol: Protocol, address: SocketAddr) -> Result<Vec<u64>, Errno> {
    let port = address.port().to_be_bytes();
    let (number, states) = match protocol {
        Protocol::Tcp => (libc::IPPROTO_TCP, LISTENING),
        Protocol::Udp => (libc::IPPROTO_UDP, u32::MAX),
        Protocol::Other => return Err(Errno::EAFNOSUPPORT),
    };
    let diag = SockProtocol::NetlinkSockDiag;
    let kernel = socket(
        AddressFamily::Netlink,
        SockType::Raw,
        SockFlag::SOCK_CLOEXEC,
        diag,
    )?;
    let mut found = Vec::new();
    for family in [libc::AF_INET as u8, libc::AF_INET6 as u8] {
        let mut request = Vec::from((REQUEST_LENGTH as u32).to_ne_bytes());
        request.extend(SOCK_DIAG_BY_FAMILY.to_ne_bytes());
        request.extend(((libc::NLM_F_REQUEST | libc::NLM_F_DUMP) as u16).to_ne_bytes());
        request.resize(HEADER_LENGTH, 0);
        request.extend([family, number as u8, 0, 0]);
        request.extend(states.to_ne_bytes());
        request.extend(port);
        request.resize(REQUEST_LENGTH, 0);
        send(kernel.as_raw_fd(), &request, MsgFlags::empty())?;
        for record in read_records(&kernel)? {
            let receiver = Receiver::parse(family, &record).ok_or(Errno::EIO)?;
            // To the kernel, port 0 means any.
            if bytes_at(&record, 4) == Some(port) && receiver.may_get(address.ip()) {
                found.push(receiver.inode);
            }
        }
    }
    Ok(found)
}

fn read_records(kernel: &impl AsRawFd) -> Result<Vec<Vec<u8>>, Errno> {
    let mut records = Vec::new();
    let mut buffer = [0; 8192];
    loop {
        let received = recv(kernel.as_raw_fd(), &mut buffer, MsgFlags::empty())?;
        let mut rest = &buffer[..received];
        while let Some(length) = bytes_at(rest, 0).map(u32::from_ne_bytes) {
            let body = rest.get(HEADER_LENGTH..length as usize).ok_or(Errno::EIO)?;
            if bytes_at(rest, 4) != Some(SOCK_DIAG_BY_FAMILY.to_ne_bytes()) {
                // Both the end and an error carry a code. A kernel without the module says so in the former.
                return match bytes_at(body, 0).map(i32::from_ne_bytes) {
                    Some(0) => Ok(records),
                    code => Err(code.map_or(Errno::EIO, |code| Errno::from_raw(-code))),
                };
            }
            records.push(body.to_vec());
            rest = after(rest, length as usize);
        }
    }
}

/// The inodes of the abstract unix sockets with this name. The kernel writes `@` for every NUL.
pub fn receivers_named(name: &[u8]) -> Vec<u64> {
    const UNCONNECTED: &str = "01";
    const DATAGRAM: &str = "0002";
    let table = fs::read("/proc/self/net/unix").unwrap_or_default();
    let shown = name
        .iter()
        .map(|byte| if *byte == 0 { &b'@' } else { byte });
    let parse = |line: &[u8]| {
        let start = line.iter().position(|byte| *byte == b'@')?;
        let columns: Vec<_> = std::str::from_utf8(&line[..start])
            .ok()?
            .split_whitespace()
            .collect();
        let [_, _, _, _, kind, state, inode] = columns[..] else {
            return None;
        };
        // A connection that a server has accepted, or has yet to, bears the server's name.
        let is_connection = state != UNCONNECTED && kind != DATAGRAM;
        let is_it = !is_connection && shown.clone().eq(&line[start + 1..]);
        inode.parse().ok().filter(|_| is_it)
    };
    table
        .split(|byte| *byte == b'\n')
        .filter_map(parse)
        .collect()
}

/// Netlink pads each part to four bytes.
fn after(bytes: &[u8], length: usize) -> &[u8] {
    bytes.get(length.next_multiple_of(4)..).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_gets_its_family_and_a_dual_stack_socket_gets_both() {
        for (bound, is_ipv6_only, destination, expected) in [
            ("127.0.0.1", false, "127.0.0.1", true),
            ("127.0.0.1", false, "127.0.0.2", false),
            ("127.0.0.2", false, "0.0.0.0", true),
            ("0.0.0.0", false, "127.0.0.2", true),
            ("0.0.0.0", false, "::1", false),
            ("::", false, "127.0.0.1", true),
            ("::", true, "127.0.0.1", false),
            ("::", true, "::1", true),
            ("::1", false, "127.0.0.1", false),
        ] {
            let receiver = Receiver {
                inode: 1,
                address: bound.parse().unwrap(),
                is_ipv6_only,
            };
            assert_eq!(
                receiver.may_get(destination.parse().unwrap()),
                expected,
                "{bound} {destination}"
            );
        }
    }
}
