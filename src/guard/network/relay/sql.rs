//! Judges the statements in a text of SQL by their first words.

use super::session::Refusal;
use super::sql_tokens::{Dialect, Kind, Tokenizer};
use crate::policy::net::Gate;

/// A message with SQL is held back up to this length, so that it can be replaced. A longer one is passed on as it is
/// read, all but its end. If it is refused the connection closes, and a server runs no message that is incomplete.
pub const LONGEST_HELD: usize = 1 << 20;
/// Enough for `CREATE OR REPLACE DATABASE IF NOT EXISTS name`.
const FIRST_TOKENS: usize = 8;

#[derive(Clone)]
pub enum Rules {
    Postgres,
    /// On `postgres` or `template1`, where that is not allowed by name.
    Maintenance(String),
    Mysql,
}

pub struct Check {
    tokenizer: Tokenizer,
    statements: Statements,
}

struct Statements {
    rules: Rules,
    /// The first tokens of the statement that is being read.
    head: Vec<(Kind, Vec<u8>)>,
    is_first: bool,
    is_after_word: bool,
    refusal: Option<Refusal>,
}

impl Check {
    pub fn new(rules: Rules) -> Self {
        let dialect = match rules {
            Rules::Mysql => Dialect::Mysql,
            _ => Dialect::Postgres,
        };
        Self {
            tokenizer: Tokenizer::new(dialect),
            statements: Statements {
                rules,
                head: Vec::new(),
                is_first: true,
                is_after_word: false,
                refusal: None,
            },
        }
    }

    pub fn read(&mut self, text: &[u8], gate: &Gate) {
        let mut add = |kind, text: &[u8]| self.statements.add(kind, text, gate);
        for byte in text {
            self.tokenizer.push(*byte, &mut add);
        }
    }

    /// The first refusal in all that was read.
    pub fn finish(mut self, gate: &Gate) -> Option<Refusal> {
        self.read(b" ", gate);
        self.statements.end(gate);
        self.statements.refusal
    }
}

impl Statements {
    fn add(&mut self, kind: Kind, text: &[u8], gate: &Gate) {
        // MariaDB runs statements inside others too, as in `IF … THEN DROP DATABASE` and `SET STATEMENT … FOR USE`.
        // After a dot, `use` is the name of a column.
        let is = |word: &[u8]| kind == Kind::Word && text.eq_ignore_ascii_case(word);
        let may_begin = is(b"drop") || is(b"create") || (is(b"use") && self.is_after_word);
        if kind == Kind::Semicolon || (may_begin && matches!(self.rules, Rules::Mysql)) {
            self.end(gate);
        }
        self.is_after_word = kind == Kind::Word;
        match kind {
            Kind::Semicolon => {}
            Kind::Unreadable => _ = self.refusal.get_or_insert(Refusal::Unreadable),
            _ if self.head.len() < FIRST_TOKENS => self.head.push((kind, text.to_vec())),
            _ => {}
        }
    }

    fn end(&mut self, gate: &Gate) {
        if self.head.is_empty() {
            return;
        }
        if self.refusal.is_none() {
            self.refusal = self.judge(gate);
        }
        self.head.clear();
        self.is_first = false;
    }

    fn judge(&self, gate: &Gate) -> Option<Refusal> {
        let keyword = |(kind, text): &(Kind, Vec<u8>)| match kind {
            Kind::Word => String::from_utf8_lossy(text).to_ascii_lowercase(),
            _ => String::new(),
        };
        let words: Vec<_> = self.head.iter().map(keyword).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let name_at = |index| self.check_name(index, gate);
        match (&self.rules, words.as_slice()) {
            (Rules::Mysql, ["use", "index" | "key", ..]) => None,
            (Rules::Mysql, ["use", ..]) => name_at(1),
            (Rules::Mysql, ["drop", "database" | "schema", "if", "exists", ..]) => name_at(4),
            (Rules::Mysql, ["drop", "database" | "schema", ..]) => name_at(2),
            (Rules::Mysql, ["create", "or", "replace", "database" | "schema", ..]) => name_at(4),
            (Rules::Mysql, _) => None,

            (Rules::Maintenance(name), _) if !self.is_first => {
                Some(Refusal::Statement(name.clone()))
            }
            (_, ["drop", "database", "if", "exists", ..]) => name_at(4),
            (_, ["alter", "database", _, "rename", "to", ..]) => name_at(2).or_else(|| name_at(5)),
            (_, ["drop" | "alter", "database", ..]) => name_at(2),
            (Rules::Postgres, _) | (_, ["select" | "show" | "set", ..]) => None,
            (_, ["create", "database", ..]) => name_at(2),
            (Rules::Maintenance(name), _) => Some(Refusal::Statement(name.clone())),
        }
    }

    fn check_name(&self, index: usize, gate: &Gate) -> Option<Refusal> {
        match (self.head.get(index), &self.rules) {
            (Some((Kind::QuotedName, name)), _) | (Some((Kind::Word, name)), Rules::Mysql) => {
                Refusal::unless_allowed(name, gate)
            }
            (Some((Kind::Word, name)), _) => {
                Refusal::unless_allowed(&name.to_ascii_lowercase(), gate)
            }
            _ => Some(Refusal::Database("?".into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::properties::gate;
    use super::*;
    use crate::options::target::Engine;

    /// Each text with the database that is refused in it, if any.
    fn assert_refused(rules: Rules, table: &[(&str, &str)]) {
        let gate = gate(Engine::Postgres);
        for (text, expected) in table {
            let mut check = Check::new(rules.clone());
            check.read(text.as_bytes(), &gate);
            let refused = match check.finish(&gate) {
                Some(Refusal::Database(name) | Refusal::Statement(name)) => name,
                other => other.map(|it| format!("{it:?}")).unwrap_or_default(),
            };
            assert_eq!(refused, *expected, "{text}");
        }
    }

    #[test]
    #[rustfmt::skip]
    fn postgres_keeps_other_databases_from_drop_and_alter() {
        let long_tag = format!("select ${}$", "a".repeat(300));
        assert_refused(Rules::Postgres, &[
            ("truncate users; drop schema public cascade", ""),
            ("DROP DATABASE App_Test_1 WITH (FORCE)", ""),
            ("drop database app_dev", "app_dev"),
            ("drop database if exists \"App_Test\"", "App_Test"),
            ("drop database \"a\"\"b\"", "a\"b"),
            ("drop database\"app_dev\"\0", "app_dev"),
            ("alter database app_dev rename to app_test", "app_dev"),
            ("alter database app_test rename to app_dev", "app_dev"),
            ("select 1;;alter database app_dev set x = 1", "app_dev"),
            ("-- it's\rdrop/* a /* b */ ' */database app_dev", "app_dev"),
            ("select '\\'; drop database app_dev; --'", "app_dev"),
            ("select e'\\'; drop database app_dev; --'", ""),
            ("select e'a' -- b\n'\\''; drop database app_dev", "app_dev"),
            ("select e'a', '\\'; drop database app_dev", "app_dev"),
            ("select e'a';'\\'; drop database app_dev", "app_dev"),
            ("select $1, a$b$; drop database app_dev", "app_dev"),
            ("select $a$ $$ ' $a$; drop database app_dev", "app_dev"),
            ("select $$; drop database app_dev; $$, ';'' drop database x'", ""),
            ("alter table t drop database", ""),
            ("drop database 'app_test'", "?"),
            (&long_tag, "Unreadable"),
        ]);
    }

    #[test]
    #[rustfmt::skip]
    fn a_maintenance_database_admits_single_statements_of_a_few_kinds() {
        assert_refused(Rules::Maintenance("postgres".into()), &[
            ("", ""),
            ("/* x */ SELECT 1 FROM pg_database; -- done", ""),
            ("show server_version", ""),
            ("set search_path = a;", ""),
            ("create database app_test_2 template app_test", ""),
            ("drop database if exists app_test", ""),
            ("create database scratch", "scratch"),
            ("drop database postgres", "postgres"),
            ("truncate users", "postgres"),
            ("select 1; select 2", "postgres"),
            ("with gone as (delete from users returning 1) select 1", "postgres"),
        ]);
    }

    #[test]
    #[rustfmt::skip]
    fn mysql_keeps_other_databases_from_use_and_drop() {
        assert_refused(Rules::Mysql, &[
            ("use app_test; select * from t use index (a); drop table t", ""),
            ("USE app_dev", "app_dev"),
            ("use APP_TEST", "APP_TEST"),
            ("select 1;use`app_dev`", "app_dev"),
            ("drop schema if exists `app_dev`", "app_dev"),
            ("create or replace database app_dev", "app_dev"),
            ("if 1 then drop database app_dev; end if", "app_dev"),
            ("if 1 then create or replace database app_dev; end if", "app_dev"),
            ("set statement max_statement_time = 9 for use app_dev", "app_dev"),
            ("/*M!999999\\- enable the sandbox mode */ use app_dev", "app_dev"),
            ("show create table t; select @use from t use key (a) order by t.use desc", ""),
            ("/*!40000 DROP DATABASE IF EXISTS `app_dev`*/;", "app_dev"),
            ("drop database /*!32312 IF EXISTS*/ `app_test`", ""),
            ("/*M!100100 use app_dev */", "app_dev"),
            ("/* /* */ use app_dev", "app_dev"),
            ("/**/ # it's\n-- it's\nuse app_dev", "app_dev"),
            ("select 1--1; use app_dev", "app_dev"),
            ("select `\\`; use app_dev", "app_dev"),
            ("select 'it\\'s; use app_dev', \"; drop database app_dev\"", ""),
        ]);
    }
}
