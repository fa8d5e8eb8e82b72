//! Judges a text of SQL as it arrives, one statement after the other.

mod mysql;
mod mysql_tables;
mod postgres;
mod rules;
#[cfg(test)]
mod tests;
mod tokens;

use super::refusal::Refusal;
use crate::policy::net::Gate;
use rules::Rules;
use tokens::{Token, TokenKind, Tokenizer};

pub use mysql::{MYSQL_MAINTENANCE, MysqlRules, unless_usable};
pub use postgres::PostgresRules;

pub struct Check<R> {
    tokenizer: Tokenizer,
    rules: R,
    refusal: Option<Refusal>,
}

impl<R: Rules> Check<R> {
    pub fn new(rules: R) -> Self {
        Self {
            tokenizer: Tokenizer::new(R::DIALECT),
            rules,
            refusal: None,
        }
    }

    pub fn read(&mut self, text: &[u8], gate: &Gate) {
        let Self { rules, refusal, .. } = self;
        self.tokenizer.read(text, &mut |token: Token| {
            if refusal.is_some() {
                return;
            }
            let verdict = match token {
                _ if token.kind == TokenKind::Unreadable => Err(Refusal::Unreadable),
                Token { word: b";", .. } => rules.end_statement(),
                _ => rules.read(token, gate),
            };
            *refusal = verdict.err();
        });
    }

    /// The first refusal in all that was read.
    pub fn finish(mut self, gate: &Gate) -> Option<Refusal> {
        self.read(b" ", gate);
        self.refusal.or_else(|| self.rules.end_statement().err())
    }
}
