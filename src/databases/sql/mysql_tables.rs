//! Finds the tables that a MySQL statement names with their database, and whether the statement changes anything.
//!
//! `a.b` is a table only by its position: after a keyword such as `FROM`, or after a comma in a list of tables.
//! Anywhere else it is a column, and `a` may be an alias that looks like a database.

use super::tokens::Token;
use crate::databases::refusal::Refusal;

/// Far more than a server's own parser takes.
const DEEPEST_NESTING: usize = 100_000;

pub struct Table<'a> {
    pub database: &'a [u8],
    /// It is one that a `SELECT` reads.
    pub is_only_read: bool,
}

#[derive(Default)]
pub struct Tables {
    position: Position,
    clause: Clause,
    /// The clauses around each open parenthesis.
    outer: Vec<Clause>,
    /// The last name in a table's place. It is a database's if a dot and another name follow.
    name: Vec<u8>,
    is_after_for: bool,
    is_after_key: bool,
    has_select: bool,
    /// Between `CREATE`, `ALTER` or `DROP` and the kind of object. Only there is `view` or `event` no column.
    awaits_kind: bool,
    /// An index and a trigger name their table after `ON`.
    awaits_on: bool,
    changes: bool,
}

/// What the next token may be.
#[derive(Clone, Copy, Default, PartialEq)]
enum Position {
    #[default]
    Elsewhere,
    /// After `INSERT`, `REPLACE` or `TRUNCATE`, each of which is also a function.
    AfterVerb,
    Table,
    /// A table, or a parenthesis around some.
    Tables,
    AfterName,
    AfterDot,
}

/// What a comma separates.
#[derive(Clone, Copy, Default, PartialEq)]
enum Clause {
    #[default]
    Other,
    /// Of a `SELECT`. Without one, `FROM` belongs to a function such as `EXTRACT`.
    Columns,
    /// The tables that a `SELECT` reads.
    Sources,
    /// The tables of any other statement.
    Targets,
}

impl Tables {
    pub fn changes(&self) -> bool {
        self.changes
    }

    /// Whether this is a number, a string, a quoted name or a comma, where no table can stand.
    pub fn skips(&self, token: Token) -> bool {
        let is_elsewhere = self.position == Position::Elsewhere && self.clause == Clause::Other;
        is_elsewhere
            && !self.is_after_for
            && !self.is_after_key
            && matches!(token.word, [] | [b',' | b'0'..=b'9', ..])
    }

    /// Returns the table that this token completes.
    pub fn read(&mut self, token: Token) -> Result<Option<Table<'_>>, Refusal> {
        if self.outer.len() > DEEPEST_NESTING {
            return Err(Refusal::Unreadable);
        }
        if self.position == Position::AfterVerb && token.word != b"(" {
            self.changes = true;
            self.position = Position::Table;
        }
        let is_complete = self.position == Position::AfterDot && token.is_name();
        let expects_table = matches!(self.position, Position::Table | Position::Tables);
        self.position = match (self.position, token.word) {
            (Position::AfterName, b".") => Position::AfterDot,
            (Position::AfterName, b"like") => Position::Table,
            (position, word) if expects_table && is_modifier(word) => position,
            (_, word) => match self.position_after(word) {
                Some(position) => position,
                None if (expects_table || is_complete) && token.is_name() => Position::AfterName,
                None => Position::Elsewhere,
            },
        };
        if self.position == Position::AfterName && !is_complete {
            token.text.clone_into(&mut self.name);
        }
        self.is_after_for = token.word == b"for";
        self.is_after_key = token.word == b"key";
        Ok(is_complete.then(|| Table {
            database: &self.name,
            is_only_read: self.clause == Clause::Sources,
        }))
    }

    /// `None` unless the word or sign says something about the position of tables.
    fn position_after(&mut self, word: &[u8]) -> Option<Position> {
        let is_in_list = matches!(self.clause, Clause::Sources | Clause::Targets);
        Some(match word {
            b"(" => {
                self.outer.push(self.clause);
                match self.position {
                    Position::Tables => Position::Tables,
                    _ => self.begin(Clause::Other),
                }
            }
            b")" => {
                self.clause = self.outer.pop().unwrap_or_default();
                Position::Elsewhere
            }
            b"select" => {
                self.has_select = true;
                self.begin(Clause::Columns)
            }
            b"from" if self.clause == Clause::Columns => self.begin(Clause::Sources),
            b"," | b"from" | b"join" | b"straight_join" | b"using" | b"to" if is_in_list => {
                Position::Tables
            }
            // As in `USE INDEX FOR ORDER BY`.
            b"order" | b"group" if self.is_after_for => Position::Elsewhere,
            // As in `ON DUPLICATE KEY UPDATE` and `SELECT … FOR UPDATE`.
            b"update" if self.is_after_key || (self.is_after_for && self.has_select) => {
                self.begin(Clause::Other)
            }
            b"where" | b"set" | b"group" | b"order" | b"values" | b"returning" => {
                self.begin(Clause::Other)
            }

            b"insert" | b"replace" | b"truncate" => Position::AfterVerb,
            b"update" | b"delete" => {
                self.changes = true;
                self.begin(Clause::Targets)
            }
            b"load" | b"optimize" | b"repair" | b"call" | b"references" => {
                self.changes = true;
                Position::Table
            }
            b"create" | b"alter" | b"drop" | b"rename" => {
                self.changes = true;
                self.awaits_kind = true;
                // `ALTER TABLE a RENAME b` has no `TO`.
                if word == b"rename" {
                    Position::Table
                } else {
                    Position::Elsewhere
                }
            }
            b"table" => {
                self.awaits_kind = false;
                self.begin(Clause::Targets)
            }
            b"on" if self.awaits_on => {
                self.awaits_on = false;
                self.clause = Clause::Other;
                Position::Table
            }
            _ if self.awaits_kind => return self.position_after_kind(word),
            _ => return None,
        })
    }

    fn position_after_kind(&mut self, word: &[u8]) -> Option<Position> {
        let position = match word {
            b"tables" | b"view" | b"sequence" => self.begin(Clause::Targets),
            b"procedure" | b"function" | b"event" | b"index" | b"trigger" => Position::Table,
            _ => return None,
        };
        self.awaits_kind = false;
        self.awaits_on = matches!(word, b"index" | b"trigger");
        Some(position)
    }

    fn begin(&mut self, clause: Clause) -> Position {
        self.clause = clause;
        match clause {
            Clause::Sources | Clause::Targets => Position::Tables,
            Clause::Columns | Clause::Other => Position::Elsewhere,
        }
    }
}

/// The reserved words that may stand before a table's name.
fn is_modifier(word: &[u8]) -> bool {
    let is_priority = matches!(word, b"low_priority" | b"high_priority" | b"delayed");
    let is_condition = matches!(word, b"ignore" | b"if" | b"not" | b"exists");
    is_priority || is_condition || matches!(word, b"into" | b"to" | b"as")
}
