//! Answers the calls that name an address. This finds out where a call leads, and `policy::net` decides.

mod hosts;
mod lookups;
mod relay;
mod resolv_conf;
mod sockets;

use std::collections::HashSet;
use std::fs;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use nix::errno::Errno;
use nix::ifaddrs::getifaddrs;

use super::calls::operation::SocketOperation;
use super::files::Files;
use super::kernel::address::{Address, Message};
use super::kernel::{Answer, Caller, PathArg};
use crate::base::{lock, paths};
use crate::options::target::Target;
use crate::policy::net::{
    self, DNS_PORT, Destination, Endpoint, NetworkCause, NetworkVerdict, Owner, Traffic,
};
use crate::policy::run::RunPolicy;
use crate::report::{Blocked, Report};
use hosts::Hosts;
use lookups::Lookups;
use relay::Server;
use sockets::{Descriptor, Protocol};

/// Shared with the threads that answer later.
#[derive(Default)]
pub struct Network {
    policy: Arc<RunPolicy>,
    /// A port proves nothing, so the run's sockets are known by their inodes. Closed ones are not forgotten: the kernel
    /// numbers sockets upwards, and a million take some 20 MB here.
    own: Mutex<HashSet<u64>>,
    hosts: Hosts,
    lookups: Lookups,
}

/// One `connect`, or one message that is sent to an address.
struct Attempt {
    network: Arc<Network>,
    report: Arc<Report>,
    socket: Descriptor,
    protocol: Protocol,
    /// Whether the run has bound or used the socket before. Only for UDP does that matter.
    is_bound: bool,
    /// `None` for `connect`.
    message: Option<Message>,
}

impl Network {
    pub fn new(policy: &Arc<RunPolicy>) -> Arc<Self> {
        let policy = Arc::clone(policy);
        Arc::new(Self {
            policy,
            ..Self::default()
        })
    }

    pub fn decide(
        self: &Arc<Self>,
        files: &Files,
        caller: Caller,
        operation: &SocketOperation,
    ) -> Result<Answer, Errno> {
        let descriptor = |&number: &i32| Descriptor { caller, number };
        match operation {
            SocketOperation::Create {
                family,
                kind,
                protocol,
            } => admit_kind(files, caller, *family, *kind, *protocol)?,
            SocketOperation::Listen { socket } => _ = self.add_own(descriptor(socket).inode()?),
            SocketOperation::Bind { socket, address } => {
                self.add_own(descriptor(socket).inode()?);
                if let Address::Path(path) = address
                    && let Some(path) =
                        caller.resolve(&PathArg::new(libc::AT_FDCWD, path, false))?
                {
                    return files.bind(caller, &path);
                }
            }
            SocketOperation::Connect { socket, address } => {
                return self
                    .attempt(files, descriptor(socket), None)?
                    .reach(files, address);
            }
            SocketOperation::Send { socket, messages } => {
                return self.send(files, descriptor(socket), messages);
            }
        }
        Ok(Answer::Proceed)
    }

    fn send(
        self: &Arc<Self>,
        files: &Files,
        socket: Descriptor,
        messages: &[Message],
    ) -> Result<Answer, Errno> {
        let mut undecided = Vec::new();
        for message in messages {
            let Some(address) = &message.to else {
                self.lookups.check_send(&files.report, socket, message)?;
                continue;
            };
            let attempt = self.attempt(files, socket, Some(message.clone()))?;
            if let Answer::Later(find) = attempt.reach(files, address)? {
                undecided.push(find);
            }
        }
        if undecided.is_empty() {
            return Ok(Answer::Proceed);
        }
        Ok(Answer::later(|| {
            let mut answers = undecided.into_iter().map(|find| find());
            let refusal = answers.find(|answer| !matches!(answer, Answer::Proceed));
            Ok(refusal.unwrap_or(Answer::Proceed))
        }))
    }

    fn attempt(
        self: &Arc<Self>,
        files: &Files,
        socket: Descriptor,
        message: Option<Message>,
    ) -> Result<Attempt, Errno> {
        let inode = socket.inode()?;
        let protocol = socket.protocol()?;
        // The kernel binds it now, and answers will come back to it.
        let is_bound = protocol != Protocol::Tcp && !self.add_own(inode);
        Ok(Attempt {
            network: Arc::clone(self),
            report: Arc::clone(&files.report),
            socket,
            protocol,
            is_bound,
            message,
        })
    }

    /// Returns whether the socket is new.
    fn add_own(&self, inode: u64) -> bool {
        lock(&self.own).insert(inode)
    }

    /// `receivers` are the inodes of the sockets that could get the traffic.
    fn owner_of(&self, receivers: &[u64]) -> Owner {
        match receivers {
            [] => Owner::Nobody,
            _ if receivers.iter().all(|it| lock(&self.own).contains(it)) => Owner::Run,
            _ => Owner::Other,
        }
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
            files.report.note(
                caller,
                Blocked::connect(target, NetworkCause::OtherProtocol),
            );
            Err(Errno::EACCES)
        }
    }
}

impl Attempt {
    fn reach(self, files: &Files, address: &Address) -> Result<Answer, Errno> {
        let is_internet = self.protocol != Protocol::Other;
        match address {
            Address::Internet(address) if is_internet => self.reach_internet(*address),
            Address::Path(path) if !is_internet => self.reach_path(files, path),
            Address::Abstract(name) if !is_internet => {
                let owner = self.network.owner_of(&sockets::receivers_named(name));
                let name = String::from_utf8_lossy(name);
                let name = name.trim_end_matches('\0');
                if net::is_second_name_of_file(name) {
                    return self.reach_socket(name.into(), owner);
                }
                let verdict = net::decide(&self.network.policy, Destination::Abstract, owner);
                self.carry_out(verdict, Server::Unix(format!("@{name}").into()))
            }
            Address::Kernel if !is_internet => Ok(Answer::Proceed),
            // In a send, UDP would read it as an IPv4 address.
            Address::Unspecified if self.message.is_none() => Ok(Answer::Proceed),
            _ => Err(Errno::EAFNOSUPPORT),
        }
    }

    fn reach_internet(self, address: SocketAddr) -> Result<Answer, Errno> {
        let verdict = self.judge(address)?;
        let names = hosts::names_for_port(&self.network.policy.targets, address.port());
        let may_wait = match verdict {
            // To match `expect`, the report may look up a name too.
            NetworkVerdict::Block(NetworkCause::Remote) => {
                net::lets_lookups_through(&self.network.policy)
            }
            NetworkVerdict::Block(..) | NetworkVerdict::Fail(_) => !names.is_empty(),
            _ => false,
        };
        if !may_wait {
            return self.carry_out(verdict, Server::Internet(address));
        }
        // One of these hosts may be at this address.
        Ok(Answer::later(move || {
            self.network.hosts.look_up(names);
            self.carry_out(self.judge(address)?, Server::Internet(address))
        }))
    }

    fn judge(&self, address: SocketAddr) -> Result<NetworkVerdict, Errno> {
        let network = &*self.network;
        let is_local = is_local(address.ip());
        let mut owner = Owner::Other;
        if is_local {
            let receivers = sockets::receivers_at(self.protocol, address)?;
            owner = network.owner_of(&receivers);
        }
        if owner != Owner::Run && self.has_own_network() {
            owner = Owner::Run;
        }
        let destination = Destination::Internet(Endpoint {
            address,
            traffic: match (self.protocol, &self.message) {
                (Protocol::Udp, None) => Traffic::UdpConnect,
                (Protocol::Udp, Some(_)) => Traffic::Datagram,
                _ => Traffic::Tcp,
            },
            is_local,
            is_name_server: address.port() == DNS_PORT
                && resolv_conf::name_servers().contains(&address.ip()),
            names: &network.hosts.names_at(address.ip()),
        });
        // A range of ports may cover the servers with which the walls are proved.
        if owner == Owner::Other && self.socket.caller.is_proof() {
            return Ok(net::decide(&RunPolicy::default(), destination, owner));
        }
        Ok(net::decide(&network.policy, destination, owner))
    }

    fn reach_path(&self, files: &Files, path: &Path) -> Result<Answer, Errno> {
        let argument = PathArg::new(libc::AT_FDCWD, path, true);
        let path = self.socket.caller.resolve(&argument)?;
        let path = path.ok_or(Errno::ECONNREFUSED)?;
        let found = fs::metadata(&path).map_err(|_| Errno::ENOENT)?;
        let owner = if !found.file_type().is_socket() {
            Owner::Nobody
        } else if files.is_made_by_run(&path) {
            Owner::Run
        } else {
            Owner::Other
        };
        self.reach_socket(path, owner)
    }

    fn reach_socket(&self, path: PathBuf, owner: Owner) -> Result<Answer, Errno> {
        let policy = &self.network.policy;
        // A target is resolved each time, since its server may have started after the run.
        let leads_here = |target: &Target| match target {
            Target::Socket(named) => paths::resolve(named).is_ok_and(|named| named == path),
            _ => false,
        };
        let destination = Destination::Socket {
            path: &path,
            is_named: policy.targets.iter().any(leads_here),
        };
        self.carry_out(net::decide(policy, destination, owner), Server::Unix(path))
    }

    fn carry_out(&self, verdict: NetworkVerdict, server: Server) -> Result<Answer, Errno> {
        let Self { report, socket, .. } = self;
        match (verdict, &self.message, server) {
            (NetworkVerdict::Allow, ..) => Ok(Answer::Proceed),
            (NetworkVerdict::Fail(errno), ..) => Err(Errno::from_raw(errno)),
            (NetworkVerdict::Block(cause), _, server) => {
                report.note(socket.caller, Blocked::connect(server.to_string(), cause));
                match cause {
                    NetworkCause::Remote => Err(Errno::ENETUNREACH),
                    _ => Err(Errno::ECONNREFUSED),
                }
            }
            (NetworkVerdict::Relay(gate), None, server) => {
                Ok(relay::start(report, *socket, server, gate))
            }
            (NetworkVerdict::BlockQuestion, None, Server::Internet(server)) => {
                let lookups = &self.network.lookups;
                lookups.pretend_to_connect(report, *socket, self.is_bound, server)
            }
            (NetworkVerdict::BlockQuestion, Some(message), Server::Internet(server)) => {
                Err(lookups::refuse(report, socket.caller, server, message))
            }
            // TCP Fast Open would go around the relay. The kernel says this where it is turned off.
            (NetworkVerdict::Relay(_) | NetworkVerdict::BlockQuestion, ..) => {
                Err(Errno::EOPNOTSUPP)
            }
        }
    }

    /// A network namespace that the run has made holds nothing of the developer's.
    fn has_own_network(&self) -> bool {
        let theirs = fs::read_link(format!("/proc/{}/ns/net", self.socket.caller.thread));
        theirs
            .is_ok_and(|theirs| fs::read_link("/proc/self/ns/net").is_ok_and(|ours| ours != theirs))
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
