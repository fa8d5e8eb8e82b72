//! The addresses of the hosts that the targets name.
//!
//! A look-up takes ten seconds where the name server is dead, so each runs on a thread of its own.

use std::collections::{BTreeSet, HashSet};
use std::net::{IpAddr, ToSocketAddrs};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crate::base::lock;
use crate::options::target::{Host, Target};

/// A large service answers with other addresses all day.
const MOST_ADDRESSES: usize = 1024;
/// How long after the start of a look-up a connection still waits for it.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Hosts(Vec<Arc<NamedHost>>);

struct NamedHost {
    name: String,
    state: Mutex<State>,
    answered: Condvar,
}

#[derive(Default)]
struct State {
    addresses: HashSet<IpAddr>,
    /// When the look-up that is under way began.
    asked_at: Option<Instant>,
}

impl Hosts {
    /// Starts to look them up.
    pub fn new(targets: &[Target]) -> Self {
        let names: BTreeSet<_> = targets.iter().filter_map(name_of).collect();
        let start = |name: &str| {
            let host = Arc::new(NamedHost {
                name: name.to_owned(),
                state: Mutex::default(),
                answered: Condvar::new(),
            });
            host.look_up();
            host
        };
        Self(names.into_iter().map(start).collect())
    }

    pub fn names_at(&self, address: IpAddr) -> Vec<&str> {
        let is_there = |host: &&Arc<NamedHost>| lock(&host.state).addresses.contains(&address);
        let hosts = self.0.iter().filter(is_there);
        hosts.map(|host| host.name.as_str()).collect()
    }

    /// Looks these up again, since a host may have moved. It waits, so no thread that answers calls may use it.
    pub fn refresh(&self, names: &[String]) {
        let hosts = || self.0.iter().filter(|host| names.contains(&host.name));
        hosts().for_each(NamedHost::look_up);
        hosts().for_each(|host| host.wait());
    }
}

/// The named hosts on which a target opens this port.
pub fn names_for_port(targets: &[Target], port: u16) -> Vec<String> {
    let has_port = |target: &&Target| target.server().is_some_and(|it| it.1.contains(&port));
    let names = targets.iter().filter(has_port).filter_map(name_of);
    names.map(String::from).collect()
}

fn name_of(target: &Target) -> Option<&str> {
    match target.server()? {
        (Host::Name(name), _) => Some(name),
        _ => None,
    }
}

impl NamedHost {
    fn look_up(self: &Arc<Self>) {
        let mut state = lock(&self.state);
        if state.asked_at.is_none() {
            let host = Arc::clone(self);
            let started = thread::Builder::new().spawn(move || host.resolve());
            state.asked_at = started.ok().map(|_| Instant::now());
        }
    }

    /// A host that is not found now may be found later. The run's own look-up fails as it would without us.
    fn resolve(&self) {
        let found = (self.name.as_str(), 0).to_socket_addrs();
        let mut state = lock(&self.state);
        if state.addresses.len() > MOST_ADDRESSES {
            state.addresses.clear();
        }
        let addresses = found.into_iter().flatten();
        let addresses = addresses.map(|address| address.ip().to_canonical());
        state.addresses.extend(addresses);
        state.asked_at = None;
        self.answered.notify_all();
    }

    fn wait(&self) {
        let state = lock(&self.state);
        let Some(asked_at) = state.asked_at else {
            return;
        };
        let left = PATIENCE.saturating_sub(asked_at.elapsed());
        let is_pending = |state: &mut State| state.asked_at == Some(asked_at);
        drop(self.answered.wait_timeout_while(state, left, is_pending));
    }
}
