//! RESP, the format of Redis's commands and replies.

use super::reader::LONGEST_HELD;

/// Enough for `COPY source destination DB 1 REPLACE`.
const FIRST_ARGUMENTS: usize = 6;
/// A longer argument, and all after it, is passed on unseen. A script may be as long as `LONGEST_HELD`.
const LONGEST_SEEN_ARGUMENT: usize = 4096;
/// The server's own limit for a command that is written as one line.
const LONGEST_INLINE: usize = 64 * 1024;
const LONGEST_LENGTH_LINE: usize = 16;
const LONGEST_SEEN_REPLY: usize = 256;

/// The start of a command.
pub struct Head<'a> {
    pub arguments: Vec<&'a [u8]>,
    /// In bytes.
    pub length: usize,

    pub arguments_left: usize,
}

pub enum Problem {
    Incomplete,
    Malformed,
}

/// Counts the replies to commands. A reply is a line, which may announce so many bytes or further replies.
#[derive(Default)]
pub struct Replies {
    /// How many commands have not been answered yet.
    pub awaited: usize,
    pub last_was_ok: bool,
    /// How many elements of the current reply are still to come.
    elements_left: usize,
    is_inside_line: bool,
}

impl Replies {
    /// How many bytes belong to the next element. `None` asks for more of them.
    pub fn read(&mut self, input: &[u8]) -> Option<usize> {
        let line = match first_line(input, LONGEST_SEEN_REPLY) {
            Ok(line) => line,
            Err(Problem::Incomplete) => return None,
            Err(Problem::Malformed) => &input[..LONGEST_SEEN_REPLY],
        };
        if std::mem::replace(&mut self.is_inside_line, !line.ends_with(b"\n")) {
            return Some(line.len());
        }
        let kind = line[0];
        if self.elements_left > 0 {
            self.elements_left -= 1;
        } else if kind != b'>' {
            // Only a push, which begins so, comes unasked.
            self.awaited = self.awaited.saturating_sub(1);
            self.last_was_ok = line == b"+OK\r\n";
        }
        match (kind, length_line(line, kind)) {
            (b'$' | b'=' | b'!', Ok((_, length))) => return Some(line.len() + length + 2),
            (b'*' | b'~' | b'>', Ok((_, count))) => self.elements_left += count,
            (b'%', Ok((_, pairs))) => self.elements_left += 2 * pairs,
            _ => {}
        }
        Some(line.len())
    }
}

pub fn read_head(input: &[u8]) -> Result<Head<'_>, Problem> {
    if input[0] != b'*' {
        return read_inline(input);
    }
    let (mut length, count) = length_line(input, b'*')?;
    let mut arguments: Vec<&[u8]> = Vec::new();
    while arguments.len() < count.min(FIRST_ARGUMENTS) {
        let (line, size) = length_line(&input[length..], b'$')?;
        let may_be_script = || arguments.first().is_some_and(|name| takes_script(name));
        if size > LONGEST_HELD || (size > LONGEST_SEEN_ARGUMENT && !may_be_script()) {
            break;
        }
        let start = length + line;
        length = start + size + 2;
        let argument = input.get(start..length).ok_or(Problem::Incomplete)?;
        arguments.push(&argument[..size]);
    }
    Ok(Head {
        arguments_left: count - arguments.len(),
        arguments,
        length,
    })
}

fn takes_script(command: &[u8]) -> bool {
    let names = ["eval", "eval_ro", "script", "function"];
    names
        .iter()
        .any(|it| command.eq_ignore_ascii_case(it.as_bytes()))
}

/// Health checks write `PING` as a line. One with quotes is refused.
fn read_inline(input: &[u8]) -> Result<Head<'_>, Problem> {
    let is_plain =
        |byte: &u8| (byte.is_ascii_graphic() || b" \r".contains(byte)) && !b"\"'".contains(byte);
    // TLS may never send the end of a line, so what has come is checked first.
    let mut line = input
        .iter()
        .take(LONGEST_INLINE)
        .take_while(|byte| **byte != b'\n');
    if !line.all(is_plain) {
        return Err(Problem::Malformed);
    }
    let line = first_line(input, LONGEST_INLINE)?;
    let words = line.split(u8::is_ascii_whitespace);
    Ok(Head {
        arguments: words.filter(|word| !word.is_empty()).collect(),
        length: line.len(),
        arguments_left: 0,
    })
}

/// For a line such as `$5`, its own length and the number in it.
pub fn length_line(input: &[u8], kind: u8) -> Result<(usize, usize), Problem> {
    let line = first_line(input, LONGEST_LENGTH_LINE)?;
    let digits = line
        .strip_prefix(&[kind])
        .and_then(|it| it.strip_suffix(b"\r\n"));
    let number = digits.and_then(|digits| str::from_utf8(digits).ok()?.parse().ok());
    Ok((line.len(), number.ok_or(Problem::Malformed)?))
}

/// With its end.
fn first_line(input: &[u8], longest: usize) -> Result<&[u8], Problem> {
    match input.iter().take(longest).position(|byte| *byte == b'\n') {
        Some(end) => Ok(&input[..=end]),
        None if input.len() < longest => Err(Problem::Incomplete),
        None => Err(Problem::Malformed),
    }
}

pub fn command(arguments: &[&str]) -> Vec<u8> {
    let mut text = format!("*{}\r\n", arguments.len());
    for argument in arguments {
        text += &format!("${}\r\n{argument}\r\n", argument.len());
    }
    text.into_bytes()
}
