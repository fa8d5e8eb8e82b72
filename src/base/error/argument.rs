//! A wrong argument, option or setting. A `label` is the place as the user wrote it: `options.keep[2]`, `--read`.

use std::path::PathBuf;

use super::Error;

#[derive(Debug, thiserror::Error)]
pub enum Mistake {
    /// `found` is a kind of value, never its content: that could be a secret.
    #[error("{label} must be {expected}, but got {found}.")]
    Expected {
        label: String,
        expected: String,
        found: String,
    },
    /// `fault` goes on from the label, and may add a sentence that says what to do. It has no last full stop.
    #[error("{label} {fault}.")]
    Invalid { label: String, fault: &'static str },
    /// The same, for a value that is worth showing.
    #[error("{label} {text} {fault}.")]
    InvalidText {
        label: String,
        text: String,
        fault: &'static str,
    },
    #[error("{0}. See stricttest --help.")]
    Usage(#[from] lexopt::Error),
    #[error("In {}: {mistake}", file.display())]
    InManifest { file: PathBuf, mistake: Box<Error> },
    #[error(
        "{} is not valid JSON ({cause}). Mend it: stricttest reads its options there.",
        file.display()
    )]
    InvalidManifest { file: PathBuf, cause: String },
    #[error("the value of \"stricttest\" cannot be read: {cause} of that value.")]
    InvalidOptions { cause: serde_json::Error },
    #[error("{label}.{key} is not an option. The options are: {}.", known.join(", "))]
    UnknownOption {
        label: String,
        key: String,
        known: Vec<String>,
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
    #[error(
        "The cache {cache} cannot be preserved, because this user has no home. Set HOME or {variable}."
    )]
    CacheWithoutHome {
        cache: &'static str,
        variable: &'static str,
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

impl Mistake {
    pub fn invalid(label: impl Into<String>, fault: &'static str) -> Error {
        let label = label.into();
        Self::Invalid { label, fault }.into()
    }

    pub fn in_manifest(file: impl Into<PathBuf>, mistake: Error) -> Error {
        Self::InManifest {
            file: file.into(),
            mistake: Box::new(mistake),
        }
        .into()
    }

    pub(super) fn code(&self) -> &'static str {
        match self {
            Self::CacheWithoutHome { .. } => "ERR_STRICTTEST_UNSUPPORTED",
            _ => "ERR_INVALID_ARG_VALUE",
        }
    }
}
