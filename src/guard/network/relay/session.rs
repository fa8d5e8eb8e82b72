//! One relayed connection, without its sockets: bytes go in, and an `Output` says what to send and to report.
//!
//! A reader sees the bytes that have not been dealt with yet, from the start of a message, and says what to do with
//! the first of them. So no reader depends on how the network splits them.
//!
//! Where it can, a reader replaces a refused message by one that the server itself rejects, with our explanation in
//! it. The error then comes in its turn, and the client does not reconnect to send the same again.

use super::{mongodb, mysql, postgres, redis};
use crate::options::target::Engine;
use crate::policy::net::{Cause, Gate};

/// The most that stays allocated between two messages.
const KEPT_CAPACITY: usize = 128 * 1024;
/// MySQL and Redis cut an error's text off at 128 letters.
const LONGEST_SHOWN_NAME: usize = 40;
const LONGEST_REPORTED_NAME: usize = 256;

pub trait Reader: Send {
    /// `input` is not empty. `None` asks for more of it, which a reader does only up to a limit of its own.
    fn read_client(&mut self, input: &[u8], gate: &Gate) -> Option<Step>;

    fn read_server(&mut self, input: &[u8]) -> Option<Step> {
        Some(Step::Pass(input.len()))
    }

    /// Whether the client's next message can only be judged once the server has answered.
    fn waits_for_server(&self) -> bool {
        false
    }

    /// What to report if the client leaves now.
    fn end_client(&self) -> Option<Refusal> {
        None
    }
}

/// A length may reach beyond the bytes that have arrived.
pub enum Step {
    Pass(usize),
    /// Sends other bytes in the place of so many.
    Replace(usize, Vec<u8>),
    /// The same, with an entry in the report.
    Refuse(usize, Vec<u8>, Refusal),
    /// Answers the client, and sends nothing to the server.
    Answer(usize, Vec<u8>),
    /// Ends the connection. The client gets these bytes after the server's last reply.
    Close(Vec<u8>, Refusal),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    Database(String),
    /// The command's name.
    WholeServer(String),
    /// The name of the maintenance database.
    Statement(String),
    Unreadable,
    PerhapsWantsTls,
}

#[derive(Debug, Default, PartialEq)]
pub struct Output {
    pub to_server: Vec<u8>,
    pub to_client: Vec<u8>,
    pub blocked: Vec<(String, Cause)>,
    /// The server will get nothing more.
    pub is_closing: bool,
    /// Call `read_client` again once the session no longer waits for the server.
    pub is_waiting: bool,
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
    /// What is left of the last step.
    to_pass: usize,
    to_drop: usize,
}

impl Session {
    pub fn new(gate: Gate) -> Self {
        let reader: Box<dyn Reader> = match gate.engine {
            Engine::Postgres => Box::<postgres::Postgres>::default(),
            Engine::Mysql => Box::<mysql::Mysql>::default(),
            Engine::Mongodb => Box::new(mongodb::Mongodb),
            Engine::Redis => Box::<redis::Redis>::default(),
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
        output.is_waiting = false;
        if self.farewell.is_some() {
            return;
        }
        let Self { gate, reader, .. } = self;
        let next_step = |input: &[u8]| {
            output.is_waiting = reader.waits_for_server();
            if output.is_waiting {
                return None;
            }
            match reader.read_client(input, gate)? {
                Step::Refuse(length, instead, refusal) => {
                    output.blocked.push(refusal.entry(gate));
                    Some(Step::Replace(length, instead))
                }
                Step::Answer(length, reply) => {
                    output.to_client.extend(reply);
                    Some(Step::Replace(length, Vec::new()))
                }
                Step::Close(farewell, refusal) => {
                    output.blocked.push(refusal.entry(gate));
                    output.is_closing = true;
                    self.farewell = Some(farewell);
                    None
                }
                step => Some(step),
            }
        };
        self.from_client
            .advance(bytes, &mut output.to_server, next_step);
    }

    pub fn read_server(&mut self, bytes: &[u8], output: &mut Output) {
        let next_step = |input: &[u8]| self.reader.read_server(input);
        self.from_server
            .advance(bytes, &mut output.to_client, next_step);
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
        mut next_step: impl FnMut(&[u8]) -> Option<Step>,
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
            match next_step(rest) {
                Some(Step::Pass(length)) => self.to_pass = length,
                Some(Step::Replace(length, instead)) => {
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

impl Refusal {
    /// `None` if the gate allows the database. A name that is not UTF-8 is never allowed.
    pub fn unless_allowed(name: &[u8], gate: &Gate) -> Option<Self> {
        if str::from_utf8(name).is_ok_and(|name| gate.allows(name)) {
            return None;
        }
        let name = &name[..name.len().min(LONGEST_REPORTED_NAME)];
        Some(Self::Database(String::from_utf8_lossy(name).into_owned()))
    }

    /// The text of the client's error. It holds no quote or backslash, so it can stand in a string of SQL.
    pub fn message(&self) -> String {
        let plain = |name: &str| -> String {
            let is_plain =
                |letter: &char| letter.is_ascii_alphanumeric() || "_-. ".contains(*letter);
            let letters = name.chars().take(LONGEST_SHOWN_NAME);
            letters
                .map(|it| Some(it).filter(is_plain).unwrap_or('?'))
                .collect()
        };
        let what = match self {
            Self::Database(name) => format!(
                "database {}, which its connect setting does not allow",
                plain(name)
            ),
            Self::WholeServer(command) => format!(
                "{}, which reaches beyond the allowed database",
                plain(command)
            ),
            Self::Statement(name) => format!(
                "this statement on {name}, which is open only to manage the allowed databases"
            ),
            Self::Unreadable | Self::PerhapsWantsTls => {
                "traffic that it cannot read, such as TLS or compression".into()
            }
        };
        format!("stricttest blocked {what}")
    }

    fn entry(self, gate: &Gate) -> (String, Cause) {
        let server = &gate.server;
        match self {
            Self::Database(name) => (
                format!("{server}/{name}"),
                Cause::OtherDatabase(gate.engine),
            ),
            Self::WholeServer(_) => (format!("{server}/*"), Cause::WholeServer),
            Self::Statement(name) => (format!("{server}/{name}"), Cause::MaintenanceDatabase),
            Self::Unreadable => (server.clone(), Cause::UnreadableTraffic),
            Self::PerhapsWantsTls => (server.clone(), Cause::PerhapsWantsTls),
        }
    }
}

/// Splits off a text that ends with NUL.
pub fn split_at_nul(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = bytes.iter().position(|byte| *byte == 0)?;
    Some((&bytes[..end], &bytes[end + 1..]))
}

pub fn bytes_at<const LENGTH: usize>(bytes: &[u8], offset: usize) -> Option<[u8; LENGTH]> {
    bytes.get(offset..)?.first_chunk().copied()
}
