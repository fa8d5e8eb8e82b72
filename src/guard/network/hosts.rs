//! The addresses at which the hosts that the targets name have been seen.

use std::collections::HashSet;
use std::net::{IpAddr, ToSocketAddrs};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use crate::base::lock;
use crate::options::target::{Host, Target};

/// How long a connection waits for a look-up, which takes ten seconds or more where the name server is dead.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Hosts(Arc<Mutex<HashSet<(String, IpAddr)>>>);

impl Hosts {
    pub fn names_at(&self, address: IpAddr) -> Vec<String> {
        let seen = lock(&self.0);
        let there = seen.iter().filter(|it| it.1 == address);
        there.map(|it| it.0.clone()).collect()
    }

    /// It waits, so no thread that answers calls may use it. An answer that comes late serves the next connection.
    pub fn look_up(&self, names: Vec<String>) {
        let (pending, all_done) = mpsc::channel::<()>();
        for name in names {
            let (seen, pending) = (Arc::clone(&self.0), pending.clone());
            let _ = thread::Builder::new().spawn(move || {
                for found in (name.as_str(), 0).to_socket_addrs().into_iter().flatten() {
                    lock(&seen).insert((name.clone(), found.ip().to_canonical()));
                }
                drop(pending);
            });
        }
        drop(pending);
        let _ = all_done.recv_timeout(PATIENCE);
    }
}

/// The named hosts on which a target opens this port.
pub fn names_for_port(targets: &[Target], port: u16) -> Vec<String> {
    let name_of = |target: &Target| match target.server()? {
        (Host::Name(name), ports) if ports.contains(&port) => Some(name.clone()),
        _ => None,
    };
    targets.iter().filter_map(name_of).collect()
}
