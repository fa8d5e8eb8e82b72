//! An argument or a piece of `package.json` before it is checked, so that both are checked by the same code.

use std::path::PathBuf;

use crate::base::env::Snapshot;
use crate::base::error::{Error, Fault, Mistake, Result};

#[derive(Clone, Debug)]
pub enum Value {
    /// `undefined` or `null`.
    Absent,
    Flag(bool),
    Number(f64),
    Text(String),
    Bytes(Vec<u8>),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
    /// Anything else, as an error message describes it.
    Other(String),
}

impl Value {
    /// Says what kind of thing came instead, never its content: that could be a secret.
    pub fn refuse<T>(&self, label: &str, expected: &str) -> Result<T> {
        let found = match self {
            Self::Absent => "nothing",
            Self::Flag(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::Text(text) if text.is_empty() => "an empty string",
            Self::Text(_) => "a string",
            Self::Bytes(_) => "bytes",
            Self::List(_) => "an array",
            Self::Map(_) => "an object",
            Self::Other(kind) => kind,
        };
        Err(unexpected(label, expected, found))
    }

    pub fn text(&self, label: &str) -> Result<&str> {
        match self {
            Self::Text(text) if text.contains('\0') => Err(Fault::Nul.of(label)),
            Self::Text(text) => Ok(text),
            _ => self.refuse(label, "a string"),
        }
    }

    pub fn word(&self, label: &str) -> Result<&str> {
        match self.text(label)? {
            "" => self.refuse(label, "a string that is not empty"),
            text => Ok(text),
        }
    }

    pub fn path(&self, label: &str) -> Result<PathBuf> {
        match self {
            Self::Text(text) if !text.is_empty() => self.text(label).map(PathBuf::from),
            _ => self.refuse(label, "a path"),
        }
    }

    /// A path or a glob of `read`, `write` or `hide`.
    pub fn place(&self, label: &str) -> Result<PathBuf> {
        refuse_negation(self.path(label)?, label)
    }

    /// An environment that the user passed. Of the values that are no text, only git's numbers count.
    pub fn environment(&self, label: &str) -> Result<Snapshot> {
        let entries = self.map(label)?.iter();
        let variables = entries.filter_map(|(name, value)| match value {
            Self::Text(text) => Some((name, text.clone())),
            Self::Number(number) if name.starts_with("GIT_") => Some((name, number.to_string())),
            _ => None,
        });
        Ok(variables.collect())
    }

    pub fn content(&self, label: &str) -> Result<&[u8]> {
        match self {
            Self::Text(text) => Ok(text.as_bytes()),
            Self::Bytes(bytes) => Ok(bytes),
            _ => self.refuse(label, "a string or a Uint8Array"),
        }
    }

    pub fn flag(&self, label: &str) -> Result<bool> {
        match self {
            Self::Flag(flag) => Ok(*flag),
            _ => self.refuse(label, "true or false"),
        }
    }

    pub fn integer(&self, label: &str, least: u64) -> Result<u64> {
        let expected = format!("an integer from {least}");
        match *self {
            Self::Number(number) if number.fract() == 0.0 && number >= least as f64 => {
                Ok(number as u64)
            }
            Self::Number(number) => Err(unexpected(label, &expected, &number.to_string())),
            _ => self.refuse(label, &expected),
        }
    }

    pub fn list<T>(&self, label: &str, item: impl Fn(&Self, &str) -> Result<T>) -> Result<Vec<T>> {
        let Self::List(items) = self else {
            return self.refuse(label, "an array");
        };
        let checked = |(index, value)| item(value, &format!("{label}[{index}]"));
        items.iter().enumerate().map(checked).collect()
    }

    pub fn map(&self, label: &str) -> Result<&[(String, Self)]> {
        match self {
            Self::Map(entries) => Ok(entries),
            _ => self.refuse(label, "a plain object"),
        }
    }

    /// An options object. A key that is not `known` is refused.
    pub fn fields<'a>(
        &'a self,
        label: &'a str,
        known: &'static [&'static str],
    ) -> Result<Fields<'a>> {
        let entries = self.map(label)?;
        let mut keys = entries.iter().map(|(key, _)| key);
        if let Some(key) = keys.find(|key| !known.contains(&key.as_str())) {
            let (label, key) = (label.to_owned(), key.clone());
            return Err(Mistake::UnknownOption { label, key, known }.into());
        }
        Ok(Fields { entries, label })
    }
}

pub struct Fields<'a> {
    entries: &'a [(String, Value)],
    label: &'a str,
}

impl<'a> Fields<'a> {
    pub fn get(&self, key: &str) -> &'a Value {
        let found = self.entries.iter().find(|(known, _)| known == key);
        found.map_or(&Value::Absent, |(_, value)| value)
    }

    pub fn optional<T>(
        &self,
        key: &str,
        parse: impl Fn(&'a Value, &str) -> Result<T>,
    ) -> Result<Option<T>> {
        match self.get(key) {
            Value::Absent => Ok(None),
            value => parse(value, &format!("{}.{key}", self.label)).map(Some),
        }
    }

    pub fn list<T>(&self, key: &str, item: impl Fn(&Value, &str) -> Result<T>) -> Result<Vec<T>> {
        let list = self.optional(key, |value, label| value.list(label, &item))?;
        Ok(list.unwrap_or_default())
    }
}

/// Taken as a name, `!a` would match nothing, and leave open what its writer meant to protect.
pub fn refuse_negation(path: PathBuf, label: &str) -> Result<PathBuf> {
    if path.as_os_str().as_encoded_bytes().starts_with(b"!") {
        let label = label.to_owned();
        return Err(Mistake::Negation { label }.into());
    }
    Ok(path)
}

pub(super) fn unexpected(label: &str, expected: &str, found: &str) -> Error {
    Error::from(Mistake::Expected {
        label: label.to_owned(),
        expected: expected.to_owned(),
        found: found.to_owned(),
    })
}

impl From<&serde_json::Value> for Value {
    fn from(json: &serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::Absent,
            Json::Bool(flag) => Self::Flag(*flag),
            Json::Number(number) => Self::Number(number.as_f64().unwrap_or(f64::NAN)),
            Json::String(text) => Self::Text(text.clone()),
            Json::Array(items) => Self::List(items.iter().map(Self::from).collect()),
            Json::Object(entries) => {
                let entry = |(key, value): (&String, &Json)| (key.clone(), value.into());
                Self::Map(entries.iter().map(entry).collect())
            }
        }
    }
}
