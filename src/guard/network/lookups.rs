//! Refuses name look-ups, and finds out which name was asked for.
//!
//! A resolver connects its socket first and sends the question then. The `connect` seems to succeed and does nothing,
//! so that the question shows in the send, while a plain `write`, which we never see, has nowhere to go.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Mutex;

use nix::errno::Errno;

use super::sockets::Socket;
use crate::base::lock;
use crate::guard::kernel::address::Message;
use crate::guard::kernel::{Answer, Caller};
use crate::guard::report::{Blocked, Report};
use crate::policy::net::Cause;

const PORT: u16 = 53;
const HEADER_LENGTH: usize = 12;
const LONGEST_NAME: usize = 255;
const LONGEST_LABEL: usize = 63;
const MOST_WAITING: usize = 256;

/// The server that each socket believes itself connected to, by its inode.
#[derive(Default)]
pub struct Lookups(Mutex<HashMap<u64, SocketAddr>>);

pub fn is_resolver(address: SocketAddr) -> bool {
    address.port() == PORT
}

impl Lookups {
    pub fn refuse(
        &self,
        report: &Report,
        caller: Caller,
        socket: &Socket,
        server: SocketAddr,
        message: Option<&Message>,
    ) -> Result<Answer, Errno> {
        let name = message.and_then(|message| name_in(caller, message));
        report.note(caller, name.map_or_else(|| nameless(server), named));
        if message.is_some() {
            return Err(Errno::ECONNREFUSED);
        }
        let mut waiting = lock(&self.0);
        if waiting.len() >= MOST_WAITING {
            waiting.clear();
        }
        waiting.insert(socket.inode, server);
        Ok(Answer::Return(0))
    }

    /// For a send without an address.
    pub fn check_send(
        &self,
        report: &Report,
        caller: Caller,
        descriptor: i32,
        message: &Message,
    ) -> Result<(), Errno> {
        if lock(&self.0).is_empty() {
            return Ok(());
        }
        let socket = Socket::behind(caller, descriptor)?;
        let Some(server) = lock(&self.0).remove(&socket.inode) else {
            return Ok(());
        };
        if let Some(name) = name_in(caller, message) {
            report.withdraw(caller, nameless(server));
            report.note(caller, named(name));
        }
        Err(Errno::ECONNREFUSED)
    }
}

fn nameless(server: SocketAddr) -> Blocked {
    Blocked::connect(server.to_string(), Cause::NamelessLookup)
}

fn named(name: String) -> Blocked {
    Blocked::connect(name, Cause::Lookup)
}

fn name_in(caller: Caller, message: &Message) -> Option<String> {
    first_question(
        &caller
            .peek(message.content, HEADER_LENGTH + LONGEST_NAME)
            .ok()?,
    )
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
