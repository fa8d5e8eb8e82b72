//! PostgreSQL's statements. A connection sees the tables of its own database only, so all that matters is a statement
//! on a database as a whole, and what runs on a maintenance database.

use super::tokens::{Dialect, Token, TokenKind, Tokenizer};
use crate::databases::reader::split_at_nul;
use crate::databases::refusal::Refusal;
use crate::policy::net::Gate;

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

/// `maintenance` is `postgres` or `template1`, if the connection is on it and no target names it.
pub fn check(text: &[u8], maintenance: Option<&str>, gate: &Gate) -> Result<(), Refusal> {
    let text = split_at_nul(text).map_or(text, |(before, _)| before);
    let mut tokens = Tokenizer::new(text, Dialect::Postgres);
    while tokens.has_more() {
        let mut position = Position::Start;
        while let Some(token) = tokens.next_in_statement() {
            position = next_position(position, token, maintenance.is_some(), gate)?;
        }
        if let (Some(name), Position::Changing | Position::BeforeOn) = (maintenance, position) {
            return Err(Refusal::Maintenance(name.into()));
        }
    }
    Ok(())
}

fn next_position(
    position: Position,
    token: Token,
    is_on_maintenance: bool,
    gate: &Gate,
) -> Result<Position, Refusal> {
    use Position::*;
    Ok(match (position, token.word) {
        (Start, b"drop" | b"alter") => BeforeKind,
        (Start, b"create") if is_on_maintenance => BeforeKind,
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
            token.check_database(if is_quoted { token.text } else { folded }, gate)?;
            AfterName
        }
        (AfterName, b"," | b"rename") => BeforeName,
        (AfterName, _) => Harmless,

        // `INSERT` and `MERGE` have `INTO` too, and a `SELECT` makes a table with it.
        (Select | With, b"into") | (With, b"update" | b"delete") => Changing,
        _ => position,
    })
}
