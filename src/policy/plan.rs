//! A floor as data: from an environment and options to a list of edits, each with its reason. Nothing here changes
//! the process.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::git::{self, Sequence};
use super::lineage::{self, Grants};
use super::rules::CREDENTIAL_VARS;
use super::settings::{self, Group, Source, is_set_by_floor};
use super::sweep::{self, Fate, Risk};
use crate::context::Context;
use crate::env::{Change, Name, Snapshot, fold};
use crate::error::Result;
use crate::home::is_throwaway;
use crate::options::Options;

/// How much of the policy a call asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layer {
    Caches,
    Credentials,
    Transports,
    Home,
    /// The home and git's settings, which live in it.
    GitConfig,
    /// All of the above, and the sweep.
    Test,
    /// The test floor, and of the other variables only the allowlist.
    Process,
}

impl Layer {
    pub fn is_whole(self) -> bool {
        matches!(self, Self::Test | Self::Process)
    }

    pub fn has_home(self) -> bool {
        self.sets(Group::Home)
    }

    pub fn has_git_config(self) -> bool {
        self.sets(Group::GitConfig)
    }

    fn sets(self, group: Group) -> bool {
        self.is_whole()
            || matches!(
                (self, group),
                (Self::Home | Self::GitConfig, Group::Home)
                    | (Self::GitConfig, Group::GitConfig)
                    | (Self::Transports, Group::Transports)
            )
    }
}

pub struct Floor<'a> {
    pub layer: Layer,
    pub context: &'a Context,
    /// Those of the call. The project's are in the context.
    pub options: &'a Options,
    /// Unused by a layer without a home.
    pub home: &'a Path,
    pub temporary_directory: &'a Path,
    /// The variables of preserved caches, with their values.
    pub pins: &'a [(&'static str, OsString)],
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub value: Option<OsString>,
    pub risk: Risk,
    pub reason: &'static str,
}

#[derive(Clone, Default)]
pub struct Plan {
    pub edits: BTreeMap<Name, Edit>,
    grants: Grants,
}

impl Plan {
    /// The edits that make a difference to `env`.
    pub fn changes<'a>(&'a self, env: &Snapshot) -> Vec<Change<'a>> {
        let all = self.edits.iter().map(|(name, edit)| (name, edit.value.as_deref()));
        all.filter(|(name, value)| env.value(name) != *value).collect()
    }

    pub fn applied_to(&self, env: &Snapshot) -> Snapshot {
        let mut result = env.clone();
        self.changes(env).into_iter().for_each(|change| result.apply(change));
        result
    }

    pub fn set(&mut self, name: &str, value: Option<OsString>, reason: &'static str) {
        self.edits.insert(Name::new(name), Edit { value, risk: Risk::None, reason });
    }

    fn give(&mut self, name: &str, value: Option<OsString>, reason: &'static str) {
        self.grants.give(name, value.as_deref());
        self.set(name, value, reason);
    }
}

impl Floor<'_> {
    pub fn plan(&self, env: &Snapshot) -> Result<Plan> {
        self.complete(self.sweep(env), env)
    }

    /// The second half of a plan: what the floor sets.
    pub fn complete(&self, mut plan: Plan, env: &Snapshot) -> Result<Plan> {
        let outer = Grants::of(env);
        let was_given = |name: &str| outer.was_given(name, env.get(name));
        for setting in settings::all() {
            // What an outer `env` option chose stands, unless this call is about nothing else.
            let insists = matches!((self.layer, setting.group), (Layer::Transports, Group::Transports))
                || matches!(setting.name, "HOME" | "USERPROFILE");
            if !insists && was_given(setting.name) {
                continue;
            }
            let (current, value) =
                (env.path(setting.name), || setting.source.value(self.home, self.temporary_directory));
            // Git's files live in the home, so they move along with it once an outer floor has isolated git.
            let moves_along = self.layer == Layer::Home
                && matches!(setting.source, Source::InHome(_))
                && current.is_some_and(is_throwaway);
            if self.layer.sets(setting.group) || moves_along {
                plan.set(setting.name, Some(value()), setting.reason);
            } else if self.layer == Layer::GitConfig
                && setting.group == Group::Transports
                && current.is_some_and(|current| current != value())
            {
                plan.set(setting.name, None, "an inherited git setting");
            }
        }
        if self.layer.has_home() {
            for (name, root) in
                self.context.toolchain_roots.iter().filter(|(name, _)| env.path(name).is_none() && !was_given(name))
            {
                plan.set(name, Some(root.into()), "lets a version manager's shims find their toolchains");
            }
        }
        for (name, value) in self.pins {
            plan.give(name, Some(value.clone()), "a preserved cache");
        }

        let from_project =
            self.context.project.config.env.iter().filter(|(name, _)| self.layer.is_whole() && !was_given(name));
        let mut given_sequence = Snapshot::default();
        for (name, value) in from_project.chain(&self.options.env) {
            if git::is_in_sequence(&fold(name)) {
                given_sequence.apply((&Name::new(name), value.as_deref().map(OsStr::new)));
            } else {
                plan.give(name, value.as_ref().map(OsString::from), "given in env");
            }
        }
        if self.layer.has_git_config() {
            self.extend_git_sequence(Sequence::read(&given_sequence)?, env, &outer, &mut plan);
        }
        if self.layer.has_home() || !self.pins.is_empty() {
            let encoded = plan.grants.encode(&self.context.developer.origin);
            plan.set(lineage::VARIABLE, Some(encoded.into()), "tells inner floors what this one let in");
        }
        Ok(plan)
    }

    /// Why a variable that no edit names stays.
    pub fn reason_to_stay(&self, env: &Snapshot, name: &Name) -> &'static str {
        sweep::judge(self, &Grants::of(env), name, env.value(name).unwrap_or_default()).reason
    }

    /// The first half of a plan: what goes. Of the call's options it depends only on `keep` and `unset`, and it does
    /// not depend on the home.
    pub fn sweep(&self, env: &Snapshot) -> Plan {
        let outer = &Grants::of(env);
        let mut plan = Plan { edits: BTreeMap::new(), grants: outer.clone() };
        if self.layer == Layer::Credentials {
            CREDENTIAL_VARS.iter().for_each(|name| plan.set(name, None, "a well-known credential"));
        }
        for (name, value) in env.iter() {
            let spelled = name.text();
            let folded = fold(&spelled);
            let in_reach = self.layer.is_whole() || (self.layer == Layer::GitConfig && folded.starts_with("GIT_"));
            if !in_reach || is_set_by_floor(&folded) {
                continue;
            }
            let verdict = sweep::judge(self, outer, name, value);
            let value = match verdict.fate {
                Fate::Stays => continue,
                Fate::Kept => {
                    plan.grants.keep(&folded, value);
                    continue;
                }
                Fate::Removed => None,
                Fate::Replaced(placeholder) => {
                    plan.grants.keep(&folded, placeholder.as_ref());
                    Some(placeholder.into())
                }
            };
            plan.edits.insert(name.clone(), Edit { value, risk: verdict.risk, reason: verdict.reason });
        }
        plan
    }

    /// The settings given in `env` come first, at the numbers they were given, then an outer floor's, then ours.
    fn extend_git_sequence(&self, mut sequence: Sequence, env: &Snapshot, outer: &Grants, plan: &mut Plan) {
        let mut inherited = Sequence::read(env).unwrap_or_default().0;
        inherited.retain(|(key, value)| outer.was_given(&git::grant_name(key), Some(value)) && !sequence.sets(key));
        sequence.0.extend(inherited);
        for (key, value) in &sequence.0 {
            plan.grants.give(&git::grant_name(key), Some(value));
        }

        sequence.turn_maintenance_off();
        // In a container the checkout often belongs to another user, and the setting that allowed it is gone.
        if let Some(checkout) = &self.context.project.checkout {
            let slashed = checkout.to_str().filter(|_| cfg!(windows)).map(|path| path.replace('\\', "/").into());
            sequence.push(git::SAFE_DIRECTORY, slashed.unwrap_or_else(|| OsString::from(checkout)));
        }
        let reason = "git starts no background maintenance";
        for (name, _) in env.iter().filter(|(name, _)| git::is_in_sequence(&fold(&name.text()))) {
            plan.edits.insert(name.clone(), Edit { value: None, risk: Risk::None, reason });
        }
        sequence.into_variables().for_each(|(name, value)| plan.set(&name, Some(value), reason));
    }
}
