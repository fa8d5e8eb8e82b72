//! What the rules for each server have in common.

use super::tokens::{Dialect, Token};
use crate::databases::refusal::Refusal;
use crate::policy::net::Gate;

pub trait Rules {
    const DIALECT: Dialect;

    fn read(&mut self, token: Token, gate: &Gate) -> Result<(), Refusal>;

    /// At a semicolon, and at the end of the text.
    fn end_statement(&mut self) -> Result<(), Refusal>;
}

/// `name` is that of a database, if the token is a name at all.
pub fn check_database(token: Token, name: &[u8], gate: &Gate) -> Result<(), Refusal> {
    if !token.is_name() {
        return Err(Refusal::Database("?".into()));
    }
    Refusal::unless_allowed(name, gate).map_or(Ok(()), Err)
}
