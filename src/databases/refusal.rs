//! Why a message is refused, as the client and the report are told.

use crate::policy::net::{Gate, NetworkCause};

/// MySQL and Redis cut an error's text off at 128 letters.
const LONGEST_SHOWN_NAME: usize = 40;
const LONGEST_REPORTED_NAME: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    Database(String),
    /// The command's name.
    WholeServer(String),
    /// A statement that this maintenance database does not admit.
    Maintenance(String),
    Unreadable,
    PerhapsWantsTls,
}

impl Refusal {
    /// `None` if the gate allows the database. A name that is not UTF-8 is never allowed.
    pub fn unless_allowed(name: &[u8], gate: &Gate) -> Option<Self> {
        if str::from_utf8(name).is_ok_and(|name| gate.allows(name)) {
            return None;
        }
        let name = &name[..name.len().min(LONGEST_REPORTED_NAME)];
        Some(Self::Database(String::from_utf8_lossy(name).into_owned()))
    }

    /// The text of the client's error. It holds no quote or backslash, so it can stand in a string of SQL.
    pub fn message(&self) -> String {
        let plain = |name: &str| -> String {
            let is_plain =
                |letter: &char| letter.is_ascii_alphanumeric() || "_-. ".contains(*letter);
            let letters = name.chars().take(LONGEST_SHOWN_NAME);
            letters
                .map(|it| Some(it).filter(is_plain).unwrap_or('?'))
                .collect()
        };
        let what = match self {
            Self::Database(name) => format!(
                "database {}, which its connect setting does not allow",
                plain(name)
            ),
            Self::WholeServer(command) => format!(
                "{}, which reaches beyond the allowed database",
                plain(command)
            ),
            Self::Maintenance(name) => format!(
                "this statement on {name}, which is open only to manage the allowed databases"
            ),
            Self::Unreadable | Self::PerhapsWantsTls => {
                "traffic that it cannot read, such as TLS or compression".into()
            }
        };
        format!("stricttest blocked {what}")
    }

    /// The target and the cause for the report.
    pub fn entry(self, gate: &Gate) -> (String, NetworkCause) {
        let server = &gate.server;
        match self {
            Self::Database(name) => (
                format!("{server}/{name}"),
                NetworkCause::OtherDatabase(gate.engine),
            ),
            Self::WholeServer(_) => (format!("{server}/*"), NetworkCause::WholeServer),
            Self::Maintenance(name) => (
                format!("{server}/{name}"),
                NetworkCause::MaintenanceDatabase,
            ),
            Self::Unreadable => (server.clone(), NetworkCause::UnreadableTraffic),
            Self::PerhapsWantsTls => (server.clone(), NetworkCause::PerhapsWantsTls),
        }
    }
}
