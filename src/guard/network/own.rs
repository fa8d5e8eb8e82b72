//! Whose server would get the traffic. A port proves nothing, so the run's sockets are known by their inodes.

use std::collections::HashSet;
use std::sync::Mutex;

use nix::errno::Errno;

use super::sockets::{Protocol, abstract_sockets, receivers};
use crate::base::lock;
use crate::policy::net::Owner;

/// After this many new sockets, the earlier ones that are closed are forgotten.
const GENERATION: usize = 4096;

#[derive(Default)]
pub struct OwnSockets(Mutex<Inodes>);

#[derive(Default)]
struct Inodes {
    /// These may not be bound yet, and so not be listed by the kernel.
    recent: HashSet<u64>,
    earlier: HashSet<u64>,
}

impl OwnSockets {
    pub fn add(&self, inode: u64) {
        let mut inodes = lock(&self.0);
        inodes.recent.insert(inode);
        if inodes.recent.len() < GENERATION {
            return;
        }
        if let Ok(open) = open_sockets() {
            inodes.earlier.retain(|inode| open.contains(inode));
        }
        let recent = std::mem::take(&mut inodes.recent);
        inodes.earlier.extend(recent);
    }

    pub fn contains(&self, inode: u64) -> bool {
        let inodes = lock(&self.0);
        inodes.recent.contains(&inode) || inodes.earlier.contains(&inode)
    }

    /// `receivers` are the inodes of the sockets that could get the traffic.
    pub fn owner_of(&self, receivers: &[u64]) -> Owner {
        if receivers.is_empty() {
            Owner::Nobody
        } else if receivers.iter().all(|inode| self.contains(*inode)) {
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
