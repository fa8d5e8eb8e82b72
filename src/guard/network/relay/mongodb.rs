//! Reads what a MongoDB client sends. Every command names its database, usually in its last field, so a message is
//! held until it is complete. The server's own limit on its length bounds the memory.

use std::ops::Range;

use super::session::{Reader, Refusal, Step, bytes_at, split_at_nul};
use crate::policy::net::Gate;

const HEADER_LENGTH: usize = 16;
pub const LONGEST_MESSAGE: usize = 48_000_000;
/// Drivers still say hello with this.
const OP_QUERY: u32 = 2004;
const OP_MSG: u32 = 2013;
const HAS_CHECKSUM: u32 = 1;
const WANTS_NO_REPLY: u32 = 2;
const STRING: u8 = 0x02;
const ARRAY: u8 = 0x04;

/// What drivers send to `admin`, or to the database that holds the user. None of it touches a collection.
const DRIVER_COMMANDS: [&str; 17] = [
    "hello",
    "isMaster",
    "ismaster",
    "ping",
    "buildInfo",
    "buildinfo",
    "saslStart",
    "saslContinue",
    "authenticate",
    "getnonce",
    "logout",
    "startSession",
    "refreshSessions",
    "endSessions",
    "killSessions",
    "commitTransaction",
    "abortTransaction",
];

pub struct Mongodb;

/// What matters of a command. It lies in the message, and a range is a place there.
#[derive(Default)]
struct Command<'a> {
    name: &'a [u8],
    database: Option<&'a [u8]>,
    /// The two ends of a `renameCollection`, as `database.collection`.
    renamed: [Option<&'a [u8]>; 2],
    compressors: Option<Range<usize>>,
}

struct Field<'a> {
    kind: u8,
    name: &'a [u8],
    value: Range<usize>,
}

impl Reader for Mongodb {
    fn read_client(&mut self, input: &[u8], gate: &Gate) -> Option<Step> {
        let unreadable = Some(Step::Close(Vec::new(), Refusal::Unreadable));
        let operation = number_at(input, 12)? as u32;
        let length = number_at(input, 0)?;
        if !(HEADER_LENGTH..=LONGEST_MESSAGE).contains(&length)
            || ![OP_QUERY, OP_MSG].contains(&operation)
        {
            return unreadable;
        }
        let message = input.get(..length)?;
        let command = match operation {
            OP_MSG => read_message(message),
            _ => read_query(message),
        };
        let step = command.and_then(
            |command| match (judge(&command, gate), command.compressors) {
                (Some(refusal), _) => {
                    Some(Step::Refuse(length, rejected(message, &refusal)?, refusal))
                }
                (None, Some(list)) => {
                    Some(Step::Replace(length, without_compressors(message, list)?))
                }
                (None, None) => Some(Step::Pass(length)),
            },
        );
        step.or(unreadable)
    }
}

fn judge(command: &Command, gate: &Gate) -> Option<Refusal> {
    if DRIVER_COMMANDS
        .iter()
        .any(|name| name.as_bytes() == command.name)
    {
        return None;
    }
    // This one is sent to `admin`, whichever database the collection is in.
    if let (b"renameCollection", [Some(from), Some(to)]) = (command.name, command.renamed) {
        let check = |collection| Refusal::unless_allowed(split_namespace(collection).0, gate);
        return check(from).or_else(|| check(to));
    }
    match command.database {
        Some(name) => Refusal::unless_allowed(name, gate),
        None => Some(Refusal::Unreadable),
    }
}

/// After its flags, an `OP_MSG` has one section with the command, and any number with documents.
fn read_message(message: &[u8]) -> Option<Command<'_>> {
    let has_checksum = number_at(message, HEADER_LENGTH)? as u32 & HAS_CHECKSUM != 0;
    let end = message.len() - if has_checksum { 4 } else { 0 };
    let mut command = None;
    let mut at = HEADER_LENGTH + 4;
    while at < end {
        match (message[at], &command) {
            (0, None) => command = Some(read_command(message, at + 1)?),
            (1, _) => {}
            _ => return None,
        }
        at += 1 + number_at(message, at + 1)?;
    }
    command.filter(|_| at == end)
}

/// An `OP_QUERY` names a collection. Only on the collection `$cmd` is its document a command.
fn read_query(message: &[u8]) -> Option<Command<'_>> {
    let (namespace, rest) = split_at_nul(message.get(HEADER_LENGTH + 4..)?)?;
    let (database, collection) = split_namespace(namespace);
    let mut command = match collection {
        b".$cmd" => read_command(message, message.len() - rest.len() + 8)?,
        _ => Command::default(),
    };
    command.database = Some(database);
    Some(command)
}

fn read_command(message: &[u8], start: usize) -> Option<Command<'_>> {
    let mut command = Command::default();
    let mut is_first = true;
    each_field(message, start, |field| {
        if std::mem::take(&mut is_first) {
            command.name = field.name;
        }
        let place = match (field.name, field.kind) {
            (b"$db", _) => &mut command.database,
            (b"renameCollection", STRING) => &mut command.renamed[0],
            (b"to", STRING) => &mut command.renamed[1],
            (b"compression", ARRAY) => {
                command.compressors = Some(field.value);
                return Some(());
            }
            _ => return Some(()),
        };
        // Of a field that comes twice, we could not tell which one counts.
        let text = message.get(text_of(&field)?)?;
        place.replace(text).is_none().then_some(())
    })?;
    Some(command)
}

/// The server chooses no compressor whose name it does not know.
fn without_compressors(message: &[u8], list: Range<usize>) -> Option<Vec<u8>> {
    let mut changed = message.to_vec();
    each_field(message, list.start, |field| {
        changed.get_mut(text_of(&field)?)?.fill(b'-');
        Some(())
    })?;
    Some(changed)
}

/// A message of the same kind and id, with a command whose name is the explanation.
fn rejected(message: &[u8], refusal: &Refusal) -> Option<Vec<u8>> {
    let name = refusal.message();
    let body = if number_at(message, 12)? as u32 == OP_MSG {
        let flags = number_at(message, HEADER_LENGTH)? as u32 & WANTS_NO_REPLY;
        let command = document(&[(&name, ""), ("$db", "admin")]);
        [&flags.to_le_bytes()[..], &[0], &command].concat()
    } else {
        let skip_and_limit = [0, 0, 0, 0, 1, 0, 0, 0];
        let command = document(&[(&name, "")]);
        [&[0; 4][..], b"admin.$cmd\0", &skip_and_limit, &command].concat()
    };
    Some(with_length(&[&message[4..HEADER_LENGTH], &body].concat()))
}

/// Visits the fields of the BSON document at `start`. `None` if it is malformed, or if `visit` says so.
fn each_field<'a>(
    message: &'a [u8],
    start: usize,
    mut visit: impl FnMut(Field<'a>) -> Option<()>,
) -> Option<()> {
    let bytes = message.get(..start + number_at(message, start)?)?;
    let mut at = start + 4;
    loop {
        let (&kind, rest) = bytes.get(at..)?.split_first()?;
        if kind == 0 {
            return rest.is_empty().then_some(());
        }
        let (name, rest) = split_at_nul(rest)?;
        let value_start = bytes.len() - rest.len();
        at = value_start + value_length(kind, rest)?;
        let value = value_start..at;
        visit(Field { kind, name, value })?;
    }
}

/// By the table of types in the BSON specification.
fn value_length(kind: u8, value: &[u8]) -> Option<usize> {
    Some(match kind {
        0x06 | 0x0a | 0x7f | 0xff => 0,
        0x08 => 1,
        0x10 => 4,
        0x01 | 0x09 | 0x11 | 0x12 => 8,
        0x07 => 12,
        0x13 => 16,
        0x03 | ARRAY | 0x0f => number_at(value, 0)?,
        STRING | 0x0d | 0x0e => number_at(value, 0)? + 4,
        0x05 => number_at(value, 0)? + 5,
        0x0c => number_at(value, 0)? + 16,
        0x0b => value.len() - split_at_nul(split_at_nul(value)?.1)?.1.len(),
        _ => return None,
    })
}

/// The place of a string, without its length and its NUL.
fn text_of(field: &Field) -> Option<Range<usize>> {
    (field.kind == STRING).then(|| field.value.start + 4..field.value.end - 1)
}

/// The database, and the rest with its dot.
fn split_namespace(namespace: &[u8]) -> (&[u8], &[u8]) {
    let dot = namespace.iter().position(|byte| *byte == b'.');
    namespace.split_at(dot.unwrap_or(namespace.len()))
}

fn number_at(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_le_bytes(bytes_at(bytes, offset)?) as usize)
}

/// A BSON document whose values are strings.
pub fn document(fields: &[(&str, &str)]) -> Vec<u8> {
    let mut body = Vec::new();
    for (name, value) in fields {
        let length = (value.len() as u32 + 1).to_le_bytes();
        body.extend(
            [
                &[STRING],
                name.as_bytes(),
                b"\0",
                &length,
                value.as_bytes(),
                b"\0",
            ]
            .concat(),
        );
    }
    body.push(0);
    with_length(&body)
}

/// Messages and documents begin with their length, which counts itself.
pub fn with_length(rest: &[u8]) -> Vec<u8> {
    [&(rest.len() as u32 + 4).to_le_bytes(), rest].concat()
}
