//! Whose server would get the traffic. A port proves nothing, so the run's sockets are known by their inodes.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::sync::Mutex;

use nix::errno::Errno;

use super::sockets::{Protocol, Socket, abstract_sockets, receivers};
use crate::base::lock;

/// After this many new sockets, the earlier ones that are closed are forgotten.
const GENERATION: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Nobody,
    Run,
    /// Also where the run shares the port with another program.
    Other,
}

#[derive(Default)]
pub struct OwnSockets(Mutex<Inodes>);

#[derive(Default)]
struct Inodes {
    /// These may not be bound yet, and so not be listed by the kernel.
    recent: HashSet<u64>,
    earlier: HashSet<u64>,
}

impl OwnSockets {
    pub fn add(&self, socket: &Socket) {
        let mut inodes = lock(&self.0);
        inodes.recent.insert(socket.inode);
        if inodes.recent.len() < GENERATION {
            return;
        }
        if let Ok(open) = open_sockets() {
            inodes.earlier.retain(|inode| open.contains(inode));
        }
        let recent = std::mem::take(&mut inodes.recent);
        inodes.earlier.extend(recent);
    }

    pub fn owner_of_port(&self, protocol: Protocol, address: SocketAddr) -> Result<Owner, Errno> {
        let receivers = receivers(protocol, Some(address.port()))?;
        let candidates = receivers.iter().filter(|it| it.may_get(address.ip()));
        Ok(self.owner_of(candidates.map(|it| it.inode).collect()))
    }

    pub fn owner_of_name(&self, name: &[u8]) -> Owner {
        let shown: Vec<_> = name
            .iter()
            .map(|byte| if *byte == 0 { b'@' } else { *byte })
            .collect();
        let candidates = abstract_sockets()
            .into_iter()
            .filter(|(_, name)| *name == shown);
        self.owner_of(candidates.map(|(inode, _)| inode).collect())
    }

    fn owner_of(&self, candidates: Vec<u64>) -> Owner {
        let inodes = lock(&self.0);
        let is_own = |inode| inodes.recent.contains(inode) || inodes.earlier.contains(inode);
        if candidates.is_empty() {
            Owner::Nobody
        } else if candidates.iter().all(is_own) {
            Owner::Run
        } else {
            Owner::Other
        }
    }
}

fn open_sockets() -> Result<HashSet<u64>, Errno> {
    let mut open: HashSet<_> = abstract_sockets()
        .into_iter()
        .map(|(inode, _)| inode)
        .collect();
    for protocol in [Protocol::Tcp, Protocol::Udp] {
        open.extend(receivers(protocol, None)?.iter().map(|it| it.inode));
    }
    Ok(open)
}
