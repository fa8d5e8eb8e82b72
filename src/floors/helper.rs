//! What each public helper asks of a test's floor.

use std::path::PathBuf;

use serde::Deserialize;

use crate::base::caches::Cache;
use crate::base::error::Result;
use crate::base::options::{self, Options};
use crate::base::value::Value;
use crate::policy::Scope;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum HelperName {
    Isolate,
    /// What an entry point calls under `eachTest`.
    EachTest,
    ThrowawayHome,
    IsolateGitConfig,
    LockdownTransports,
    StripCredentials,
    PreserveVars,
    Chdir,
}

pub enum Helper {
    Isolate(Scope, Box<Options>),
    Chdir(PathBuf),
}

impl Helper {
    pub fn parse(name: HelperName, argument: &Value) -> Result<Self> {
        let mut options = Box::<Options>::default();
        let scope = match name {
            HelperName::Chdir => return Ok(Self::Chdir(argument.path("dir")?)),
            HelperName::EachTest => Scope::EACH_TEST,
            HelperName::ThrowawayHome => Scope::HOME,
            HelperName::IsolateGitConfig => Scope::GIT_CONFIG,
            HelperName::LockdownTransports => Scope::TRANSPORTS,
            HelperName::StripCredentials => Scope::CREDENTIALS,
            HelperName::PreserveVars => {
                options.preserve = argument.list("names", Cache::parse)?;
                Scope::CACHES
            }
            HelperName::Isolate => {
                *options = Options::parse(argument, "options", options::OF_ISOLATE)?;
                Scope::TEST
            }
        };
        Ok(Self::Isolate(scope, options))
    }
}
