//! `findLeaks`: what a floor would still have to change.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::git::{self, Sequence};
use super::settings::{self, Group, Setting, Source};
use super::{Places, Plan, Request, Risk, Scope};
use crate::base::env::{self, Name, Snapshot};
use crate::base::error::Result;
use crate::base::lineage::Grants;
use crate::base::options::Options;
use crate::base::paths::{self, is_within};
use crate::base::throwaway::is_throwaway;
use crate::facts::{Destinations, Facts};

/// The paths of which `find` must be told where they lead.
pub fn paths_to_resolve<'a>(environments: &'a [Snapshot], paths: &'a [PathBuf]) -> Vec<&'a Path> {
    let mut all: Vec<_> = paths.iter().map(PathBuf::as_path).collect();
    for env in environments {
        all.extend(settings::all().filter_map(|setting| env.path(setting.name)));
    }
    all
}

/// `paths` are absolute, and must lie in the home of the environment at `visible`.
pub fn find(
    facts: &Facts,
    environments: &[Snapshot],
    visible: usize,
    paths: &[PathBuf],
    destinations: &Destinations,
) -> Result<Vec<String>> {
    let mut leaks = Vec::new();
    for env in environments {
        leaks.extend(in_variables(facts, env, destinations)?);
    }
    leaks.sort_unstable();
    leaks.dedup();
    let home = throwaway_home(&environments[visible]);
    for path in paths {
        let both = destinations.get(path).zip(home);
        if !both.is_some_and(|(destination, home)| is_within(destination, home)) {
            leaks.push(format!(
                "{} resolves outside the throwaway home",
                path.display()
            ));
        }
    }
    Ok(leaks)
}

fn in_variables(facts: &Facts, env: &Snapshot, destinations: &Destinations) -> Result<Vec<String>> {
    let home = throwaway_home(env).unwrap_or(Path::new(""));
    let places = Places::at(home, &facts.temporary_directory(env));
    let plan = Request::new(Scope::TEST, facts, &Options::default()).plan(&places, env)?;
    let mut leaks = Vec::new();
    for (name, edit) in &plan.edits {
        if edit.risk <= Risk::Redirects && env.value(name) != edit.value.as_deref() {
            leaks.push(format!("{} is set: {}", name.text(), edit.reason));
        }
    }

    let grants = Grants::of(env);
    for setting in settings::all() {
        let edit = plan.edits.get(&Name::new(setting.name));
        let is_due = edit.is_some_and(|edit| edit.value.is_some() && edit.risk == Risk::None);
        let current = env.get(setting.name);
        if is_due
            && !grants.was_given(setting.name, current)
            && let Some(fault) = fault_of(setting, env.path(setting.name), destinations)
        {
            leaks.push(format!("{} {fault}", setting.name));
        }
    }
    if has_foreign_git_settings(&plan, env)? {
        leaks.push(format!(
            "{} carries git settings that no floor let in",
            git::COUNT
        ));
    }
    Ok(leaks)
}

fn fault_of(
    setting: &Setting,
    value: Option<&Path>,
    destinations: &Destinations,
) -> Option<&'static str> {
    let Some(value) = value else {
        // Without these a tool falls back to the home, which has a line of its own.
        let follows_home = setting.group == Group::Home
            && matches!(setting.source, Source::InHome(place) if !place.is_empty());
        return (!follows_home).then_some("is not set");
    };
    match setting.source {
        Source::InHome(_) | Source::InTools(_) => {
            let is_inside = destinations.get(value).is_some_and(is_ours);
            (!is_inside && value != Path::new("/dev/null"))
                .then_some("is outside the throwaway home")
        }
        Source::Text(text) if matches!(setting.group, Group::Transports | Group::StandIns) => {
            (value != Path::new(text)).then_some("has been changed")
        }
        _ => None,
    }
}

fn has_foreign_git_settings(plan: &Plan, env: &Snapshot) -> Result<bool> {
    let planned = Sequence::read(&plan.applied_to(env))?.0;
    let is_foreign = |setting: &(OsString, OsString)| {
        !planned.contains(setting) && setting.0 != git::SAFE_DIRECTORY
    };
    let present = Sequence::read(env).unwrap_or_default().0;
    Ok(present.iter().any(is_foreign))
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
