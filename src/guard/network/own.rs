//! Whose server would get the traffic. A port proves nothing, so the run's sockets are known by their inodes.

use std::collections::HashSet;
use std::sync::Mutex;

use crate::base::lock;
use crate::policy::net::Owner;

/// Closed sockets are not forgotten. The kernel numbers sockets upwards, and a million take some 20 MB here.
#[derive(Default)]
pub struct OwnSockets(Mutex<HashSet<u64>>);

impl OwnSockets {
    pub fn add(&self, inode: u64) {
        lock(&self.0).insert(inode);
    }

    pub fn contains(&self, inode: u64) -> bool {
        lock(&self.0).contains(&inode)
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
