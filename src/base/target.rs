//! What `connect` names.

use std::path::Path;

use super::error::Result;
use super::paths;
use super::value::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Target(pub String);

impl Target {
    /// A port may be written as a number.
    pub fn parse(value: &Value, label: &str) -> Result<Self> {
        match value {
            Value::Number(_) => Ok(Self(value.integer(label, 1)?.to_string())),
            _ => Ok(Self(value.word(label)?.into())),
        }
    }

    /// Makes the path of a socket absolute.
    pub fn anchor(&mut self, folder: &Path, home: &Path) {
        if self.0.contains('/') {
            self.0 = paths::anchored(self.0.as_ref(), folder, home)
                .display()
                .to_string();
        }
    }
}
