//! MySQL's and MariaDB's statements. A keyword counts anywhere, since one statement can hold another, as in
//! `IF … THEN DROP DATABASE` and `SET STATEMENT … FOR USE`.

use super::mysql_tables::{Table, Tables};
use super::rules::{Rules, check_database};
use super::tokens::{Dialect, Token};
use crate::databases::refusal::Refusal;
use crate::options::target::Engine;
use crate::policy::net::Gate;

/// Tools create and drop their test databases from here. It holds the server's users.
pub const MYSQL_MAINTENANCE: &str = "mysql";
/// The server lets nobody change this one, so it needs no rules of ours.
const CATALOGUE: &[u8] = b"information_schema";

pub struct MysqlRules {
    is_on_maintenance: bool,
    statement: Statement,
}

#[derive(Default)]
struct Statement {
    position: Position,
    tables: Tables,
    /// The first other database of which it names a table.
    other: Option<Refusal>,
    /// Its first word is none that a maintenance database admits by itself.
    begins_otherwise: bool,
    manages_database: bool,
}

/// Where we are in what a statement says about a database as a whole.
#[derive(Clone, Copy, Default, PartialEq)]
enum Position {
    #[default]
    Start,
    Elsewhere,
    /// `SHOW CREATE TABLE` creates nothing.
    Show,
    AfterUse,
    /// `DATABASE` may come next.
    BeforeKind,
    /// In `GRANT` or `REVOKE`.
    BeforeOn,
    BeforeName,
}

impl MysqlRules {
    pub fn new(is_on_maintenance: bool) -> Self {
        Self {
            is_on_maintenance,
            statement: Statement::default(),
        }
    }

    fn next_position(&mut self, token: Token, gate: &Gate) -> Result<Position, Refusal> {
        use Position::*;
        Ok(match (self.statement.position, token.word) {
            (Show, _) | (Start | Elsewhere, b"show") => Show,
            (AfterUse, b"index" | b"key") => Elsewhere,
            (AfterUse, _) if token.text.eq_ignore_ascii_case(CATALOGUE) => Elsewhere,
            (BeforeKind, b"database" | b"schema") | (BeforeOn, b"on") => BeforeName,
            (BeforeOn, _) => BeforeOn,
            (BeforeName, b"if" | b"not" | b"exists") => BeforeName,
            // Without a name, `ALTER DATABASE` means the current one.
            (BeforeName, b"default" | b"character" | b"charset" | b"collate") => Elsewhere,
            (BeforeName, b"comment" | b"encryption" | b"read") => Elsewhere,
            (AfterUse | BeforeName, _) => {
                check_database(token, token.text, gate)?;
                self.statement.manages_database = true;
                Elsewhere
            }
            (_, b"use") => AfterUse,
            (_, b"drop" | b"alter" | b"replace") => BeforeKind,
            (Start, b"create") if self.is_on_maintenance => BeforeKind,
            (Start, b"grant" | b"revoke") if self.is_on_maintenance => BeforeOn,
            _ => Elsewhere,
        })
    }
}

impl Rules for MysqlRules {
    const DIALECT: Dialect = Dialect::Mysql;

    fn read(&mut self, token: Token, gate: &Gate) -> Result<(), Refusal> {
        // Most of a large `INSERT` is values, which say nothing about a table.
        if self.statement.position == Position::Elsewhere && self.statement.tables.skips(token) {
            return Ok(());
        }
        if self.statement.position == Position::Start {
            self.statement.begins_otherwise = !begins_harmlessly(token.word);
        }
        self.statement.position = self.next_position(token, gate)?;
        let statement = &mut self.statement;
        if statement.position != Position::Show
            && let Some(table) = statement.tables.read(token)?
            && statement.other.is_none()
        {
            statement.other = unless_open(table, gate);
        }
        Ok(())
    }

    fn end_statement(&mut self) -> Result<(), Refusal> {
        let statement = std::mem::take(&mut self.statement);
        let changes = statement.tables.changes();
        if changes && let Some(refusal) = statement.other {
            return Err(refusal);
        }
        let is_harmless = !changes && !statement.begins_otherwise;
        if self.is_on_maintenance && !is_harmless && !statement.manages_database {
            return Err(Refusal::Maintenance(MYSQL_MAINTENANCE.into()));
        }
        Ok(())
    }
}

/// `None` if a connection may move to this database.
pub fn unless_usable(name: &[u8], gate: &Gate) -> Option<Refusal> {
    Refusal::unless_allowed(name, gate).filter(|_| !name.eq_ignore_ascii_case(CATALOGUE))
}

/// `None` if a statement that changes something may name this table.
fn unless_open(table: Table, gate: &Gate) -> Option<Refusal> {
    let is_system = |name| Engine::Mysql.is_system_database(name);
    if table.is_only_read && str::from_utf8(table.database).is_ok_and(is_system) {
        return None;
    }
    unless_usable(table.database, gate)
}

fn begins_harmlessly(word: &[u8]) -> bool {
    let reads = matches!(word, b"select" | b"with" | b"show" | b"describe" | b"desc");
    let is_of_session = matches!(word, b"set" | b"use" | b"savepoint" | b"release");
    reads || is_of_session || matches!(word, b"begin" | b"start" | b"commit" | b"rollback")
}
