//! Git's identity under a floor, and the settings that travel in `GIT_CONFIG_COUNT`.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use crate::base::env::Snapshot;
use crate::base::error::{Fault, Result};

pub const IDENTITY_NAME: &str = "stricttest";
pub const IDENTITY_EMAIL: &str = "stricttest@example.invalid";

/// Any one of these left on lets git start a process that outlives the test and writes into its repository.
pub const MAINTENANCE_OFF: [(&str, &str); 3] = [
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("receive.autogc", "false"),
];

pub const PROTOCOLS: &str = "GIT_ALLOW_PROTOCOL";
pub const PROXY: &str = "GIT_PROXY_COMMAND";
/// A command that fails. Where the file is missing, git fails just the same.
pub const REFUSAL: &str = "/bin/false";
pub const COUNT: &str = "GIT_CONFIG_COUNT";
pub const SAFE_DIRECTORY: &str = "safe.directory";

pub fn is_in_sequence(folded_name: &str) -> bool {
    folded_name.strip_prefix("GIT_CONFIG_").is_some_and(|rest| {
        rest == "COUNT" || rest.starts_with("KEY_") || rest.starts_with("VALUE_")
    })
}

/// The name under which one setting of a sequence is granted: its number changes from floor to floor.
pub fn grant_name(key: &OsStr) -> String {
    format!("{COUNT} {}", key.display())
}

/// The files of the guard's home that hold git's settings, each with its text. Git reads the second only once a
/// caller has removed our variables, as simple-git does.
pub fn files_of_guard(checkout: Option<&Path>) -> [(&'static str, Vec<u8>); 2] {
    // On macOS the system's file is turned off.
    let file = if cfg!(target_os = "macos") {
        ".gitconfig"
    } else {
        ".gitconfig-system"
    };
    let mut settings = Sequence::default();
    settings.add_own(checkout);
    let own = settings.as_file();
    settings.push("user.name", IDENTITY_NAME);
    settings.push("user.email", IDENTITY_EMAIL);
    [(file, own), (".config/git/config", settings.as_file())]
}

/// Settings in the order in which git applies them.
#[derive(Default)]
pub struct Sequence(pub Vec<(OsString, OsString)>);

impl Sequence {
    /// Refuses what git would refuse.
    pub fn read(env: &Snapshot) -> Result<Self> {
        let count = match &*env.get(COUNT).unwrap_or_default().to_string_lossy() {
            "" => Ok(0),
            text => text.trim_start().parse::<usize>(),
        };
        let count = count.map_err(|_| Fault::NoCount.of(format!("env.{COUNT}")))?;
        let part = |kind: &str, index: usize| {
            let name = format!("GIT_CONFIG_{kind}_{index}");
            let missing = || Fault::MissingFromSequence.of(format!("env.{name}"));
            env.get(&name).map(OsString::from).ok_or_else(missing)
        };
        let mut settings = Vec::new();
        for index in 0..count {
            settings.push((part("KEY", index)?, part("VALUE", index)?));
        }
        Ok(Self(settings))
    }

    /// Appends a setting, unless the last one with its key already has this value.
    fn push(&mut self, key: &str, value: impl Into<OsString>) {
        let value = value.into();
        let last = self.0.iter().rfind(|(known, _)| known == key);
        if last.is_none_or(|(_, last)| *last != value) {
            self.0.push((key.into(), value));
        }
    }

    pub fn turn_maintenance_off(&mut self) {
        for (key, value) in MAINTENANCE_OFF {
            self.push(key, value);
        }
    }

    /// What every layer sets. In a container the checkout often belongs to another user, and the setting that allowed
    /// it is gone.
    pub fn add_own(&mut self, checkout: Option<&Path>) {
        self.turn_maintenance_off();
        match checkout {
            Some(checkout) if cfg!(windows) => self.push(
                SAFE_DIRECTORY,
                checkout.to_string_lossy().replace('\\', "/"),
            ),
            Some(checkout) => self.push(SAFE_DIRECTORY, checkout),
            None => {}
        }
    }

    /// The text of a config file. Each key has one dot.
    pub(super) fn as_file(&self) -> Vec<u8> {
        let mut text = Vec::new();
        for (key, value) in &self.0 {
            let key = key.to_string_lossy().replace('.', "]\n\t");
            text.extend(format!("[{key} = \"").bytes());
            for &byte in value.as_encoded_bytes() {
                match byte {
                    b'\n' => text.extend(b"\\n"),
                    b'"' | b'\\' => text.extend([b'\\', byte]),
                    _ => text.push(byte),
                }
            }
            text.extend(b"\"\n");
        }
        text
    }

    pub fn into_variables(self) -> impl Iterator<Item = (String, OsString)> {
        let count = self.0.len().to_string();
        let mut variables = Vec::new();
        for (index, (key, value)) in self.0.into_iter().enumerate() {
            variables.push((format!("GIT_CONFIG_KEY_{index}"), key));
            variables.push((format!("GIT_CONFIG_VALUE_{index}"), value));
        }
        variables.push((COUNT.to_owned(), count.into()));
        variables.into_iter()
    }
}
