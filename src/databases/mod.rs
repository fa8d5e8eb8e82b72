//! Reads what a client sends to a database server, and keeps it to the allowed databases. Nothing here touches a
//! socket: the guard's relay feeds a `Session`, which has one reader for each protocol.

mod bson;
mod mongodb;
mod mysql;
mod postgres;
#[cfg(test)]
mod properties;
mod reader;
mod redis;
mod refusal;
mod resp;
mod session;
mod sql;
#[cfg(test)]
mod tests;

pub use reader::bytes_at;
pub use session::{Output, Session};
