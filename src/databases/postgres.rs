//! Reads what a PostgreSQL client sends: version 3 of the frontend protocol. A connection never leaves the database
//! that its first message names.

use super::reader::{Handling, LONGEST_HELD, Reader, bytes_at, split_at_nul};
use super::refusal::Refusal;
use super::sql::{Check, PostgresRules};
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
    rules: Option<PostgresRules>,
    has_declined_encryption: bool,
    /// A message that is too long to hold, and how much of it is still to come. It is passed on as it is read, all but
    /// its end. If it is refused the connection closes, and the server runs no message that is incomplete.
    long: Option<(Check<PostgresRules>, usize)>,
}

/// What matters of a startup message.
#[derive(Default)]
struct Login<'a> {
    database: &'a [u8],
    application: &'a [u8],
}

impl Reader for Postgres {
    fn read_client(&mut self, input: &[u8], gate: &Gate) -> Option<Handling> {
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
            kind if WITHOUT_SQL.contains(&kind) => Some(Handling::Pass(length)),
            _ => Some(close(Refusal::Unreadable)),
        }
    }

    /// A client that can do without encryption goes on to its startup message.
    fn end_client(&self) -> Option<Refusal> {
        (self.has_declined_encryption && self.rules.is_none()).then_some(Refusal::Unreadable)
    }
}

impl Postgres {
    fn read_startup(&mut self, input: &[u8], gate: &Gate) -> Option<Handling> {
        let length = u32::from_be_bytes(bytes_at(input, 0)?) as usize;
        if !(8..=LONGEST_STARTUP).contains(&length) {
            return Some(close(Refusal::Unreadable));
        }
        let message = input.get(..length)?;
        Some(match u32::from_be_bytes(bytes_at(message, 4)?) {
            SSL_REQUEST | GSS_REQUEST => {
                self.has_declined_encryption = true;
                Handling::Answer(length, b"N".to_vec())
            }
            // It names a query by a secret key, which only that query's connection was told.
            CANCEL_REQUEST => {
                self.has_declined_encryption = false;
                Handling::Pass(length)
            }
            version if version >> 16 == 3 => self.log_in(message, gate).unwrap_or_else(close),
            _ => close(Refusal::Unreadable),
        })
    }

    fn log_in(&mut self, startup: &[u8], gate: &Gate) -> Result<Handling, Refusal> {
        let login = Login::read(&startup[8..])?;
        let (maintenance, handling) = match Refusal::unless_allowed(login.database, gate) {
            None => (None, Handling::Pass(startup.len())),
            Some(Refusal::Database(name)) if MAINTENANCE_DATABASES.contains(&name.as_str()) => {
                (Some(name), Handling::Pass(startup.len()))
            }
            // It names the user's database without wanting it, and only the server can say whether it is ready.
            Some(_) if login.application == b"pg_isready" => {
                let parameters =
                    [&startup[4..startup.len() - 1], b"database\0postgres\0\0"].concat();
                let instead = with_length(&parameters);
                (
                    Some("postgres".into()),
                    Handling::Replace(startup.len(), instead),
                )
            }
            Some(refusal) => return Err(refusal),
        };
        self.rules = Some(PostgresRules::new(maintenance));
        Ok(handling)
    }

    fn read_sql(
        &mut self,
        held: &[u8],
        length: usize,
        rules: PostgresRules,
        gate: &Gate,
    ) -> Handling {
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
            return Handling::Pass(held.len());
        }
        let Some(refusal) = check.finish(gate) else {
            return Handling::Pass(length);
        };
        // A bare string is a syntax error that quotes it, even in a transaction that has failed.
        let text = format!("'{}'\0", refusal.message()).into_bytes();
        let instead = match statement_name {
            Some(name) => message(PARSE, &[name, b"\0", &text, &[0, 0]].concat()),
            None => message(QUERY, &text),
        };
        Handling::Refuse(length, instead, refusal)
    }

    fn read_long(
        &mut self,
        mut check: Check<PostgresRules>,
        left: usize,
        input: &[u8],
        gate: &Gate,
    ) -> Handling {
        let length = left.min(input.len());
        check.read(&input[..length], gate);
        if length < left {
            self.long = Some((check, left - length));
            return Handling::Pass(length);
        }
        check.finish(gate).map_or(Handling::Pass(length), close)
    }
}

impl<'a> Login<'a> {
    /// From its names and values. As for the server, the last of a name counts.
    fn read(mut parameters: &'a [u8]) -> Result<Self, Refusal> {
        let mut login = Self::default();
        let mut user: &[u8] = b"";
        while parameters != b"\0" {
            let name = split_at_nul(parameters).filter(|(name, _)| !name.is_empty());
            let (name, rest) = name.ok_or(Refusal::Unreadable)?;
            let (value, rest) = split_at_nul(rest).ok_or(Refusal::Unreadable)?;
            match (name, value) {
                (b"user", _) => user = value,
                (b"database", _) => login.database = value,
                (b"application_name", _) => login.application = value,
                // A replication connection can copy the files of every database.
                (b"replication", b"database" | b"false" | b"off" | b"no" | b"0") => {}
                (b"replication", _) => return Err(Refusal::WholeServer("replication".into())),
                _ => {}
            }
            parameters = rest;
        }
        if login.database.is_empty() {
            login.database = user;
        }
        Ok(login)
    }
}

/// With the error that the server has for a missing privilege.
fn close(refusal: Refusal) -> Handling {
    let fields = format!("SFATAL\0VFATAL\0C42501\0M{}\0\0", refusal.message());
    Handling::Close(message(b'E', fields.as_bytes()), refusal)
}

pub fn message(kind: u8, body: &[u8]) -> Vec<u8> {
    [vec![kind], with_length(body)].concat()
}

/// The length counts itself.
pub fn with_length(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32 + 4).to_be_bytes(), body].concat()
}
