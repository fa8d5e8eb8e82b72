//! What each public helper asks of a test's floor.

use std::path::PathBuf;

use crate::base::caches::Cache;
use crate::base::error::Result;
use crate::base::options::{self, Options};
use crate::base::value::Value;
use crate::policy::Scope;

/// The helpers that take no argument.
const PLAIN: [(&str, Scope); 4] = [
    ("throwawayHome", Scope::HOME),
    ("isolateGitConfig", Scope::GIT_CONFIG),
    ("lockdownTransports", Scope::TRANSPORTS),
    ("stripCredentials", Scope::CREDENTIALS),
];

pub enum Helper {
    Cover(Scope, Box<Options>),
    Chdir(PathBuf),
}

impl Helper {
    pub fn parse(name: &str, argument: &Value) -> Result<Self> {
        if let Some((_, scope)) = PLAIN.iter().find(|(plain, _)| *plain == name) {
            return Ok(Self::Cover(*scope, Box::default()));
        }
        Ok(match name {
            "isolate" => {
                let options = Options::parse(argument, "options", options::OF_ISOLATE)?;
                Self::Cover(Scope::TEST, Box::new(options))
            }
            "preserveVars" => {
                let options = Options {
                    preserve: argument.list("names", Cache::parse)?,
                    ..Options::default()
                };
                Self::Cover(Scope::CACHES, Box::new(options))
            }
            "chdir" => Self::Chdir(argument.path("dir")?),
            _ => unreachable!("js/index.js has no helper {name}"),
        })
    }
}
