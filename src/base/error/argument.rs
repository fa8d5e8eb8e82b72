//! A wrong argument, option or setting. A `label` is the place as the user wrote it: `options.keep[2]`, `--read`.
//! That of a setting starts with its `package.json`.

use std::path::PathBuf;

use super::Fault;

#[derive(Debug, thiserror::Error)]
pub enum Mistake {
    /// `found` is a kind of value, never its content: that could be a secret.
    #[error("{label} must be {expected}, but got {found}.")]
    Expected {
        label: String,
        expected: String,
        found: String,
    },
    #[error("{label} {fault}.")]
    Invalid { label: String, fault: Fault },
    #[error("{label} {} {fault}.", path.display())]
    Path {
        label: &'static str,
        path: PathBuf,
        fault: Fault,
    },

    /// The target is left out: it may be a URL with its password.
    #[error(
        "--connect must be a port, HOST:PORT or the path of a socket, \
        such as 5432, db.example.com:5432 or ./db.sock."
    )]
    BadTarget,
    #[error("{0}. See stricttest --help.")]
    Usage(#[from] lexopt::Error),

    #[error(
        "{} is not valid JSON ({cause}). Mend it: stricttest reads its options there.",
        file.display()
    )]
    InvalidManifest { file: PathBuf, cause: String },
    #[error("{label} cannot be read: {cause} of that value.")]
    InvalidOptions {
        label: String,
        cause: serde_json::Error,
    },
    #[error("{label}.{key} is not an option. The options are: {}.", known.join(", "))]
    UnknownOption {
        label: String,
        key: String,
        known: &'static [&'static str],
    },
    #[error(
        "{label}{} is not a known cache. The known ones are: {}.",
        name.as_ref().map(|name| format!(" ({name:?})")).unwrap_or_default(),
        known.join(", ")
    )]
    UnknownCache {
        label: String,
        name: Option<String>,
        known: Vec<&'static str>,
    },
    #[error("{label} has both {outer:?} and {inner:?}, which cannot exist together.")]
    FileBelowFile {
        label: String,
        outer: PathBuf,
        inner: PathBuf,
    },
    #[error(
        "{label} names {name}, a credential that never reaches a test. \
         Give it a fake: env: {{ {name}: \"fake\" }}."
    )]
    KeptCredential { label: String, name: String },
    #[error(
        "{label} names {name}, which the floor sets. Use the env option to give it another value."
    )]
    SetByFloor { label: String, name: String },
}
