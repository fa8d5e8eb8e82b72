//! Reads what a MySQL or MariaDB client sends, and the server's greeting.
//!
//! A packet has a length and a number. A command's first packet has number 0. The others belong to a login, to a file
//! that is uploaded, or to the rest of a long command.

use super::reader::{Handling, LONGEST_HELD, Reader, bytes_at, split_at_nul};
use super::refusal::Refusal;
use super::sql::{Check, MYSQL_MAINTENANCE, MysqlRules, unless_usable};
use crate::policy::net::Gate;

const HEADER_LENGTH: usize = 4;
/// A packet of this length is continued in the next.
const FULL_PACKET: usize = 0xff_ffff;

const CONNECT_WITH_DB: u32 = 1 << 3;
const COMPRESS: u32 = 1 << 5;
const PROTOCOL_41: u32 = 1 << 9;
const SSL: u32 = 1 << 11;
const SECURE_CONNECTION: u32 = 1 << 15;
const LONG_AUTH_DATA: u32 = 1 << 21;
const ZSTD: u32 = 1 << 26;
/// This would put values before the text of each query.
const QUERY_ATTRIBUTES: u32 = 1 << 27;
const UNREADABLE: u32 = COMPRESS | SSL | ZSTD;

const INIT_DB: u8 = 0x02;
const QUERY: u8 = 0x03;
const DROP_DB: u8 = 0x06;
const CHANGE_USER: u8 = 0x11;
const PREPARE: u8 = 0x16;
/// Quit, field list, statistics, kill, ping, those of prepared statements, options, reset, and MariaDB's bulk execute.
const HARMLESS: [u8; 13] = [
    0x01, 0x04, 0x09, 0x0c, 0x0e, 0x17, 0x18, 0x19, 0x1a, 0x1b, 0x1c, 0x1f, 0xfa,
];
const ACCESS_DENIED: u16 = 1044;

#[derive(Default)]
pub struct Mysql {
    has_greeted: bool,
    has_declined_tls: bool,
    /// The client's capabilities, once it has logged in.
    capabilities: Option<u32>,
    /// The client has logged in to `mysql`. A later `USE` may fail and leave it there, so this never ends.
    is_on_maintenance: bool,
    /// The numbers of an upload's packets have come round to 0.
    expects_upload: bool,
    long: Option<LongQuery>,
    is_closing: bool,
}

/// A query that is too long to hold. It is passed on as it is read, all but its end.
struct LongQuery {
    check: Check<MysqlRules>,
    /// Of the current packet.
    left: usize,
    number: u8,
    is_continued: bool,
}

impl Reader for Mysql {
    fn read_client(&mut self, input: &[u8], gate: &Gate) -> Option<Handling> {
        if self.long.is_some() {
            return self.read_long(input, gate);
        }
        let (length, number) = header(input)?;
        let whole = Handling::Pass(HEADER_LENGTH + length);
        let is_command = number == 0 && !self.expects_upload;
        if self.capabilities.is_some() && !is_command {
            self.expects_upload = number == u8::MAX && length > 0;
            return Some(whole);
        }
        let held = input.get(HEADER_LENGTH..HEADER_LENGTH + length.min(LONGEST_HELD))?;
        let Some(capabilities) = self.capabilities else {
            let handling = self
                .read_login(held, number, gate)
                .filter(|_| held.len() == length);
            return Some(handling.unwrap_or_else(|| self.close(number, Refusal::Unreadable)));
        };
        let refusal = match held {
            [command, ..] if HARMLESS.contains(command) => None,
            [QUERY | PREPARE, text @ ..] => {
                let mut check = Check::new(MysqlRules::new(self.is_on_maintenance));
                check.read(text, gate);
                if held.len() < length {
                    self.long = Some(LongQuery {
                        check,
                        left: length - held.len(),
                        number,
                        is_continued: length == FULL_PACKET,
                    });
                    return Some(Handling::Pass(HEADER_LENGTH + held.len()));
                }
                check.finish(gate)
            }
            _ if held.len() < length => return Some(self.close(number, Refusal::Unreadable)),
            [INIT_DB, name @ ..] => unless_usable(name, gate),
            [DROP_DB, name @ ..] => Refusal::unless_allowed(name, gate),
            [CHANGE_USER, rest @ ..] => {
                match split_at_database(rest, capabilities & !LONG_AUTH_DATA) {
                    Some((_, name, _)) => self.log_in(name, gate),
                    None => Some(Refusal::Unreadable),
                }
            }
            [command, ..] => Some(Refusal::WholeServer(format!("command {command}"))),
            [] => Some(Refusal::Unreadable),
        };
        let Some(refusal) = refusal else {
            return Some(whole);
        };
        let instead = packet(0, &rejected(held, &refusal));
        Some(Handling::Refuse(HEADER_LENGTH + length, instead, refusal))
    }

    fn read_server(&mut self, input: &[u8]) -> Option<Handling> {
        // The server's complaint about the incomplete packet would come before our error.
        if self.is_closing {
            return Some(Handling::Replace(input.len(), Vec::new()));
        }
        if self.has_greeted {
            return Some(Handling::Pass(input.len()));
        }
        let (length, _) = header(input)?;
        let mut greeting = input
            .get(..HEADER_LENGTH + length.min(LONGEST_HELD))?
            .to_vec();
        self.has_greeted = true;
        let offered = withdraw_capabilities(&mut greeting);
        self.has_declined_tls = offered.is_some_and(|offered| offered & SSL != 0);
        Some(Handling::Replace(greeting.len(), greeting))
    }

    fn end_client(&self) -> Option<Refusal> {
        (self.has_declined_tls && self.capabilities.is_none()).then_some(Refusal::PerhapsWantsTls)
    }
}

impl Mysql {
    /// `None` if it cannot be read.
    fn read_login(&mut self, body: &[u8], number: u8, gate: &Gate) -> Option<Handling> {
        const FIXED_LENGTH: usize = 32;
        let capabilities = u32::from_le_bytes(bytes_at(body, 0)?) & !QUERY_ATTRIBUTES;
        if capabilities & UNREADABLE != 0 || capabilities & PROTOCOL_41 == 0 {
            return None;
        }
        let (fixed, rest) = body.split_at_checked(FIXED_LENGTH)?;
        let mut login = [&capabilities.to_le_bytes(), &fixed[4..], rest].concat();
        let mut refusal = None;
        if capabilities & CONNECT_WITH_DB != 0 {
            let (before, name, after) = split_at_database(rest, capabilities)?;
            refusal = self.log_in(name, gate);
            // The server bans a host that often breaks off a login. So it gets a name that is too long to exist, and
            // quotes that in its error.
            if let Some(refusal) = &refusal {
                login.truncate(FIXED_LENGTH);
                login.extend([before, refusal.message().as_bytes(), b"\0", after].concat());
            }
        }
        self.capabilities = Some(capabilities);
        let length = HEADER_LENGTH + body.len();
        Some(match refusal {
            Some(refusal) => Handling::Refuse(length, packet(number, &login), refusal),
            None => Handling::Replace(length, packet(number, &login)),
        })
    }

    fn log_in(&mut self, database: &[u8], gate: &Gate) -> Option<Refusal> {
        let refusal = unless_usable(database, gate).filter(|_| !database.is_empty())?;
        if database == MYSQL_MAINTENANCE.as_bytes() {
            self.is_on_maintenance = true;
            return None;
        }
        Some(refusal)
    }

    fn read_long(&mut self, input: &[u8], gate: &Gate) -> Option<Handling> {
        let long = self.long.as_mut()?;
        let mut length = long.left.min(input.len());
        if length == 0 {
            (long.left, long.number) = header(input)?;
            long.is_continued = long.left == FULL_PACKET;
            length = HEADER_LENGTH;
        } else {
            long.check.read(&input[..length], gate);
            long.left -= length;
        }
        if long.left > 0 || long.is_continued {
            return Some(Handling::Pass(length));
        }
        let LongQuery { check, number, .. } = self.long.take()?;
        let refusal = check.finish(gate);
        Some(refusal.map_or(Handling::Pass(length), |refusal| {
            self.close(number, refusal)
        }))
    }

    /// `number` is that of the client's last packet.
    fn close(&mut self, number: u8, refusal: Refusal) -> Handling {
        self.is_closing = true;
        let text = format!("#42000{}", refusal.message());
        let error = [&[0xff], &ACCESS_DENIED.to_le_bytes()[..], text.as_bytes()].concat();
        Handling::Close(packet(number.wrapping_add(1), &error), refusal)
    }
}

/// What the server gets in the place of a refused command.
fn rejected(command: &[u8], refusal: &Refusal) -> Vec<u8> {
    let message = refusal.message();
    // MariaDB's clients send "execute the last prepared statement" without waiting for the answer. Only a prepare that
    // fails makes the server forget the one before.
    if command.first() == Some(&PREPARE) {
        return [&[PREPARE], format!("'{message}'").as_bytes()].concat();
    }
    // Every other command can be answered with an error, so a query may stand in for it.
    let signal = format!(
        "SIGNAL SQLSTATE '42000' SET MYSQL_ERRNO = {ACCESS_DENIED}, MESSAGE_TEXT = '{message}'"
    );
    [&[QUERY], signal.as_bytes()].concat()
}

/// A login has the user's name, the password's proof and then the database. Returns what comes before that, the name,
/// and what comes after.
fn split_at_database(login: &[u8], capabilities: u32) -> Option<(&[u8], &[u8], &[u8])> {
    let (_user, proof) = split_at_nul(login)?;
    let has_long_length = capabilities & LONG_AUTH_DATA != 0;
    let rest = match proof {
        _ if capabilities & (SECURE_CONNECTION | LONG_AUTH_DATA) == 0 => split_at_nul(proof)?.1,
        [0xfc, low, high, rest @ ..] if has_long_length => {
            rest.get(u16::from_le_bytes([*low, *high]).into()..)?
        }
        [length, rest @ ..] if *length < 0xfb || !has_long_length => {
            rest.get((*length).into()..)?
        }
        _ => return None,
    };
    let (name, after) = split_at_nul(rest)?;
    Some((&login[..login.len() - rest.len()], name, after))
}

/// Takes from a greeting what we could not read, and returns what it offered. An error in its place stays as it is.
fn withdraw_capabilities(greeting: &mut [u8]) -> Option<u32> {
    const PROTOCOL_VERSION: u8 = 10;
    let after_protocol = greeting
        .get(HEADER_LENGTH..)?
        .strip_prefix(&[PROTOCOL_VERSION])?;
    let (_server_version, rest) = split_at_nul(after_protocol)?;
    // The two halves lie apart, after the connection's id and the start of the challenge.
    let start = greeting.len() - rest.len() + 13;
    let places = [start, start + 1, start + 5, start + 6];
    greeting.get(start + 6)?;
    let offered = u32::from_le_bytes(places.map(|place| greeting[place]));
    let kept = offered & !(UNREADABLE | QUERY_ATTRIBUTES);
    for (place, byte) in places.into_iter().zip(kept.to_le_bytes()) {
        greeting[place] = byte;
    }
    Some(offered)
}

/// The length of the packet's body, and its number.
fn header(input: &[u8]) -> Option<(usize, u8)> {
    let [low, middle, high, number] = bytes_at(input, 0)?;
    Some((u32::from_le_bytes([low, middle, high, 0]) as usize, number))
}

pub fn packet(number: u8, body: &[u8]) -> Vec<u8> {
    let length = (body.len() as u32).to_le_bytes();
    [&length[..3], &[number], body].concat()
}
