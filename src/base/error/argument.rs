//! A wrong argument, option or setting. A `label` is the place as the user wrote it: `options.keep[2]`, `--read`.
//! That of a setting starts with its `package.json`.

use std::path::PathBuf;

use super::{Error, Fault};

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

    #[error("{0}. See stricttest --help.")]
    Usage(#[from] lexopt::Error),
    #[error(
        "{label} starts with \"!\", but a pattern cannot be negated.\n\
         To protect a part of what write opens, name that part in read. \
         For a name that really starts so, write \"./!name\"."
    )]
    Negation { label: String },
    #[error(
        "{word:?} stands between the value of {option} and {separator}, so it would run as the command.\n\
         {option} takes one value: repeat the option, or quote a glob so that the shell leaves it whole. \
         If it is the command, put -- before it."
    )]
    StrayWord {
        word: std::ffi::OsString,
        option: String,
        separator: String,
    },
    #[error(
        "The shell ends the guard's command at the first operator of this script, so {runner} would run unguarded.\n\
         Guard the whole line with -c:\n  {fix}"
    )]
    SplitScript { runner: &'static str, fix: String },
    #[error(
        "cmd.exe would read {0:?} as part of the line of -c, and not as an argument.\n\
         Give it to the runner directly: stricttest guard -- RUNNER ARGUMENTS"
    )]
    ArgumentForCmd(std::ffi::OsString),
    #[error("There is no package.json here or above.\nChange into the project's folder first.")]
    NoPackage,
    #[error(
        "stricttest is not installed for {}, so its line would break the tests. Nothing was changed.\n\
         Install it first: npm install --save-dev stricttest",
        .0.display()
    )]
    NotInstalled(PathBuf),

    #[error(
        "{} is not valid JSON ({cause}). Mend it: stricttest reads its options there.",
        file.display()
    )]
    InvalidManifest { file: PathBuf, cause: String },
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

impl Fault {
    pub fn of(self, label: impl Into<String>) -> Error {
        Error::from(Mistake::Invalid {
            label: label.into(),
            fault: self,
        })
    }

    pub fn of_path(self, label: &'static str, path: impl Into<PathBuf>) -> Error {
        Error::from(Mistake::Path {
            label,
            path: path.into(),
            fault: self,
        })
    }
}
