//! One relayed connection, without its sockets: bytes go in, and an `Output` says what to send and to report.

use super::reader::{Handling, Reader};
use super::{mongodb, mysql, postgres, redis};
use crate::options::target::Engine;
use crate::policy::net::{Gate, NetworkCause};

/// The most that stays allocated between two messages.
const KEPT_CAPACITY: usize = 128 * 1024;

#[derive(Debug, Default, PartialEq)]
pub struct Output {
    pub to_server: Vec<u8>,
    pub to_client: Vec<u8>,
    pub blocked: Vec<(String, NetworkCause)>,
    /// The server will get nothing more.
    pub is_closing: bool,
}

pub struct Session {
    gate: Gate,
    reader: Box<dyn Reader>,
    from_client: Stream,
    from_server: Stream,
    /// Once the connection is closing, the last bytes for the client.
    farewell: Option<Vec<u8>>,
}

#[derive(Default)]
struct Stream {
    unread: Vec<u8>,
    /// What is left of the last message that was handled.
    to_pass: usize,
    to_drop: usize,
}

impl Session {
    pub fn new(gate: Gate) -> Self {
        let reader: Box<dyn Reader> = match gate.engine {
            Engine::Postgres => Box::<postgres::Postgres>::default(),
            Engine::Mysql => Box::<mysql::Mysql>::default(),
            Engine::Mongodb => Box::new(mongodb::Mongodb),
            Engine::Redis => Box::new(redis::Redis::new(&gate)),
        };
        Self {
            gate,
            reader,
            from_client: Stream::default(),
            from_server: Stream::default(),
            farewell: None,
        }
    }

    pub fn read_client(&mut self, bytes: &[u8], output: &mut Output) {
        if self.farewell.is_some() {
            return;
        }
        let Self { gate, reader, .. } = self;
        let next_handling = |input: &[u8]| {
            if reader.waits_for_server() {
                return None;
            }
            match reader.read_client(input, gate)? {
                Handling::Refuse(length, instead, refusal) => {
                    output.blocked.push(refusal.entry(gate));
                    Some(Handling::Replace(length, instead))
                }
                Handling::Answer(length, reply) => {
                    output.to_client.extend(reply);
                    Some(Handling::Replace(length, Vec::new()))
                }
                Handling::Close(farewell, refusal) => {
                    output.blocked.push(refusal.entry(gate));
                    output.is_closing = true;
                    self.farewell = Some(farewell);
                    None
                }
                handling => Some(handling),
            }
        };
        self.from_client
            .advance(bytes, &mut output.to_server, next_handling);
    }

    pub fn read_server(&mut self, bytes: &[u8], output: &mut Output) {
        let was_waiting = self.waits_for_server();
        let next_handling = |input: &[u8]| self.reader.read_server(input);
        self.from_server
            .advance(bytes, &mut output.to_client, next_handling);
        if was_waiting {
            self.read_client(&[], output);
        }
    }

    pub fn waits_for_server(&self) -> bool {
        self.farewell.is_none() && self.reader.waits_for_server()
    }

    pub fn end_client(&mut self, output: &mut Output) {
        let refusal = self.reader.end_client().filter(|_| self.farewell.is_none());
        output
            .blocked
            .extend(refusal.map(|it| it.entry(&self.gate)));
    }

    pub fn end_server(&mut self, output: &mut Output) {
        let farewell = self.farewell.replace(Vec::new());
        output.to_client.extend(farewell.unwrap_or_default());
    }

    #[cfg(test)]
    pub fn held(&self) -> usize {
        self.from_client.unread.len() + self.from_server.unread.len()
    }
}

impl Stream {
    /// Appends to `onward` all that can be decided now.
    fn advance(
        &mut self,
        bytes: &[u8],
        onward: &mut Vec<u8>,
        mut next_handling: impl FnMut(&[u8]) -> Option<Handling>,
    ) {
        self.unread.extend_from_slice(bytes);
        let mut rest = self.unread.as_slice();
        while !rest.is_empty() {
            let passed = self.to_pass.min(rest.len());
            let dropped = self.to_drop.min(rest.len());
            if passed + dropped > 0 {
                onward.extend_from_slice(&rest[..passed]);
                rest = &rest[passed + dropped..];
                self.to_pass -= passed;
                self.to_drop -= dropped;
                continue;
            }
            match next_handling(rest) {
                Some(Handling::Pass(length)) => self.to_pass = length,
                Some(Handling::Replace(length, instead)) => {
                    onward.extend(instead);
                    self.to_drop = length;
                }
                _ => break,
            }
        }
        let used = self.unread.len() - rest.len();
        if used > 0 {
            self.unread.drain(..used);
            self.unread.shrink_to(KEPT_CAPACITY);
        }
    }
}
