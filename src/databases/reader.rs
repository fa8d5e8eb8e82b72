//! What the reader of a protocol does.
//!
//! It sees the bytes that have not been dealt with yet, from the start of a message, and says what to do with the
//! first of them. So no reader depends on how the network splits them.
//!
//! Where it can, a reader replaces a refused message by one that the server itself rejects, with our explanation in
//! it. The error then comes in its turn, and the client does not reconnect to send the same again.

use super::refusal::Refusal;
use crate::policy::net::Gate;

/// A message with SQL or a script is held back up to this length, so that it can be replaced.
pub const LONGEST_HELD: usize = 1 << 20;

pub trait Reader: Send {
    /// `input` is not empty. `None` asks for more of it, which a reader does only up to a limit of its own.
    fn read_client(&mut self, input: &[u8], gate: &Gate) -> Option<Handling>;

    fn read_server(&mut self, input: &[u8]) -> Option<Handling> {
        Some(Handling::Pass(input.len()))
    }

    /// Whether the client's next message can only be judged once the server has answered.
    fn waits_for_server(&self) -> bool {
        false
    }

    /// What to report if the client leaves now.
    fn end_client(&self) -> Option<Refusal> {
        None
    }
}

/// A length may reach beyond the bytes that have arrived.
pub enum Handling {
    Pass(usize),
    /// Sends other bytes in the place of so many.
    Replace(usize, Vec<u8>),
    /// The same, with an entry in the report.
    Refuse(usize, Vec<u8>, Refusal),
    /// Answers the client, and sends nothing to the server.
    Answer(usize, Vec<u8>),
    /// Ends the connection. The client gets these bytes after the server's last reply.
    Close(Vec<u8>, Refusal),
}

/// Splits off a text that ends with NUL.
pub fn split_at_nul(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = bytes.iter().position(|byte| *byte == 0)?;
    Some((&bytes[..end], &bytes[end + 1..]))
}

pub fn bytes_at<const LENGTH: usize>(bytes: &[u8], offset: usize) -> Option<[u8; LENGTH]> {
    bytes.get(offset..)?.first_chunk().copied()
}
