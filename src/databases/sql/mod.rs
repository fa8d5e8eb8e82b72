//! Judges a text of SQL, one statement after the other. Each server's `check` gives the first refusal in it.

pub mod mysql;
mod mysql_tables;
pub mod postgres;
#[cfg(test)]
mod tests;
mod tokens;
