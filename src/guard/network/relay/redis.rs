//! Reads what a Redis client sends, and enough of the replies to know which database the connection is on.
//!
//! A `SELECT` can fail, and clients carry on after that. Replies cannot be counted to find its own, since
//! subscriptions send some unasked. So we follow it with a command whose error quotes a word of ours, the marker,
//! and hold the client until that error comes. The last status before it is the answer to `SELECT`.

use super::session::{Reader, Refusal, Step};
use crate::policy::net::Gate;

pub const MARKER: &str = "stricttest-after-select";
/// Enough for `COPY source destination DB 1 REPLACE`.
const FIRST_ARGUMENTS: usize = 6;
/// A longer argument, and all after it, is passed on unseen.
const LONGEST_SEEN_ARGUMENT: usize = 4096;
/// The server's own limit for a command that is written as one line.
const LONGEST_INLINE: usize = 64 * 1024;
const LONGEST_LENGTH_LINE: usize = 16;
const LONGEST_SEEN_REPLY: usize = 256;

#[derive(Default)]
pub struct Redis {
    database: u32,
    /// The database of a `SELECT` that has not been answered.
    selecting: Option<u32>,
    is_in_multi: bool,
    has_subscribed: bool,
    /// What is still to come of the current command.
    arguments_left: usize,
    is_dropping: bool,
    last_status_was_ok: bool,
    is_inside_reply_line: bool,
}

/// The start of a command.
struct Head<'a> {
    arguments: Vec<&'a [u8]>,
    /// In bytes.
    length: usize,
    is_whole: bool,
    arguments_left: usize,
}

enum Problem {
    Incomplete,
    Malformed,
}

impl Reader for Redis {
    fn read_client(&mut self, input: &[u8], gate: &Gate) -> Option<Step> {
        let step = match self.arguments_left {
            0 => read_head(input).map(|head| self.read_command(&head, input, gate)),
            _ => self.read_argument(input),
        };
        match step {
            Ok(step) => Some(step),
            Err(Problem::Incomplete) => None,
            Err(Problem::Malformed) => {
                let error = format!("-ERR {}\r\n", Refusal::Unreadable.message());
                Some(Step::Close(error.into_bytes(), Refusal::Unreadable))
            }
        }
    }

    /// Nesting does not matter here: a reply is a sequence of lines, some of which announce so many bytes.
    fn read_server(&mut self, input: &[u8]) -> Option<Step> {
        let line = match first_line(input, LONGEST_SEEN_REPLY) {
            Ok(line) => line,
            Err(Problem::Incomplete) => return None,
            Err(Problem::Malformed) => &input[..LONGEST_SEEN_REPLY],
        };
        if std::mem::replace(&mut self.is_inside_reply_line, !line.ends_with(b"\n")) {
            return Some(Step::Pass(line.len()));
        }
        let is_marker = || {
            String::from_utf8_lossy(line)
                .to_ascii_lowercase()
                .contains(MARKER)
        };
        match (line[0], self.selecting) {
            (b'-', Some(database)) if is_marker() => {
                self.selecting = None;
                if self.last_status_was_ok {
                    self.database = database;
                }
                return Some(Step::Replace(line.len(), Vec::new()));
            }
            (b'+' | b'-', _) => self.last_status_was_ok = line == b"+OK\r\n",
            (kind @ (b'$' | b'=' | b'!'), _) => {
                if let Ok((line, length)) = length_line(line, kind) {
                    return Some(Step::Pass(line + length + 2));
                }
            }
            _ => {}
        }
        Some(Step::Pass(line.len()))
    }

    fn waits_for_server(&self) -> bool {
        self.selecting.is_some()
    }
}

impl Redis {
    fn read_command(&mut self, head: &Head, input: &[u8], gate: &Gate) -> Step {
        let lower = |argument: &&[u8]| String::from_utf8_lossy(argument).to_ascii_lowercase();
        let words: Vec<_> = head.arguments.iter().map(lower).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let refusal = self.judge(&words, head.is_whole, gate);
        self.arguments_left = head.arguments_left;
        self.is_dropping = refusal.is_some();
        if let Some(refusal) = refusal {
            return Step::Refuse(head.length, command(&[&refusal.message()]), refusal);
        }
        match words[..] {
            ["select", database] => {
                self.selecting = database.parse().ok();
                // Before a login, Valkey quotes only `HELLO`. During a subscription, `HELLO` is not admitted.
                let marker = match self.has_subscribed {
                    true => command(&[MARKER]),
                    false => command(&["HELLO", "2", MARKER]),
                };
                return Step::Replace(head.length, [&input[..head.length], &marker].concat());
            }
            ["multi", ..] => self.is_in_multi = true,
            ["exec" | "discard"] if head.is_whole => self.is_in_multi = false,
            ["subscribe" | "psubscribe" | "ssubscribe", ..] => self.has_subscribed = true,
            ["reset"] if head.is_whole => {
                self.has_subscribed = false;
                self.is_in_multi = false;
                self.database = 0;
            }
            _ => {}
        }
        Step::Pass(head.length)
    }

    fn judge(&self, words: &[&str], is_whole: bool, gate: &Gate) -> Option<Refusal> {
        let on = |database: &str| Refusal::unless_allowed(database.as_bytes(), gate);
        let on_current = || on(&self.database.to_string());
        let beyond = |name: &str| Some(Refusal::WholeServer(name.to_ascii_uppercase()));
        match *words {
            [] if is_whole => None,
            [] => Some(Refusal::Unreadable),
            [name @ ("select" | "move" | "copy" | "config"), ..] if !is_whole => beyond(name),
            // It would take effect later, or never.
            ["select", ..] if self.is_in_multi => beyond("select inside multi"),
            ["select", database] => on(database),
            ["move", _, database] => on_current().or_else(|| on(database)),
            ["copy", _, _, ref options @ ..] => {
                let mut others = options.windows(2).filter(|pair| pair[0] == "db");
                on_current().or_else(|| others.find_map(|pair| on(pair[1])))
            }
            // Without replies the marker's would never come.
            ["client", "reply", "on"] => None,
            ["client", "reply", ..] => beyond("client reply"),

            ["config", "get" | "help" | "resetstat", ..]
            | ["config", "set", "notify-keyspace-events", _]
            | ["acl", "whoami" | "cat" | "genpass", ..]
            | ["module", "list", ..]
            | ["function", "load" | "list" | "stats" | "kill", ..]
            | [
                "cluster",
                "info" | "nodes" | "slots" | "shards" | "keyslot",
                ..,
            ] => None,
            [name, ..] if WHOLE_SERVER.split(' ').any(|it| it == name) => beyond(name),
            [name, ..] if WITHOUT_KEYS.split(' ').any(|it| it == name) => None,
            _ => on_current(),
        }
    }

    fn read_argument(&mut self, input: &[u8]) -> Result<Step, Problem> {
        let (line, length) = length_line(input, b'$')?;
        self.arguments_left -= 1;
        Ok(match self.is_dropping {
            true => Step::Replace(line + length + 2, Vec::new()),
            false => Step::Pass(line + length + 2),
        })
    }
}

/// These read or change every database, or the server itself.
const WHOLE_SERVER: &str = "flushall swapdb migrate monitor sync psync replicaof slaveof failover shutdown debug \
    config acl module function cluster";

/// These work on any database. Every other command is taken to touch the keys of the current one.
const WITHOUT_KEYS: &str = "hello auth client ping echo quit reset info command time role lastsave readonly \
    readwrite wait script multi exec discard unwatch publish spublish pubsub subscribe psubscribe ssubscribe \
    unsubscribe punsubscribe sunsubscribe";

fn read_head(input: &[u8]) -> Result<Head<'_>, Problem> {
    if input[0] != b'*' {
        return read_inline(input);
    }
    let (mut length, count) = length_line(input, b'*')?;
    let mut arguments = Vec::new();
    while arguments.len() < count.min(FIRST_ARGUMENTS) {
        let (line, size) = length_line(&input[length..], b'$')?;
        if size > LONGEST_SEEN_ARGUMENT {
            break;
        }
        let start = length + line;
        length = start + size + 2;
        let argument = input.get(start..length).ok_or(Problem::Incomplete)?;
        arguments.push(&argument[..size]);
    }
    let arguments_left = count - arguments.len();
    Ok(Head {
        arguments,
        length,
        is_whole: arguments_left == 0,
        arguments_left,
    })
}

/// Health checks write `PING` as a line. Words are seen up to the first that has a quote or an odd byte.
fn read_inline(input: &[u8]) -> Result<Head<'_>, Problem> {
    // TLS begins so, and may never send the end of a line.
    if !input[0].is_ascii_graphic() && !input[0].is_ascii_whitespace() {
        return Err(Problem::Malformed);
    }
    let line = first_line(input, LONGEST_INLINE)?;
    let words = line.split(|byte| b" \t\r\n".contains(byte));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && !b"\"'".contains(byte);
    let seen = words.iter().take_while(|word| word.iter().all(is_plain));
    let arguments: Vec<_> = seen.copied().collect();
    Ok(Head {
        is_whole: arguments.len() == words.len(),
        arguments,
        length: line.len(),
        arguments_left: 0,
    })
}

/// For a line such as `$5`, its own length and the number in it.
fn length_line(input: &[u8], kind: u8) -> Result<(usize, usize), Problem> {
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
