//! Reads what a PostgreSQL client sends: version 3 of the frontend protocol. A connection never leaves the database
//! that its first message names.

use super::session::{Reader, Refusal, Step, bytes_at, split_at_nul};
use super::sql::{Check, LONGEST_HELD, Rules};
use crate::policy::net::Gate;

/// The server's own limit.
const LONGEST_STARTUP: usize = 10_004;
const CANCEL_REQUEST: u32 = 80_877_102;
const SSL_REQUEST: u32 = 80_877_103;
const GSS_REQUEST: u32 = 80_877_104;
const HEADER_LENGTH: usize = 5;
const QUERY: u8 = b'Q';
const PARSE: u8 = b'P';
/// The messages that carry no SQL: those of prepared statements, copying and logging in, and the last one.
const WITHOUT_SQL: &[u8] = b"BCDEFHSXcdfp";
/// Tools create and drop their test databases from these.
const MAINTENANCE_DATABASES: [&str; 2] = ["postgres", "template1"];

#[derive(Default)]
pub struct Postgres {
    /// `None` before the startup message.
    rules: Option<Rules>,
    has_declined_encryption: bool,
    /// A message that is too long to hold, and how much of it is still to come.
    long: Option<(Check, usize)>,
}

impl Reader for Postgres {
    fn read_client(&mut self, input: &[u8], gate: &Gate) -> Option<Step> {
        if let Some((check, left)) = self.long.take() {
            return Some(self.read_long(check, left, input, gate));
        }
        let Some(rules) = self.rules.clone() else {
            return self.read_startup(input, gate);
        };
        let length = 1 + u32::from_be_bytes(bytes_at(input, 1)?) as usize;
        match input[0] {
            _ if length < HEADER_LENGTH => Some(close(Refusal::Unreadable)),
            QUERY | PARSE => {
                let held = input.get(..length.min(LONGEST_HELD))?;
                Some(self.read_sql(held, length, rules, gate))
            }
            kind if WITHOUT_SQL.contains(&kind) => Some(Step::Pass(length)),
            _ => Some(close(Refusal::Unreadable)),
        }
    }

    /// A client that can do without encryption goes on to its startup message.
    fn end_client(&self) -> Option<Refusal> {
        (self.has_declined_encryption && self.rules.is_none()).then_some(Refusal::Unreadable)
    }
}

impl Postgres {
    fn read_startup(&mut self, input: &[u8], gate: &Gate) -> Option<Step> {
        let length = u32::from_be_bytes(bytes_at(input, 0)?) as usize;
        if !(8..=LONGEST_STARTUP).contains(&length) {
            return Some(close(Refusal::Unreadable));
        }
        let message = input.get(..length)?;
        Some(match u32::from_be_bytes(bytes_at(message, 4)?) {
            SSL_REQUEST | GSS_REQUEST => {
                self.has_declined_encryption = true;
                Step::Answer(length, b"N".to_vec())
            }
            // It names a query by a secret key, which only that query's connection was told.
            CANCEL_REQUEST => {
                self.has_declined_encryption = false;
                Step::Pass(length)
            }
            version if version >> 16 == 3 => match rules_for(&message[8..], gate) {
                Ok(rules) => {
                    self.rules = Some(rules);
                    Step::Pass(length)
                }
                Err(refusal) => close(refusal),
            },
            _ => close(Refusal::Unreadable),
        })
    }

    fn read_sql(&mut self, held: &[u8], length: usize, rules: Rules, gate: &Gate) -> Step {
        let body = &held[HEADER_LENGTH..];
        let (statement_name, text) = match (held[0], split_at_nul(body)) {
            (QUERY, _) => (None, body),
            (_, Some((name, text))) => (Some(name), text),
            (_, None) => return close(Refusal::Unreadable),
        };
        let mut check = Check::new(rules);
        check.read(text, gate);
        if held.len() < length {
            self.long = Some((check, length - held.len()));
            return Step::Pass(held.len());
        }
        let Some(refusal) = check.finish(gate) else {
            return Step::Pass(length);
        };
        // A bare string is a syntax error that quotes it, even in a transaction that has failed.
        let text = format!("'{}'\0", refusal.message()).into_bytes();
        let instead = match statement_name {
            Some(name) => message(PARSE, &[name, b"\0", &text, &[0, 0]].concat()),
            None => message(QUERY, &text),
        };
        Step::Refuse(length, instead, refusal)
    }

    fn read_long(&mut self, mut check: Check, left: usize, input: &[u8], gate: &Gate) -> Step {
        let length = left.min(input.len());
        check.read(&input[..length], gate);
        if length < left {
            self.long = Some((check, left - length));
            return Step::Pass(length);
        }
        check.finish(gate).map_or(Step::Pass(length), close)
    }
}

/// From the names and values in a startup message. As for the server, the last of a name counts.
fn rules_for(mut parameters: &[u8], gate: &Gate) -> Result<Rules, Refusal> {
    let mut user: &[u8] = b"";
    let mut database: &[u8] = b"";
    while parameters != b"\0" {
        let name = split_at_nul(parameters).filter(|(name, _)| !name.is_empty());
        let (name, rest) = name.ok_or(Refusal::Unreadable)?;
        let (value, rest) = split_at_nul(rest).ok_or(Refusal::Unreadable)?;
        match (name, value) {
            (b"user", _) => user = value,
            (b"database", _) => database = value,
            // A replication connection can copy the files of every database.
            (b"replication", b"database" | b"false" | b"off" | b"no" | b"0") => {}
            (b"replication", _) => return Err(Refusal::WholeServer("replication".into())),
            _ => {}
        }
        parameters = rest;
    }
    let name = if database.is_empty() { user } else { database };
    match Refusal::unless_allowed(name, gate) {
        None => Ok(Rules::Postgres),
        Some(Refusal::Database(name)) if MAINTENANCE_DATABASES.contains(&name.as_str()) => {
            Ok(Rules::Maintenance(name))
        }
        Some(refusal) => Err(refusal),
    }
}

/// With the error that the server has for a missing privilege.
fn close(refusal: Refusal) -> Step {
    let fields = format!("SFATAL\0VFATAL\0C42501\0M{}\0\0", refusal.message());
    Step::Close(message(b'E', fields.as_bytes()), refusal)
}

pub fn message(kind: u8, body: &[u8]) -> Vec<u8> {
    let length = (body.len() as u32 + 4).to_be_bytes();
    [&[kind], &length[..], body].concat()
}
