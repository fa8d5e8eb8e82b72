//! PostgreSQL's statements. A connection sees the tables of its own database only, so all that matters is a statement
//! on a database as a whole, and what runs on a maintenance database.

use super::rules::{Rules, check_database};
use super::tokens::{Dialect, Token, TokenKind};
use crate::databases::refusal::Refusal;
use crate::policy::net::Gate;

#[derive(Clone)]
pub struct PostgresRules {
    /// `postgres` or `template1`, if the connection is on it and no target names it.
    maintenance: Option<String>,
    position: Position,
}

/// Where we are in a statement.
#[derive(Clone, Copy)]
enum Position {
    Start,
    /// In `GRANT`, `REVOKE` or `COMMENT`.
    BeforeOn,
    /// `DATABASE` may come next.
    BeforeKind,
    BeforeName,
    AfterName,
    Select,
    With,
    /// The rest of a statement that a maintenance database admits.
    Harmless,
    /// The rest of any other.
    Changing,
}

impl PostgresRules {
    pub fn new(maintenance: Option<String>) -> Self {
        Self {
            maintenance,
            position: Position::Start,
        }
    }
}

impl Rules for PostgresRules {
    const DIALECT: Dialect = Dialect::Postgres;

    fn read(&mut self, token: Token, gate: &Gate) -> Result<(), Refusal> {
        use Position::*;
        self.position = match (self.position, token.word) {
            (Start, b"drop" | b"alter") => BeforeKind,
            (Start, b"create") if self.maintenance.is_some() => BeforeKind,
            (Start, b"grant" | b"revoke" | b"comment") => BeforeOn,
            (Start, b"select") => Select,
            (Start, b"with") => With,
            (Start, b"show" | b"set" | b"reset" | b"discard" | b"deallocate") => Harmless,
            (Start, b"begin" | b"start" | b"commit" | b"end" | b"rollback" | b"abort") => Harmless,
            (Start, b"savepoint" | b"release") => Harmless,
            (Start, _) => Changing,

            (BeforeOn, b"on") => BeforeKind,
            (BeforeKind, b"database") => BeforeName,
            (BeforeKind, _) => Changing,
            (BeforeName, b"if" | b"exists" | b"to") => BeforeName,
            (BeforeName, folded) => {
                let is_quoted = token.kind == TokenKind::QuotedName;
                check_database(token, if is_quoted { token.text } else { folded }, gate)?;
                AfterName
            }
            (AfterName, b"," | b"rename") => BeforeName,
            (AfterName, _) => Harmless,

            // `INSERT` and `MERGE` have `INTO` too, and a `SELECT` makes a table with it.
            (Select | With, b"into") | (With, b"update" | b"delete") => Changing,
            (position, _) => position,
        };
        Ok(())
    }

    fn end_statement(&mut self) -> Result<(), Refusal> {
        let position = std::mem::replace(&mut self.position, Position::Start);
        match (&self.maintenance, position) {
            (Some(name), Position::Changing | Position::BeforeOn) => {
                Err(Refusal::Maintenance(name.clone()))
            }
            _ => Ok(()),
        }
    }
}
