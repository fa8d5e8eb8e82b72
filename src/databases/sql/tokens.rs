//! Splits SQL into tokens, as it arrives and in bounded memory. Backslashes are read as each server does by default.

/// Longer than any name that a server takes.
const LONGEST_TOKEN: usize = 256;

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
    /// One letter of punctuation.
    Sign,
    /// A string, an operator, or a token that is too long.
    Other,
    /// From here on we may read the text otherwise than the server does.
    Unreadable,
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

#[derive(Clone, Copy)]
enum State {
    Between,
    Word,
    /// After a `-`, `/` or `*`, which may begin or end a comment.
    Sign(u8),
    /// In MySQL, `--` begins a comment only before a space.
    TwoDashes,
    LineComment,
    /// After MySQL's `/*`, or MariaDB's `/*M`.
    CommentStart,
    /// After `/*!`, whose content is run.
    Version,
    Comment {
        depth: usize,
        last: u8,
    },
    Quoted(Quote),
    Escape(Quote),
    /// After a quote, which ends the text unless it is doubled.
    QuoteEnd(Quote),
    /// In the first `$tag$` of a PostgreSQL string.
    DollarTag,
    DollarQuoted {
        matched: usize,
    },
    /// After the NUL that ends PostgreSQL's text.
    Ended,
}

#[derive(Clone, Copy)]
struct Quote {
    sign: u8,
    has_escapes: bool,
}

pub struct Tokenizer {
    dialect: Dialect,
    state: State,
    text: Vec<u8>,
    /// The last word that had a capital, in lower case.
    word: Vec<u8>,
    is_before_name: bool,
    is_in_run_comment: bool,
    /// The last token was a string with escapes. In PostgreSQL, a string on the next line goes on with it.
    is_after_escapes: bool,
}

impl Token<'_> {
    pub fn is_name(&self) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::QuotedName)
    }
}

impl Tokenizer {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            state: State::Between,
            text: Vec::new(),
            word: Vec::new(),
            is_before_name: false,
            is_in_run_comment: false,
            is_after_escapes: false,
        }
    }

    pub fn read(&mut self, mut bytes: &[u8], emit: &mut impl FnMut(Token)) {
        while let Some((byte, rest)) = bytes.split_first() {
            self.state = self.next(*byte, emit);
            bytes = &rest[self.skip_plain(rest)..];
        }
    }

    /// Most bytes lie inside a word, a name or a string, and change no state. This keeps those, and says how many.
    fn skip_plain(&mut self, bytes: &[u8]) -> usize {
        let end = match self.state {
            State::Word => bytes.iter().position(|byte| !is_in_word(*byte)),
            State::Between => return bytes.iter().take_while(|byte| **byte == b' ').count(),
            State::Quoted(quote) => bytes
                .iter()
                .position(|it| *it == quote.sign || *it == b'\\'),
            _ => return 0,
        };
        let length = end.unwrap_or(bytes.len());
        let room = (LONGEST_TOKEN + 1).saturating_sub(self.text.len());
        self.text.extend_from_slice(&bytes[..length.min(room)]);
        length
    }

    fn next(&mut self, byte: u8, emit: &mut impl FnMut(Token)) -> State {
        let is_mysql = self.dialect == Dialect::Mysql;
        let comment = |depth, last| State::Comment { depth, last };
        match (self.state, byte) {
            (State::Ended, _) => State::Ended,
            (State::Between, _) => self.begin(byte, emit),

            (State::Word, _) if is_in_word(byte) => self.keep(byte),
            (State::Word, b'\'') if self.text.eq_ignore_ascii_case(b"e") => self.open(byte, true),
            (State::Word, _) => self.end(TokenKind::Word, byte, emit),

            (State::Sign(b'-'), b'-') if is_mysql => State::TwoDashes,
            (State::Sign(b'-'), b'-') => State::LineComment,
            (State::Sign(b'/'), b'*') if is_mysql => State::CommentStart,
            (State::Sign(b'/'), b'*') => comment(1, 0),
            (State::Sign(b'*'), b'/') if self.is_in_run_comment => {
                self.is_in_run_comment = false;
                State::Between
            }
            (State::TwoDashes | State::LineComment, b'\n') => State::Between,
            (State::TwoDashes, ..=b' ' | 0x7f) => State::LineComment,
            (State::TwoDashes, b'-') => State::TwoDashes,
            (State::Sign(_) | State::TwoDashes, _) => self.end(TokenKind::Other, byte, emit),
            (State::LineComment, b'\r' | 0) if !is_mysql => self.begin(byte, emit),
            (State::LineComment, _) => State::LineComment,

            (State::CommentStart, b'M') if self.text.is_empty() => self.keep(byte),
            (State::CommentStart, b'!') => {
                self.is_in_run_comment = true;
                State::Version
            }
            (State::CommentStart, _) => comment(1, byte),
            (State::Version, b'0'..=b'9') => State::Version,
            (State::Version, _) => self.begin(byte, emit),
            (State::Comment { depth, last }, _) => match (last, byte) {
                (b'*', b'/') if depth == 1 => State::Between,
                (b'*', b'/') => comment(depth - 1, 0),
                (b'/', b'*') if !is_mysql => comment(depth + 1, 0),
                _ => comment(depth, byte),
            },

            (State::Quoted(quote), _) if byte == quote.sign => State::QuoteEnd(quote),
            (State::Quoted(quote), b'\\') if quote.has_escapes => State::Escape(quote),
            (State::QuoteEnd(quote), _) if byte != quote.sign => match quote.sign {
                b'\'' => self.end(TokenKind::Other, byte, emit),
                _ => self.end(TokenKind::QuotedName, byte, emit),
            },
            (State::Quoted(quote) | State::Escape(quote) | State::QuoteEnd(quote), _) => {
                self.keep(byte);
                State::Quoted(quote)
            }

            (State::DollarTag, b'$') => {
                self.text.push(byte);
                State::DollarQuoted { matched: 0 }
            }
            (State::DollarTag, _) if self.text.len() >= LONGEST_TOKEN => {
                self.end(TokenKind::Unreadable, byte, emit)
            }
            // `$1` is a parameter.
            (State::DollarTag, b'0'..=b'9') if self.text == b"$" => self.begin(byte, emit),
            (State::DollarTag, _) if is_in_word(byte) => self.keep(byte),
            (State::DollarTag, _) => self.end(TokenKind::Other, byte, emit),
            (State::DollarQuoted { matched }, _) if byte != self.text[matched] => {
                let matched = usize::from(byte == b'$');
                State::DollarQuoted { matched }
            }
            (State::DollarQuoted { matched }, _) => match matched + 1 {
                matched if matched < self.text.len() => State::DollarQuoted { matched },
                _ => self.end(TokenKind::Other, b' ', emit),
            },
        }
    }

    /// The first byte of a token.
    fn begin(&mut self, byte: u8, emit: &mut impl FnMut(Token)) -> State {
        let is_mysql = self.dialect == Dialect::Mysql;
        self.text.clear();
        match byte {
            0 if !is_mysql => State::Ended,
            ..=b' ' => State::Between,
            b'-' | b'/' | b'*' => State::Sign(byte),
            b'#' if is_mysql => State::LineComment,
            b'\'' => self.open(byte, is_mysql || self.is_after_escapes),
            b'"' => self.open(byte, is_mysql),
            b'`' if is_mysql => self.open(byte, false),
            b'$' if !is_mysql => {
                self.text.push(byte);
                State::DollarTag
            }
            _ if is_in_word(byte) => {
                self.text.push(byte);
                State::Word
            }
            _ => {
                let (kind, text) = (TokenKind::Sign, &[byte]);
                emit(Token {
                    kind,
                    text,
                    word: text,
                });
                self.is_before_name = matches!(byte, b'.' | b'@');
                self.is_after_escapes = false;
                State::Between
            }
        }
    }

    fn open(&mut self, sign: u8, has_escapes: bool) -> State {
        self.text.clear();
        State::Quoted(Quote { sign, has_escapes })
    }

    fn keep(&mut self, byte: u8) -> State {
        if self.text.len() <= LONGEST_TOKEN {
            self.text.push(byte);
        }
        self.state
    }

    /// Ends the token, and goes on with the byte after it.
    fn end(&mut self, kind: TokenKind, next: u8, emit: &mut impl FnMut(Token)) -> State {
        let is_too_long = self.text.len() > LONGEST_TOKEN;
        let kind = if is_too_long { TokenKind::Other } else { kind };
        let is_keyword = kind == TokenKind::Word && !self.is_before_name;
        let mut word = if is_keyword { &self.text[..] } else { &[] };
        if word.iter().any(u8::is_ascii_uppercase) {
            word.clone_into(&mut self.word);
            self.word.make_ascii_lowercase();
            word = &self.word;
        }
        self.is_before_name = false;
        emit(Token {
            kind,
            text: &self.text,
            word,
        });
        self.is_after_escapes = matches!(self.state, State::QuoteEnd(quote) if quote.has_escapes);

        self.begin(next, emit)
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}
