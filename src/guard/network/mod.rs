//! Decides the calls that name an address: the run reaches its own servers, and those that the developer named.

mod lookups;
mod own;
pub mod services;
mod sockets;
mod targets;

use std::fs;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use nix::errno::Errno;
use nix::ifaddrs::getifaddrs;

use super::calls::operation::SocketOperation;
use super::files::Files;
use super::kernel::address::{Address, Message};
use super::kernel::{Answer, Caller, PathArg};
use super::report::Blocked;
use crate::policy::net::Cause;
use lookups::Lookups;
use own::{OwnSockets, Owner};
use sockets::{Protocol, Socket};

pub use targets::Targets;

/// To sort the addresses of a name, glibc and musl connect a UDP socket to these ports, and send nothing.
const ROUTE_PROBE_PORTS: [u16; 2] = [0, 65535];

pub struct Network {
    pub targets: Targets,
    own: OwnSockets,
    lookups: Lookups,
}

/// One call on one socket.
struct Attempt<'a> {
    network: &'a Network,
    files: &'a Files,
    caller: Caller,
    socket: Socket,
    /// Nothing for `connect`.
    message: Option<&'a Message>,
}

impl Network {
    pub fn new(
        policy: &std::sync::Arc<crate::policy::run::RunPolicy>,
    ) -> crate::base::error::Result<Self> {
        let targets = Targets::new(&policy.targets);
        targets.resolve_hosts();
        Ok(Self {
            targets,
            own: OwnSockets::default(),
            lookups: Lookups::default(),
        })
    }

    pub fn decide(
        &self,
        files: &Files,
        caller: Caller,
        operation: &SocketOperation,
    ) -> Result<Answer, Errno> {
        let attempt = |descriptor: &i32, message| {
            let socket = Socket::behind(caller, *descriptor)?;
            Ok::<_, Errno>(Attempt {
                network: self,
                files,
                caller,
                socket,
                message,
            })
        };
        match operation {
            SocketOperation::Create {
                family,
                kind,
                protocol,
            } => {
                admit_kind(files, caller, *family, *kind, *protocol)?;
            }
            SocketOperation::Listen { socket } => self.own.add(&Socket::behind(caller, *socket)?),
            SocketOperation::Bind { socket, address } => {
                self.own.add(&Socket::behind(caller, *socket)?);
                if let Address::Path(path) = address
                    && let Some(path) =
                        caller.resolve(&PathArg::new(libc::AT_FDCWD, path, false))?
                {
                    return files.bind(caller, &path);
                }
            }
            SocketOperation::Connect { socket, address } => {
                return attempt(socket, None)?.reach(address);
            }
            SocketOperation::Send { socket, messages } => {
                for message in messages {
                    match &message.to {
                        Some(address) => _ = attempt(socket, Some(message))?.reach(address)?,
                        None => self
                            .lookups
                            .check_send(&files.report, caller, *socket, message)?,
                    }
                }
            }
        }
        Ok(Answer::Proceed)
    }
}

/// With any other kind of socket we could not tell who listens.
fn admit_kind(
    files: &Files,
    caller: Caller,
    family: i32,
    kind: i32,
    protocol: i32,
) -> Result<(), Errno> {
    let is_internet = matches!(family, libc::AF_INET | libc::AF_INET6);
    match (kind, protocol) {
        _ if matches!(family, libc::AF_UNIX | libc::AF_NETLINK) => Ok(()),
        (libc::SOCK_STREAM, 0 | libc::IPPROTO_TCP) | (libc::SOCK_DGRAM, 0 | libc::IPPROTO_UDP)
            if is_internet =>
        {
            Ok(())
        }
        // Go tries this first, and falls back to TCP.
        (libc::SOCK_STREAM, libc::IPPROTO_MPTCP) if is_internet => Err(Errno::EPROTONOSUPPORT),
        _ => {
            let target = format!("a socket of family {family}, protocol {protocol}");
            files
                .report
                .note(caller, Blocked::connect(target, Cause::OtherProtocol));
            Err(Errno::EACCES)
        }
    }
}

impl Attempt<'_> {
    fn reach(&self, address: &Address) -> Result<Answer, Errno> {
        // The kernel binds it now, and answers will come back to it.
        if self.socket.protocol != Protocol::Tcp {
            self.network.own.add(&self.socket);
        }
        match address {
            Address::Internet(address) => self.reach_internet(*address),
            Address::Path(path) => self.reach_path(path),
            Address::Abstract(name) => match self.network.own.owner_of_name(name) {
                Owner::Run => Ok(Answer::Proceed),
                Owner::Nobody => Err(Errno::ECONNREFUSED),
                Owner::Other => {
                    let name = format!("@{}", String::from_utf8_lossy(name).trim_end_matches('\0'));
                    self.refuse(name, Cause::AbstractSocket, Errno::ECONNREFUSED)
                }
            },
            Address::Kernel if self.socket.protocol == Protocol::Other => Ok(Answer::Proceed),
            // In a send, UDP would read it as an IPv4 address.
            Address::Unspecified if self.message.is_none() => Ok(Answer::Proceed),
            _ => Err(Errno::EAFNOSUPPORT),
        }
    }

    fn reach_internet(&self, address: SocketAddr) -> Result<Answer, Errno> {
        let Network {
            targets,
            own,
            lookups,
        } = self.network;
        let protocol = self.socket.protocol;
        let is_local = is_local(address.ip());
        let owner = match is_local {
            true => own.owner_of_port(protocol, address)?,
            false => Owner::Other,
        };
        if owner == Owner::Run || targets.has_address(address, is_local) || self.has_own_network() {
            return Ok(Answer::Proceed);
        }
        if protocol == Protocol::Udp && lookups::is_resolver(address) {
            return lookups.refuse(
                &self.files.report,
                self.caller,
                &self.socket,
                address,
                self.message,
            );
        }
        let is_route_probe = protocol == Protocol::Udp
            && self.message.is_none()
            && ROUTE_PROBE_PORTS.contains(&address.port());
        let is_one_datagram = protocol == Protocol::Udp && self.message.is_some();
        match owner {
            Owner::Nobody if is_route_probe || is_one_datagram => Ok(Answer::Proceed),
            // Not left to the kernel: a server could start in between, or later get what a UDP socket writes.
            Owner::Nobody => Err(Errno::ECONNREFUSED),
            _ if is_local => self.refuse(
                address.to_string(),
                Cause::ForeignServer,
                Errno::ECONNREFUSED,
            ),
            _ if is_route_probe => Err(Errno::ENETUNREACH),
            _ => self.refuse(address.to_string(), Cause::Remote, Errno::ENETUNREACH),
        }
    }

    fn reach_path(&self, path: &Path) -> Result<Answer, Errno> {
        let path = self
            .caller
            .resolve(&PathArg::new(libc::AT_FDCWD, path, true))?;
        let path = path.ok_or(Errno::ECONNREFUSED)?;
        let found = fs::metadata(&path).map_err(|_| Errno::ENOENT)?;
        if !found.file_type().is_socket() {
            return Err(Errno::ECONNREFUSED);
        }
        if self.files.is_runs_own(&path, &found) || self.network.targets.has_socket(&path) {
            return Ok(Answer::Proceed);
        }
        let target = path.to_string_lossy().into_owned();
        self.refuse(target, Cause::ForeignServer, Errno::ECONNREFUSED)
    }

    /// A network namespace that the run has made holds nothing of the developer's.
    fn has_own_network(&self) -> bool {
        let theirs = fs::read_link(format!("/proc/{}/ns/net", self.caller.thread));
        theirs
            .is_ok_and(|theirs| fs::read_link("/proc/self/ns/net").is_ok_and(|ours| ours != theirs))
    }

    fn refuse(&self, target: String, cause: Cause, errno: Errno) -> Result<Answer, Errno> {
        self.files
            .report
            .note(self.caller, Blocked::connect(target, cause));
        Err(errno)
    }
}

fn is_local(address: IpAddr) -> bool {
    if address.is_loopback() || address.is_unspecified() {
        return true;
    }
    let mut own = getifaddrs()
        .into_iter()
        .flatten()
        .filter_map(|interface| interface.address);
    own.any(|own| match address {
        IpAddr::V4(address) => own.as_sockaddr_in().is_some_and(|own| own.ip() == address),
        IpAddr::V6(address) => own.as_sockaddr_in6().is_some_and(|own| own.ip() == address),
    })
}
