//! As much of BSON, the format of MongoDB's documents, as it takes to find a string.
//!
//! A place is a range in the whole message, so that a caller can change what is there. `None` means malformed.

use std::ops::Range;

use super::reader::{bytes_at, split_at_nul};

const STRING: u8 = 0x02;
const DOCUMENT: u8 = 0x03;
const ARRAY: u8 = 0x04;
/// In a path, this stands for each element of an array.
const EACH: &str = "*";

/// Adds the place of each string that `path` leads to, from the document at `start`. Of a field that comes twice we
/// could not tell which one counts, so both are added.
pub fn find_strings(
    message: &[u8],
    start: usize,
    path: &[&str],
    found: &mut Vec<Range<usize>>,
) -> Option<()> {
    let (wanted, rest_of_path) = path.split_first()?;
    let bytes = message.get(..start + number_at(message, start)?)?;
    let mut at = start + 4;
    loop {
        let (&kind, rest) = bytes.get(at..)?.split_first()?;
        if kind == 0 {
            return rest.is_empty().then_some(());
        }
        let (name, rest) = split_at_nul(rest)?;
        let value = bytes.len() - rest.len();
        at = value + value_length(kind, rest)?;
        if *wanted != EACH && name != wanted.as_bytes() {
            continue;
        }
        match (kind, rest_of_path) {
            // Without its length and its NUL.
            (STRING, []) => found.push(value + 4..at - 1),
            (DOCUMENT | ARRAY, [_, ..]) => find_strings(bytes, value, rest_of_path, found)?,
            _ => {}
        }
    }
}

/// The name of the first field.
pub fn first_name(message: &[u8], start: usize) -> Option<&[u8]> {
    Some(split_at_nul(message.get(start + 5..)?)?.0)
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
        DOCUMENT | ARRAY | 0x0f => number_at(value, 0)?,
        STRING | 0x0d | 0x0e => number_at(value, 0)? + 4,
        0x05 => number_at(value, 0)? + 5,
        0x0c => number_at(value, 0)? + 16,
        0x0b => value.len() - split_at_nul(split_at_nul(value)?.1)?.1.len(),
        _ => return None,
    })
}

pub fn number_at(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_le_bytes(bytes_at(bytes, offset)?) as usize)
}

/// A document whose values are strings.
pub fn document(fields: &[(&str, &str)]) -> Vec<u8> {
    let mut body = Vec::new();
    for (name, value) in fields {
        body.push(STRING);
        body.extend(name.bytes().chain([0]));
        body.extend((value.len() as u32 + 1).to_le_bytes());
        body.extend(value.bytes().chain([0]));
    }
    body.push(0);
    with_length(&body)
}

/// Messages and documents begin with their length, which counts itself.
pub fn with_length(rest: &[u8]) -> Vec<u8> {
    [&(rest.len() as u32 + 4).to_le_bytes(), rest].concat()
}
