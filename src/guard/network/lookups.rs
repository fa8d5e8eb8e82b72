//! Refuses DNS questions, and reports the name that was asked for.
//!
//! A resolver connects its socket first and then sends the question. Some programs never send one, so the `connect`
//! is no entry: it seems to succeed. A question that comes with `send` is then refused in that call. One that comes
//! with `write`, which the filter does not hold, arrives at a socket of ours, the sink, which answers "refused".

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use nix::errno::Errno;
use nix::sys::stat::fstat;

use super::resolv_conf::search_domains;
use super::sockets::Descriptor;
use crate::base::lock;
use crate::guard::kernel::address::Message;
use crate::guard::kernel::{Answer, Caller};
use crate::policy::net::{NetworkCause, is_about_localhost};
use crate::report::{Blocked, Report};

const HEADER_LENGTH: usize = 12;
const LONGEST_NAME: usize = 255;
const LONGEST_LABEL: usize = 63;
const LONGEST_PACKET: usize = 512;
const MOST_WAITING: usize = 256;
const ANY_PORT: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);

#[derive(Default)]
pub struct Lookups {
    /// The newest comes first.
    waiting: Arc<Mutex<VecDeque<Resolver>>>,
    sink: OnceLock<Option<SocketAddr>>,
}

/// A socket that has not sent its question yet.
struct Resolver {
    caller: Caller,
    /// The server that it believes itself connected to.
    server: SocketAddr,
    inode: u64,
    /// Its own address, if it is connected to the sink.
    address: Option<SocketAddr>,
}

impl Lookups {
    /// For a `connect`. A socket that `is_bound` is left in place, since the caller may already be polling it.
    pub fn pretend_to_connect(
        &self,
        report: &Arc<Report>,
        descriptor: Descriptor,
        is_bound: bool,
        server: SocketAddr,
    ) -> Result<Answer, Errno> {
        let mut resolver = Resolver {
            caller: descriptor.caller,
            server,
            inode: descriptor.inode()?,
            address: None,
        };
        let mut answer = Answer::Return(0);
        if !is_bound && let Some(socket) = self.connect_to_sink(report) {
            resolver.inode = fstat(&socket)?.st_ino;
            resolver.address = socket.local_addr().ok();
            answer = descriptor.replace_with(socket.into())?;
        }
        let mut waiting = lock(&self.waiting);
        waiting.push_front(resolver);
        waiting.truncate(MOST_WAITING);
        Ok(answer)
    }

    /// For a send without an address.
    pub fn check_send(
        &self,
        report: &Report,
        descriptor: Descriptor,
        message: &Message,
    ) -> Result<(), Errno> {
        if lock(&self.waiting).is_empty() {
            return Ok(());
        }
        let inode = descriptor.inode()?;
        match take(&self.waiting, |resolver| resolver.inode == inode) {
            Some(resolver) => Err(refuse(report, descriptor.caller, resolver.server, message)),
            None => Ok(()),
        }
    }

    /// `None` where the loopback interface is down.
    fn connect_to_sink(&self, report: &Arc<Report>) -> Option<UdpSocket> {
        let sink = self.sink.get_or_init(|| self.start_sink(report).ok());
        let socket = UdpSocket::bind(ANY_PORT).ok()?;
        socket.connect((*sink)?).ok()?;
        Some(socket)
    }

    fn start_sink(&self, report: &Arc<Report>) -> io::Result<SocketAddr> {
        let sink = UdpSocket::bind(ANY_PORT)?;
        let address = sink.local_addr()?;
        let waiting = Arc::clone(&self.waiting);
        let report = Arc::clone(report);
        thread::Builder::new().spawn(move || {
            let mut buffer = [0; LONGEST_PACKET];
            loop {
                let Ok((length, from)) = sink.recv_from(&mut buffer) else {
                    continue;
                };
                let packet = &mut buffer[..length];
                if let Some(resolver) = take(&waiting, |it| it.address == Some(from)) {
                    note(&report, resolver.caller, resolver.server, packet);
                }
                turn_into_refusal(packet);
                let _ = sink.send_to(packet, from);
            }
        })?;
        Ok(address)
    }
}

/// Reports the question in a send, and returns the call's error.
pub fn refuse(report: &Report, caller: Caller, server: SocketAddr, message: &Message) -> Errno {
    let packet = caller.peek(message.content, HEADER_LENGTH + LONGEST_NAME);
    note(report, caller, server, &packet.unwrap_or_default());
    Errno::ECONNREFUSED
}

fn note(report: &Report, caller: Caller, server: SocketAddr, packet: &[u8]) {
    let blocked = match first_question(packet) {
        Some(name) if is_about_localhost(&name, &search_domains()) => return,
        Some(name) => Blocked::connect(name, NetworkCause::Lookup),
        None => Blocked::connect(server.to_string(), NetworkCause::NamelessLookup),
    };
    report.note(caller, blocked);
}

fn take(
    waiting: &Mutex<VecDeque<Resolver>>,
    is_it: impl Fn(&Resolver) -> bool,
) -> Option<Resolver> {
    let mut waiting = lock(waiting);
    let index = waiting.iter().position(is_it)?;
    waiting.remove(index)
}

/// A reply repeats the question, with other flags.
fn turn_into_refusal(packet: &mut [u8]) {
    const IS_REPLY: u8 = 0x80;
    const REFUSED: u8 = 5;
    if let [_, _, flags, code, ..] = packet {
        *flags |= IS_REPLY;
        *code = REFUSED;
    }
}

fn first_question(packet: &[u8]) -> Option<String> {
    let mut labels = Vec::new();
    let mut rest = packet.get(HEADER_LENGTH..)?;
    loop {
        let (length, after) = rest.split_first()?;
        let (label, after) = after.split_at_checked(usize::from(*length))?;
        if label.is_empty() {
            return Some(labels.join(".")).filter(|name| !name.is_empty());
        }
        if label.len() > LONGEST_LABEL || !label.iter().all(u8::is_ascii_graphic) {
            return None;
        }
        labels.push(String::from_utf8_lossy(label));
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_question_gives_a_name() {
        let ask = |question: &[u8]| first_question(&[&[0; HEADER_LENGTH], question].concat());
        assert_eq!(
            ask(b"\x02db\x07invalid\0\0\x01").as_deref(),
            Some("db.invalid")
        );
        for question in [&b"\x02db\x07inva"[..], b"\0", b"\x02\x1b[\0", b""] {
            assert_eq!(ask(question), None);
        }
    }
}
