//! Reads what a MongoDB client sends. Every command names its database, usually in its last field, so a message is
//! held until it is complete. The server's own limit on its length bounds the memory.

use std::ops::Range;

use super::bson::{document, find_strings, first_name, number_at, with_length};
use super::reader::{Handling, Reader, split_at_nul};
use super::refusal::Refusal;
use crate::policy::net::Gate;

const HEADER_LENGTH: usize = 16;
pub const LONGEST_MESSAGE: usize = 48_000_000;
/// Since MongoDB 3.6, drivers only say hello with this.
const OP_QUERY: usize = 2004;
const OP_MSG: usize = 2013;
const HAS_CHECKSUM: usize = 1;
const WANTS_NO_REPLY: usize = 2;

const GREETINGS: [&str; 3] = ["hello", "isMaster", "ismaster"];

/// These may go to any database, since none touches a collection. A cursor is known only by an id that an admitted
/// command gave.
#[rustfmt::skip]
const WITHOUT_DATA: [&str; 24] = [
    "saslStart", "saslContinue", "authenticate", "getnonce", "logout",
    "startSession", "refreshSessions", "endSessions", "killSessions", "commitTransaction", "abortTransaction",
    "getMore", "killCursors",
    "ping", "buildInfo", "buildinfo", "serverStatus", "hostInfo", "connectionStatus", "replSetGetStatus",
    "getParameter", "listCommands", "listDatabases", "whatsmyuri",
];

/// These are sent to `admin`, and work only on the databases that they name.
const THROUGH_ADMIN: [&str; 2] = ["renameCollection", "bulkWrite"];

/// Where a command names a database, or a collection as `database.collection`.
const NAMES_IN_COMMANDS: [(&str, &[&str]); 7] = [
    ("renameCollection", &["renameCollection"]),
    ("renameCollection", &["to"]),
    ("bulkWrite", &["nsInfo", "*", "ns"]),
    ("aggregate", &["pipeline", "*", "$out", "db"]),
    ("aggregate", &["pipeline", "*", "$merge", "into", "db"]),
    ("mapReduce", &["out", "db"]),
    ("mapreduce", &["out", "db"]),
];

pub struct Mongodb;

#[derive(Default)]
struct Command<'a> {
    message: &'a [u8],
    /// Where its document starts.
    start: usize,
    name: &'a str,
    /// The one that it is sent to, which a message could name twice.
    databases: Vec<Range<usize>>,
    /// The arrays that are sent beside the document: the name of each, and the place of its elements.
    arrays: Vec<(&'a [u8], Range<usize>)>,
}

impl Reader for Mongodb {
    fn read_client(&mut self, input: &[u8], gate: &Gate) -> Option<Handling> {
        let unreadable = Some(Handling::Close(Vec::new(), Refusal::Unreadable));
        let operation = number_at(input, 12)?;
        let length = number_at(input, 0)?;
        if !(HEADER_LENGTH..=LONGEST_MESSAGE).contains(&length) {
            return unreadable;
        }
        let command = match operation {
            OP_MSG => Command::of_message(input.get(..length)?),
            OP_QUERY => Command::of_greeting(input.get(..length)?),
            _ => None,
        };
        command.and_then(|it| it.handling(gate)).or(unreadable)
    }
}

/// Each function returns `None` for a message that is malformed.
impl<'a> Command<'a> {
    /// After its flags, an `OP_MSG` has one section with the command, and any number with an array.
    fn of_message(message: &'a [u8]) -> Option<Self> {
        let has_checksum = number_at(message, HEADER_LENGTH)? & HAS_CHECKSUM != 0;
        let end = message.len() - if has_checksum { 4 } else { 0 };
        let mut start = None;
        let mut arrays = Vec::new();
        let mut at = HEADER_LENGTH + 4;
        while at < end {
            let next = at + 1 + number_at(message, at + 1)?;
            match (message[at], start) {
                (0, None) => start = Some(at + 1),
                (1, _) => {
                    let (name, elements) = split_at_nul(message.get(at + 5..next)?)?;
                    arrays.push((name, next - elements.len()..next));
                }
                _ => return None,
            }
            at = next;
        }
        let mut command = Self::at(message, start.filter(|_| at == end)?)?;
        command.databases = command.strings(&["$db"])?;
        command.arrays = arrays;
        (!command.databases.is_empty()).then_some(command)
    }

    /// An `OP_QUERY` names a collection. Only on the collection `$cmd` is its document a command.
    fn of_greeting(message: &'a [u8]) -> Option<Self> {
        let rest = message
            .get(HEADER_LENGTH + 4..)?
            .strip_prefix(b"admin.$cmd\0")?;
        Self::at(message, message.len() - rest.len() + 8).filter(|it| GREETINGS.contains(&it.name))
    }

    fn at(message: &'a [u8], start: usize) -> Option<Self> {
        Some(Self {
            message,
            start,
            name: str::from_utf8(first_name(message, start)?).ok()?,
            ..Self::default()
        })
    }

    fn handling(&self, gate: &Gate) -> Option<Handling> {
        let length = self.message.len();
        if GREETINGS.contains(&self.name) {
            return Some(Handling::Replace(length, self.without_compressors()?));
        }
        // It runs a list of changes, on any database.
        let mut refusal =
            (self.name == "applyOps").then(|| Refusal::WholeServer("applyOps".into()));
        for place in self.databases_reached()? {
            let name = database_of(self.message.get(place)?);
            refusal = refusal.or_else(|| Refusal::unless_allowed(name, gate));
        }
        Some(match refusal {
            Some(refusal) => Handling::Refuse(length, rejected(self.message, &refusal)?, refusal),
            None => Handling::Pass(length),
        })
    }

    fn databases_reached(&self) -> Option<Vec<Range<usize>>> {
        let mut reached = Vec::new();
        for (_, path) in NAMES_IN_COMMANDS.iter().filter(|it| it.0 == self.name) {
            reached.extend(self.strings(path)?);
        }
        let only_passes_through = THROUGH_ADMIN.contains(&self.name) && !reached.is_empty();
        if !only_passes_through && !WITHOUT_DATA.contains(&self.name) {
            reached.extend_from_slice(&self.databases);
        }
        Some(reached)
    }

    /// The places of the strings that `path` leads to.
    fn strings(&self, path: &[&str]) -> Option<Vec<Range<usize>>> {
        let mut found = Vec::new();
        find_strings(self.message, self.start, path, &mut found)?;
        for (_, elements) in self.arrays.iter().filter(|it| it.0 == path[0].as_bytes()) {
            let mut at = elements.start;
            while at < elements.end {
                find_strings(self.message, at, path.get(2..)?, &mut found)?;
                at += number_at(self.message, at)?;
            }
        }
        Some(found)
    }

    /// The server chooses no compressor whose name it does not know.
    fn without_compressors(&self) -> Option<Vec<u8>> {
        let mut changed = self.message.to_vec();
        for place in self.strings(&["compression", "*"])? {
            changed.get_mut(place)?.fill(b'-');
        }
        Some(changed)
    }
}

/// A message with the same id, and a command whose name is the explanation.
fn rejected(message: &[u8], refusal: &Refusal) -> Option<Vec<u8>> {
    let flags = (number_at(message, HEADER_LENGTH)? & WANTS_NO_REPLY) as u32;
    let command = document(&[(&refusal.message(), ""), ("$db", "admin")]);
    let rest = [
        &message[4..HEADER_LENGTH],
        &flags.to_le_bytes(),
        &[0],
        &command,
    ];
    Some(with_length(&rest.concat()))
}

/// No database has a dot in its name.
fn database_of(name: &[u8]) -> &[u8] {
    name.split(|byte| *byte == b'.').next().unwrap_or_default()
}
