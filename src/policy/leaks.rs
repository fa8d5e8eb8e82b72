//! `findLeaks`: what a floor would still have to change.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::git::{self, Sequence};
use super::settings::{self, Group, Source};
use super::{Places, Request, Risk, Scope};
use crate::base::env::{self, Snapshot};
use crate::base::error::Result;
use crate::base::lineage::Grants;
use crate::base::options::Options;
use crate::base::paths;
use crate::base::throwaway::is_throwaway;
use crate::facts::Facts;

pub fn in_environment(facts: &Facts, env: &Snapshot) -> Result<Vec<String>> {
    let temporary_directory = facts.temporary_directory(env);
    let home = throwaway_home(env).unwrap_or(Path::new(""));
    let places = Places::at(home, &temporary_directory);
    let plan = Request::new(Scope::TEST, facts, &Options::default()).plan(&places, env)?;
    let swept = plan.edits.iter().filter(|(name, edit)| {
        edit.risk <= Risk::Redirects && env.value(name) != edit.value.as_deref()
    });
    let mut leaks: Vec<_> = swept
        .map(|(name, edit)| format!("{} is set: {}", name.text(), edit.reason))
        .collect();

    let grants = Grants::of(env);
    for setting in
        settings::all().filter(|setting| !grants.was_given(setting.name, env.get(setting.name)))
    {
        let is_outside = |path: &Path| {
            !path.is_absolute() || !paths::resolve(path).is_ok_and(|path| is_throwaway(&path))
        };
        let fault = match (env.path(setting.name), setting.source) {
            // Without these a tool falls back to the home, which has a line of its own.
            (None, Source::InHome(place)) if setting.group == Group::Home && !place.is_empty() => {
                continue;
            }
            (None, _) => "is not set",
            (Some(path), Source::InHome(_))
                if is_outside(path) && path != Path::new("/dev/null") =>
            {
                "is outside the throwaway home"
            }
            (Some(value), Source::Text(text))
                if setting.group == Group::Transports && value != Path::new(text) =>
            {
                "has been changed"
            }
            _ => continue,
        };
        leaks.push(format!("{} {fault}", setting.name));
    }
    let planned = Sequence::read(&plan.applied_to(env))?.0;
    let is_foreign = |setting: &(OsString, OsString)| {
        !planned.contains(setting) && setting.0 != git::SAFE_DIRECTORY
    };
    if Sequence::read(env)
        .unwrap_or_default()
        .0
        .iter()
        .any(is_foreign)
    {
        leaks.push(format!(
            "{} carries git settings that no floor let in",
            git::COUNT
        ));
    }
    Ok(leaks)
}

/// `paths` are absolute.
pub fn in_paths(env: &Snapshot, paths: &[PathBuf]) -> Result<Vec<String>> {
    let mut leaks = Vec::new();
    for path in paths {
        let resolved = paths::resolve(path)?;
        if !throwaway_home(env).is_some_and(|home| resolved.starts_with(home)) {
            leaks.push(format!(
                "{} resolves outside the throwaway home",
                path.display()
            ));
        }
    }
    Ok(leaks)
}

/// The floor names its home twice, so it is still known when `env` gave one of the two another value.
fn throwaway_home(env: &Snapshot) -> Option<&Path> {
    [env::HOME, "HOME", "USERPROFILE"]
        .into_iter()
        .filter_map(|name| env.path(name))
        .find(|home| is_throwaway(home))
}
