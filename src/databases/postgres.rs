//! Reads what a PostgreSQL client sends: version 3 of the frontend protocol. A connection never leaves the database
//! that its first message names.

use super::reader::{Handling, LONGEST_QUERY, Reader, bytes_at, split_at_nul};
use super::refusal::Refusal;
use super::sql::postgres::check;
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
    has_logged_in: bool,
    has_declined_encryption: bool,
    /// The maintenance database that the connection is on, unless a target names it.
    maintenance: Option<String>,
}

impl Reader for Postgres {
    fn read_client(&mut self, input: &[u8], gate: &Gate) -> Option<Handling> {
        if !self.has_logged_in {
            return self.read_startup(input, gate);
        }
        let length = 1 + u32::from_be_bytes(bytes_at(input, 1)?) as usize;
        match input[0] {
            _ if length < HEADER_LENGTH => Some(close(Refusal::Unreadable)),
            QUERY | PARSE if length <= LONGEST_QUERY => {
                Some(self.read_sql(input.get(..length)?, gate))
            }
            kind if WITHOUT_SQL.contains(&kind) => Some(Handling::Pass(length)),
            _ => Some(close(Refusal::Unreadable)),
        }
    }

    /// A client that can do without encryption goes on to its startup message.
    fn end_client(&self) -> Option<Refusal> {
        (self.has_declined_encryption && !self.has_logged_in).then_some(Refusal::Unreadable)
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
        let (database, application) = read_login(&startup[8..])?;
        let mut handling = Handling::Pass(startup.len());
        self.maintenance = match Refusal::unless_allowed(database, gate) {
            None => None,
            Some(Refusal::Database(name)) if MAINTENANCE_DATABASES.contains(&name.as_str()) => {
                Some(name)
            }
            // It names the user's database without wanting it, and only the server can say whether it is ready.
            Some(_) if application == b"pg_isready" => {
                let parameters =
                    [&startup[4..startup.len() - 1], b"database\0postgres\0\0"].concat();
                handling = Handling::Replace(startup.len(), with_length(&parameters));
                Some("postgres".into())
            }
            Some(refusal) => return Err(refusal),
        };
        self.has_logged_in = true;
        Ok(handling)
    }

    fn read_sql(&self, held: &[u8], gate: &Gate) -> Handling {
        let body = &held[HEADER_LENGTH..];
        let (statement_name, text) = match (held[0], split_at_nul(body)) {
            (QUERY, _) => (None, body),
            (_, Some((name, text))) => (Some(name), text),
            (_, None) => return close(Refusal::Unreadable),
        };
        let Err(refusal) = check(text, self.maintenance.as_deref(), gate) else {
            return Handling::Pass(held.len());
        };
        // A bare string is a syntax error that quotes it, even in a transaction that has failed.
        let text = format!("'{}'\0", refusal.message()).into_bytes();
        let instead = match statement_name {
            Some(name) => message(PARSE, &[name, b"\0", &text, &[0, 0]].concat()),
            None => message(QUERY, &text),
        };
        Handling::Refuse(held.len(), instead, refusal)
    }
}

/// The database and the application, from a startup message's names and values. As for the server, the last of a name
/// counts.
fn read_login(mut parameters: &[u8]) -> Result<(&[u8], &[u8]), Refusal> {
    let [mut user, mut database, mut application]: [&[u8]; 3] = Default::default();
    while parameters != b"\0" {
        let name = split_at_nul(parameters).filter(|(name, _)| !name.is_empty());
        let (name, rest) = name.ok_or(Refusal::Unreadable)?;
        let (value, rest) = split_at_nul(rest).ok_or(Refusal::Unreadable)?;
        match (name, value) {
            (b"user", _) => user = value,
            (b"database", _) => database = value,
            (b"application_name", _) => application = value,
            // A replication connection can copy the files of every database.
            (b"replication", b"database" | b"false" | b"off" | b"no" | b"0") => {}
            (b"replication", _) => return Err(Refusal::WholeServer("replication".into())),
            _ => {}
        }
        parameters = rest;
    }
    if database.is_empty() {
        database = user;
    }
    Ok((database, application))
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
