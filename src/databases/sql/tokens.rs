//! Splits SQL into statements and tokens. Backslashes are read as each server does by default.

use crate::databases::refusal::Refusal;
use crate::policy::net::Gate;

/// Longer than any name that a server takes.
const LONGEST_NAME: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Postgres,
    Mysql,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TokenKind {
    /// A keyword, a number, or a name without quotes.
    Word,
    QuotedName,
    /// A string, or one letter of punctuation.
    Other,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: TokenKind,
    /// Without its quotes.
    pub text: &'a [u8],
    /// What the rules match: a sign, or a word in lower case. It is empty for any other token, and for a word after `.`
    /// or `@`, which is never a keyword.
    pub word: &'a [u8],
}

pub struct Tokenizer<'a> {
    is_mysql: bool,
    rest: &'a [u8],
    /// The last word in lower case, or the last text without its quotes.
    buffer: Vec<u8>,
    is_before_name: bool,
    /// Inside MySQL's `/*!` or MariaDB's `/*M!`, whose content is run.
    is_in_run_comment: bool,
    /// The last token was a string with escapes. In PostgreSQL, a string on the next line goes on with it.
    is_after_escapes: bool,
}

impl Token<'_> {
    pub fn is_name(&self) -> bool {
        self.kind != TokenKind::Other && self.text.len() <= LONGEST_NAME
    }

    /// `name` is that of a database, if the token is a name at all.
    pub fn check_database(&self, name: &[u8], gate: &Gate) -> Result<(), Refusal> {
        if !self.is_name() {
            return Err(Refusal::Database("?".into()));
        }
        Refusal::unless_allowed(name, gate).map_or(Ok(()), Err)
    }
}

impl<'a> Tokenizer<'a> {
    pub fn new(text: &'a [u8], dialect: Dialect) -> Self {
        Self {
            is_mysql: dialect == Dialect::Mysql,
            rest: text,
            buffer: Vec::new(),
            is_before_name: false,
            is_in_run_comment: false,
            is_after_escapes: false,
        }
    }

    pub fn has_more(&self) -> bool {
        !self.rest.is_empty()
    }

    /// `None` at a semicolon, and at the end of the text.
    pub fn next_in_statement(&mut self) -> Option<Token<'_>> {
        self.skip_space_and_comments();
        let is_before_name = std::mem::take(&mut self.is_before_name);
        let is_after_escapes = std::mem::take(&mut self.is_after_escapes);
        let (kind, text, word): (_, &[u8], &[u8]) = match *self.rest.first()? {
            b'e' | b'E' if self.rest.get(1) == Some(&b'\'') => {
                self.take(1);
                (TokenKind::Other, self.take_quoted(true), b"")
            }
            b'\'' => {
                let has_escapes = self.is_mysql || is_after_escapes;
                (TokenKind::Other, self.take_quoted(has_escapes), b"")
            }
            b'"' => (TokenKind::QuotedName, self.take_quoted(self.is_mysql), b""),
            b'`' if self.is_mysql => (TokenKind::QuotedName, self.take_quoted(false), b""),
            b'$' if !self.is_mysql => (TokenKind::Other, self.take_dollar_quoted(), b""),
            first if is_in_word(first) => {
                let text = self.take_while(is_in_word);
                self.buffer.clear();
                if !is_before_name {
                    self.buffer.extend(text.iter().map(u8::to_ascii_lowercase));
                }
                (TokenKind::Word, text, &self.buffer)
            }
            first => {
                self.is_before_name = matches!(first, b'.' | b'@');
                let sign = self.take(1);
                (TokenKind::Other, sign, sign)
            }
        };
        (word != b";").then_some(Token { kind, text, word })
    }

    fn skip_space_and_comments(&mut self) {
        let is_mysql = self.is_mysql;
        let is_in_line = |byte| byte != b'\n' && (is_mysql || byte != b'\r');
        loop {
            match self.rest {
                [..=b' ', ..] => self.take(1),
                [b'-', b'-', ..] if !is_mysql => self.take_while(is_in_line),
                // In MySQL, `--` begins a comment only before a space.
                [b'-', b'-', ..=b' ' | 0x7f, ..] | [b'-', b'-'] | [b'#', ..] if is_mysql => {
                    self.take_while(is_in_line)
                }
                [b'/', b'*', b'!', rest @ ..] | [b'/', b'*', b'M', b'!', rest @ ..] if is_mysql => {
                    self.rest = rest;
                    self.is_in_run_comment = true;
                    // The version from which it is run.
                    self.take_while(|byte| byte.is_ascii_digit())
                }
                [b'*', b'/', ..] if self.is_in_run_comment => {
                    self.is_in_run_comment = false;
                    self.take(2)
                }
                [b'/', b'*', ..] => self.take_comment(),
                _ => return,
            };
        }
    }

    /// Only PostgreSQL's comments nest.
    fn take_comment(&mut self) -> &'a [u8] {
        let (mut length, mut depth) = (2, 1);
        while depth > 0 && length < self.rest.len() {
            (length, depth) = match self.rest[length..] {
                [b'*', b'/', ..] => (length + 2, depth - 1),
                [b'/', b'*', ..] if !self.is_mysql => (length + 2, depth + 1),
                _ => (length + 1, depth),
            };
        }
        self.take(length)
    }

    /// A quote ends the text unless it is doubled.
    fn take_quoted(&mut self, has_escapes: bool) -> &[u8] {
        let quote = self.take(1)[0];
        self.is_after_escapes = has_escapes;
        self.buffer.clear();
        loop {
            let plain = self.take_while(|byte| byte != quote && (byte != b'\\' || !has_escapes));
            self.buffer.extend_from_slice(plain);
            let is_escape = self.take(1) == b"\\";
            if !is_escape && self.rest.first() != Some(&quote) {
                return &self.buffer;
            }
            let escaped = self.take(1);
            self.buffer.extend_from_slice(escaped);
        }
    }

    /// PostgreSQL's `$tag$ … $tag$`, or else the `$` alone, as of the parameter `$1`.
    fn take_dollar_quoted(&mut self) -> &'a [u8] {
        let is_in_tag = |byte: &&u8| is_in_word(**byte) && **byte != b'$';
        let length = self.rest[1..].iter().take_while(is_in_tag).count() + 2;
        if self.rest.get(length - 1) != Some(&b'$') || self.rest[1].is_ascii_digit() {
            return self.take(1);
        }
        let tag = self.take(length);
        let end = self
            .rest
            .windows(length)
            .position(|it| it[0] == b'$' && it == tag);
        self.take(end.map_or(usize::MAX, |end| end + length))
    }

    fn take_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let end = self.rest.iter().position(|byte| !is_wanted(*byte));
        self.take(end.unwrap_or(usize::MAX))
    }

    /// Fewer, where the text ends before.
    fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(length.min(self.rest.len()));
        self.rest = rest;
        taken
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}
