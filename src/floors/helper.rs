//! What each public helper asks of a test's floor.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::options::caches::Cache;
use crate::options::value::Value;
use crate::options::{self, Options};
use crate::variables::Scope;

pub enum Helper {
    Isolate(Scope, Box<Options>),
    Chdir(PathBuf),
}

impl Helper {
    pub fn parse(name: &str, argument: &Value) -> Result<Self> {
        let mut options = Box::<Options>::default();
        let scope = match name {
            "chdir" => return Ok(Self::Chdir(argument.path("dir")?)),
            "eachTest" => Scope::EACH_TEST,
            "throwawayHome" => Scope::HOME,
            "isolateGitConfig" => Scope::GIT_CONFIG,
            "lockdownTransports" => Scope::TRANSPORTS,
            "stripCredentials" => Scope::CREDENTIALS,
            "preserveVars" => {
                options.preserve = argument.list("names", Cache::parse)?;
                Scope::CACHES
            }
            // `isolate`, which is the strictest.
            _ => {
                *options = Options::parse(argument, "options", options::OF_ISOLATE)?;
                Scope::TEST
            }
        };
        Ok(Self::Isolate(scope, options))
    }
}
