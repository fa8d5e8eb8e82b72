//! The settings that end the report: those of `package.json`, with what allows the blocks added.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::folders::Folders;
use crate::facts::Project;
use crate::options::target::Target;

/// More would not be read before it is pasted.
const MOST_ADDED: usize = 100;

/// A sentence, and what it adds to the settings.
pub type Advice = (String, Option<Suggestion>);

#[derive(PartialEq)]
pub enum Suggestion {
    Read(PathBuf),
    Write(PathBuf),
    Connect(Vec<Target>),
    Preserve(&'static str),
}

impl Suggestion {
    fn is_inside(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Read(inner), Self::Read(outer)) | (Self::Write(inner), Self::Write(outer)) => {
                inner != outer && inner.starts_with(outer)
            }
            _ => false,
        }
    }

    /// The option, and what is added to its list.
    fn as_json(&self, folders: &Folders) -> (&'static str, Vec<String>) {
        let in_package = |path| vec![folders.seen_from(&folders.policy.package, path)];
        match self {
            Self::Read(path) => ("read", in_package(path)),
            Self::Write(path) => ("write", in_package(path)),
            Self::Connect(targets) => ("connect", targets.iter().map(Target::to_string).collect()),
            Self::Preserve(name) => ("preserve", vec![name.to_string()]),
        }
    }
}

/// The `"stricttest"` member of the nearest `package.json`.
pub struct Settings(Map<String, Value>);

impl Settings {
    pub fn of(project: &Project) -> Self {
        let manifest = project.manifests.first();
        let member = manifest.and_then(|it| it.json["stricttest"].as_object());
        let mut settings = member.cloned().unwrap_or_default();
        let targets = settings.get_mut("connect").and_then(Value::as_array_mut);
        for target in targets.into_iter().flatten() {
            // A URL may hold a password. A parsed target has none, and allows the same.
            if let Some(url) = target.as_str().filter(|text| text.contains("://"))
                && let Ok(parsed) = Target::parse_text(url, "connect")
            {
                *target = parsed.to_string().into();
            }
        }
        Self(settings)
    }

    /// The member as text, one key to a line. `None` if nothing would change.
    pub fn with(&self, added: &[Suggestion], folders: &Folders) -> Option<String> {
        let mut settings = self.0.clone();
        let mut room = MOST_ADDED;
        let is_needed = |setting: &&Suggestion| !added.iter().any(|it| setting.is_inside(it));
        for setting in added.iter().filter(is_needed) {
            let (key, values) = setting.as_json(folders);
            let list = settings.entry(key).or_insert(Value::Null);
            if !list.is_array() {
                *list = Value::Array(Vec::new());
            }
            let list = list.as_array_mut()?;
            for value in values.into_iter().map(Value::from) {
                if room > 0 && !list.contains(&value) {
                    list.push(value);
                    room -= 1;
                }
            }
        }
        let members = settings.iter().map(|(key, value)| match value.as_array() {
            Some(items) => {
                let items: Vec<_> = items.iter().map(Value::to_string).collect();
                format!("    \"{key}\": [{}]", items.join(", "))
            }
            None => format!("    \"{key}\": {value}"),
        });
        let members = members.collect::<Vec<_>>().join(",\n");
        (room < MOST_ADDED).then(|| format!("  \"stricttest\": {{\n{members}\n  }}\n"))
    }
}
