//! `findLeaks`: what a floor would still have to change.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Environments;
use crate::base::env::{self, Name, Snapshot};
use crate::base::error::{At, Result};
use crate::base::paths::{self, is_within};
use crate::base::throwaway::is_throwaway;
use crate::facts::Facts;
use crate::facts::lineage::Grants;
use crate::options::Options;
use crate::variables::git::{self, Sequence};
use crate::variables::settings::{self, FloorVariable, Group, Source};
use crate::variables::{Assignment, Places, Plan, Request, Scope};

/// `paths` must lie in the home.
pub fn find(facts: &Facts, environments: &Environments, paths: &[PathBuf]) -> Result<Vec<String>> {
    let mut leaks = Vec::new();
    for env in &environments.all {
        leaks.extend(in_variables(facts, env)?);
    }
    leaks.sort_unstable();
    leaks.dedup();

    let home = throwaway_home(environments.visible());
    for path in paths {
        let path = std::path::absolute(path).at("resolve", path)?;
        let both = paths::resolve(&path).ok().zip(home);
        if !both.is_some_and(|(destination, home)| is_within(&destination, home)) {
            leaks.push(format!(
                "{} resolves outside the throwaway home",
                path.display()
            ));
        }
    }
    Ok(leaks)
}

/// What a plain `isolate` would do with this environment.
pub fn plan_for(facts: &Facts, env: &Snapshot) -> Result<Plan> {
    let temporary_directory = facts.temporary_directory(env);
    Request::new(Scope::TEST, facts, &Options::default()).plan(env, &temporary_directory, &[])
}

fn in_variables(facts: &Facts, env: &Snapshot) -> Result<Vec<String>> {
    let plan = plan_for(facts, env)?;
    let planned = plan.applied_to(env, &Places::default());
    let mut leaks = Vec::new();
    for (name, edit) in plan.dangers() {
        if env.get(name) != planned.get(name) {
            leaks.push(format!("{} is set: {}", name.text(), edit.reason));
        }
    }

    let grants = Grants::of(env);
    for setting in settings::all() {
        let edit = plan.edits.get(&Name::new(setting.name));
        if edit.is_some_and(|edit| matches!(edit.assignment, Assignment::Setting(_)))
            && !grants.was_given(setting.name, env.get(setting.name))
            && let Some(fault) = fault_of(setting, env.path(setting.name))
        {
            leaks.push(format!("{} {fault}", setting.name));
        }
    }

    let allowed = Sequence::read(&planned)?.0;
    let is_foreign = |setting: &(OsString, OsString)| {
        !allowed.contains(setting) && setting.0 != git::SAFE_DIRECTORY
    };
    let present = Sequence::read(env).unwrap_or_default().0;
    if present.iter().any(is_foreign) {
        leaks.push(format!(
            "{} carries git settings that no floor let in",
            git::COUNT
        ));
    }
    Ok(leaks)
}

fn fault_of(setting: &FloorVariable, value: Option<&Path>) -> Option<&'static str> {
    let Some(value) = value else {
        // Without these a tool falls back to the home, which has a line of its own.
        let follows_home = setting.group == Group::Home
            && matches!(setting.source, Source::InHome(place) if !place.is_empty());
        return (!follows_home).then_some("is not set");
    };
    match setting.source {
        Source::InHome(_) | Source::InTools(_) => {
            let is_inside =
                value.is_absolute() && paths::resolve(value).is_ok_and(|it| is_ours(&it));
            (!is_inside && value != Path::new("/dev/null"))
                .then_some("is outside the throwaway home")
        }
        Source::Text(text) if setting.protects() => {
            (value != Path::new(text)).then_some("has been changed")
        }
        _ => None,
    }
}

/// The floor names its home twice, so it is still known when `env` gave one of the two another value.
fn throwaway_home(env: &Snapshot) -> Option<&Path> {
    let names = [env::HOME, "HOME", "USERPROFILE"].into_iter();
    names
        .filter_map(|name| env.path(name))
        .find(|home| is_ours(home))
}

fn is_ours(path: &Path) -> bool {
    is_throwaway(Path::new(&*paths::fold(&path.to_string_lossy())))
}
