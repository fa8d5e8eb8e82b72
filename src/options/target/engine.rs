//! The kinds of database server that the relay can read, and where each usually listens.

use std::fmt::{self, Display};
use std::path::Path;

use super::numbers::number;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Engine {
    Postgres,
    Mysql,
    Mongodb,
    Redis,
}

impl Engine {
    const ALL: [Self; 4] = [Self::Postgres, Self::Mysql, Self::Mongodb, Self::Redis];

    pub fn scheme(self) -> &'static str {
        self.schemes()[0]
    }

    fn schemes(self) -> &'static [&'static str] {
        match self {
            Self::Postgres => &["postgres", "postgresql"],
            Self::Mysql => &["mysql", "mysql2", "mariadb"],
            Self::Mongodb => &["mongodb"],
            Self::Redis => &["redis", "valkey"],
        }
    }

    pub fn usual_port(self) -> u16 {
        match self {
            Self::Postgres => 5432,
            Self::Mysql => 3306,
            Self::Mongodb => 27017,
            Self::Redis => 6379,
        }
    }

    /// Whether the server keeps its users, settings or catalogue there.
    pub fn is_system_database(self, name: &str) -> bool {
        let names: &[&str] = match self {
            Self::Postgres => &["postgres", "template0", "template1"],
            Self::Mysql => &["information_schema", "mysql", "performance_schema", "sys"],
            Self::Mongodb => &["admin", "config", "local"],
            Self::Redis => &[],
        };
        names.iter().any(|it| it.eq_ignore_ascii_case(name))
    }

    pub(super) fn of_scheme(scheme: &str) -> Option<Self> {
        let mut engines = Self::ALL.into_iter();
        engines.find(|engine| engine.schemes().contains(&scheme))
    }

    pub fn of_port(port: u16) -> Option<Self> {
        let mut engines = Self::ALL.into_iter();
        engines.find(|engine| engine.usual_port() == port)
    }

    /// The engine and the port of the server that usually has a unix socket at this path.
    pub fn of_socket(path: &Path) -> Option<(Self, u16)> {
        let name = path.file_name()?.to_str()?;
        if let Some(port) = name.strip_prefix(".s.PGSQL.") {
            return Some((Self::Postgres, number(port)?));
        }
        if let Some(rest) = name.strip_prefix("mongodb-") {
            return Some((Self::Mongodb, number(rest.strip_suffix(".sock")?)?));
        }
        // These names hold no port, so only the system's own folders say which server it is.
        let engine = match path.to_str()?.trim_start_matches("/var") {
            "/run/mysqld/mysqld.sock" | "/lib/mysql/mysql.sock" | "/tmp/mysql.sock" => Self::Mysql,
            "/run/redis/redis-server.sock" | "/run/redis/redis.sock" | "/tmp/redis.sock" => {
                Self::Redis
            }
            _ => return None,
        };
        Some((engine, engine.usual_port()))
    }
}

impl Display for Engine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Postgres => "PostgreSQL",
            Self::Mysql => "MySQL",
            Self::Mongodb => "MongoDB",
            Self::Redis => "Redis",
        })
    }
}
