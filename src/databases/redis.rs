//! Reads what a Redis client sends, and enough of the replies to know that it has left database 0.
//!
//! A `SELECT` can fail, and clients carry on after that. So the one that leads away from 0 counts only once the server
//! has said OK, and the client is held until then. A later one goes from one allowed database to another, so its
//! outcome does not matter.

use super::reader::{Handling, Reader};
use super::refusal::Refusal;
use super::resp::{Head, Problem, Replies, command, length_line, read_head};
use crate::policy::net::Gate;

/// These read or change every database, or the server itself.
#[rustfmt::skip]
const WHOLE_SERVER: [&str; 16] = [
    "flushall", "swapdb", "migrate", "monitor", "sync", "psync", "replicaof", "slaveof", "failover", "shutdown", "debug",
    "config", "acl", "module", "function", "cluster",
];

/// These work on any database. Every other command is taken to touch the keys of the current one.
#[rustfmt::skip]
const WITHOUT_KEYS: [&str; 29] = [
    "hello", "auth", "client", "ping", "echo", "quit", "reset", "info", "command", "time", "role", "lastsave",
    "readonly", "readwrite", "wait", "script", "multi", "exec", "discard", "unwatch", "publish", "spublish", "pubsub",
    "subscribe", "psubscribe", "ssubscribe", "unsubscribe", "punsubscribe", "sunsubscribe",
];

/// With these a script would leave its database.
const LEAVING_IN_SCRIPTS: [&str; 3] = ["select", "flushall", "swapdb"];

pub struct Redis {
    is_on_allowed: bool,
    is_selecting: bool,
    /// `None` once a command may get no reply, or several, as after `SUBSCRIBE`.
    replies: Option<Replies>,
    /// What is still to come of the current command.
    arguments_left: usize,
    is_dropping: bool,
}

impl Reader for Redis {
    fn read_client(&mut self, input: &[u8], gate: &Gate) -> Option<Handling> {
        let handling = match self.arguments_left {
            0 => read_head(input).map(|head| self.read_command(&head, gate)),
            _ => self.read_argument(input),
        };
        match handling {
            Ok(handling) => Some(handling),
            Err(Problem::Incomplete) => None,
            Err(Problem::Malformed) => {
                let error = format!("-ERR {}\r\n", Refusal::Unreadable.message());
                Some(Handling::Close(error.into_bytes(), Refusal::Unreadable))
            }
        }
    }

    fn read_server(&mut self, input: &[u8]) -> Option<Handling> {
        let Some(replies) = &mut self.replies else {
            return Some(Handling::Pass(input.len()));
        };
        let length = replies.read(input)?;
        if self.is_selecting && replies.awaited == 0 {
            self.is_selecting = false;
            self.is_on_allowed = replies.last_was_ok;
        }
        Some(Handling::Pass(length))
    }

    fn waits_for_server(&self) -> bool {
        self.is_selecting
    }
}

impl Redis {
    pub fn new(gate: &Gate) -> Self {
        Self {
            is_on_allowed: gate.allows("0"),
            is_selecting: false,
            replies: Some(Replies::default()),
            arguments_left: 0,
            is_dropping: false,
        }
    }

    fn read_command(&mut self, head: &Head, gate: &Gate) -> Handling {
        let lower = |argument: &&[u8]| String::from_utf8_lossy(argument).to_ascii_lowercase();
        let words: Vec<_> = head.arguments.iter().map(lower).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        // The server does not answer an empty line.
        let is_whole = head.arguments_left == 0;
        if words.is_empty() && is_whole {
            return Handling::Pass(head.length);
        }
        let refusal = self.judge(&words, is_whole, gate);
        self.arguments_left = head.arguments_left;
        self.is_dropping = refusal.is_some();
        if let Some(replies) = &mut self.replies {
            replies.awaited += 1;
        }
        if let Some(refusal) = refusal {
            return Handling::Refuse(head.length, command(&[&refusal.message()]), refusal);
        }
        match words[..] {
            ["select", _] => self.is_selecting = !self.is_on_allowed,
            ["reset"] => self.is_on_allowed = gate.allows("0"),
            ["client", "reply", ..] => self.replies = None,
            [name, ..] if name.ends_with("subscribe") => self.replies = None,
            _ => {}
        }
        Handling::Pass(head.length)
    }

    fn judge(&self, words: &[&str], is_whole: bool, gate: &Gate) -> Option<Refusal> {
        let on = |database: &str| Refusal::unless_allowed(database.as_bytes(), gate);
        let on_current = || (!self.is_on_allowed).then(|| Refusal::Database("0".into()));
        let beyond = |name: &str| Some(Refusal::WholeServer(name.to_ascii_uppercase()));
        let in_script = |script| leaving_call(script).and_then(beyond);
        match *words {
            // What we would have to judge is too long.
            []
            | ["eval" | "eval_ro" | "client" | "script"]
            | ["script" | "function", "load", ..]
            | ["select" | "move" | "copy" | "config", ..]
                if !is_whole =>
            {
                Some(Refusal::Unreadable)
            }
            // We could not tell which reply is its own.
            ["select", _] if !self.is_on_allowed && self.replies.is_none() => on_current(),
            ["select", database] => on(database),
            ["move", _, database] => on_current().or_else(|| on(database)),
            ["copy", _, _, ref options @ ..] => {
                let mut others = options.windows(2).filter(|pair| pair[0] == "db");
                on_current().or_else(|| others.find_map(|pair| on(pair[1])))
            }
            ["eval" | "eval_ro", script, ..] => on_current().or_else(|| in_script(script)),
            ["script" | "function", "load", .., script] => in_script(script),
            ["client", "kill", ..] => beyond("client kill"),
            ["script", "flush", ..] => beyond("script flush"),

            ["config", "get" | "help" | "resetstat", ..]
            | ["config", "set", "notify-keyspace-events", _]
            | ["acl", "whoami" | "cat" | "genpass", ..]
            | ["module", "list", ..]
            | ["function", "list" | "stats" | "kill", ..]
            | [
                "cluster",
                "info" | "nodes" | "slots" | "shards" | "keyslot",
                ..,
            ] => None,
            [name, ..] if WHOLE_SERVER.contains(&name) => beyond(name),
            [name, ..] if WITHOUT_KEYS.contains(&name) => None,
            _ => on_current(),
        }
    }

    fn read_argument(&mut self, input: &[u8]) -> Result<Handling, Problem> {
        let (line, length) = length_line(input, b'$')?;
        self.arguments_left -= 1;
        Ok(match self.is_dropping {
            true => Handling::Replace(line + length + 2, Vec::new()),
            false => Handling::Pass(line + length + 2),
        })
    }
}

/// The first such command that a script in lower case calls by name. Any function whose name ends in `call` counts,
/// since scripts keep `redis.call` in a variable such as `rcall`.
fn leaving_call(script: &str) -> Option<&'static str> {
    script.split("call").skip(1).find_map(|after| {
        let after = after.trim_start_matches(|it: char| it.is_whitespace() || "(,".contains(it));
        let quoted = after
            .strip_prefix(['\'', '"'])
            .or(after.strip_prefix("[["))?;
        let name = quoted.split(['\'', '"', ']']).next()?;
        LEAVING_IN_SCRIPTS.into_iter().find(|it| *it == name)
    })
}
