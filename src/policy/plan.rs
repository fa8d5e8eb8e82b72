//! A floor as data: from an environment and options to a list of edits, each with its reason. Nothing here changes
//! the process.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use super::git::{self, Sequence};
use super::settings::{self, Group, Source, is_set_by_floor};
use super::sweep::{self, Fate, Risk};
use super::{Places, Request, Scope};
use crate::base::env::{Change, Name, Snapshot, fold};
use crate::base::error::{Error, Mistake, Result};
use crate::base::lineage::{self, Grants};
use crate::base::secrets::CREDENTIAL_VARS;
use crate::base::throwaway::is_throwaway;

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
        let all = self
            .edits
            .iter()
            .map(|(name, edit)| (name, edit.value.as_deref()));
        all.filter(|(name, value)| env.value(name) != *value)
            .collect()
    }

    pub fn applied_to(&self, env: &Snapshot) -> Snapshot {
        let mut result = env.clone();
        self.changes(env)
            .into_iter()
            .for_each(|change| result.apply(change));
        result
    }

    /// How many variables of the environment it removes or replaces, apart from those that a floor sets.
    pub fn withheld(&self) -> usize {
        let swept = self.edits.values().filter(|edit| edit.risk != Risk::None);
        swept.count()
    }

    pub fn set(&mut self, name: &str, value: Option<OsString>, reason: &'static str) {
        self.edits.insert(
            Name::new(name),
            Edit {
                value,
                risk: Risk::None,
                reason,
            },
        );
    }

    fn give(&mut self, name: &str, value: Option<OsString>, reason: &'static str) {
        self.grants.give(name, value.as_deref());
        self.set(name, value, reason);
    }
}

impl Request<'_> {
    pub fn plan(&self, places: &Places, env: &Snapshot) -> Result<Plan> {
        self.refuse_own_variables()?;
        self.complete(self.sweep(places, env), places, env)
    }

    fn refuse_own_variables(&self) -> Result<()> {
        let all = [self.options, &self.facts.project.config];
        for pattern in all
            .iter()
            .flat_map(|options| options.keep.iter().chain(&options.unset))
        {
            if !pattern.is_prefix && is_set_by_floor(&pattern.folded) {
                let mistake = Error::from(Mistake::SetByFloor {
                    label: pattern.label.clone(),
                    name: pattern.folded.clone(),
                });
                return Err(match &pattern.manifest {
                    Some(file) => Mistake::in_manifest(file, mistake),
                    None => mistake,
                });
            }
        }
        Ok(())
    }

    /// The second half of a plan: what the floor sets.
    fn complete(&self, mut plan: Plan, places: &Places, env: &Snapshot) -> Result<Plan> {
        let outer = Grants::of(env);
        let was_given = |name: &str| outer.was_given(name, env.get(name));
        for setting in settings::all() {
            // What an outer `env` option chose stands, unless this call is about nothing else.
            let insists = (self.scope == Scope::TRANSPORTS && setting.group == Group::Transports)
                || matches!(setting.name, "HOME" | "USERPROFILE");
            if !insists && was_given(setting.name) {
                continue;
            }
            let (current, value) = (env.path(setting.name), || {
                setting
                    .source
                    .value(&places.home, &places.temporary_directory)
            });
            // Git's files live in the home, so they move along with it once an outer floor has isolated git.
            let moves_along = self.scope == Scope::HOME
                && matches!(setting.source, Source::InHome(_))
                && current.is_some_and(is_throwaway);
            if self.scope.sets(setting.group) || moves_along {
                plan.set(setting.name, Some(value()), setting.reason);
            } else if self.scope == Scope::GIT_CONFIG
                && setting.group == Group::Transports
                && current.is_some_and(|current| current != value())
            {
                plan.set(setting.name, None, "an inherited git setting");
            }
        }
        if self.scope.has_home() {
            for (name, root) in self
                .facts
                .toolchain_roots
                .iter()
                .filter(|(name, _)| env.path(name).is_none() && !was_given(name))
            {
                plan.set(
                    name,
                    Some(root.into()),
                    "lets a version manager's shims find their toolchains",
                );
            }
        }
        for (name, value) in &places.pins {
            plan.give(name, Some(value.clone()), "a preserved cache");
        }

        let from_project = self
            .facts
            .project
            .config
            .env
            .iter()
            .filter(|(name, _)| self.scope.is_whole() && !was_given(name));
        let mut given_sequence = Snapshot::default();
        for (name, value) in from_project.chain(&self.options.env) {
            if git::is_in_sequence(&fold(name)) {
                given_sequence.apply((&Name::new(name), value.as_deref().map(OsStr::new)));
            } else {
                plan.give(name, value.as_ref().map(OsString::from), "given in env");
            }
        }
        if self.scope.has_git_config() {
            self.extend_git_sequence(Sequence::read(&given_sequence)?, env, &outer, &mut plan);
        }
        if self.scope.has_home() || !places.pins.is_empty() {
            let encoded = plan.grants.encode(&self.facts.developer.origin);
            plan.set(
                lineage::VARIABLE,
                Some(encoded.into()),
                "tells inner floors what this one let in",
            );
        }
        Ok(plan)
    }

    /// Why a variable that no edit names stays.
    pub fn reason_to_stay(&self, places: &Places, env: &Snapshot, name: &Name) -> &'static str {
        sweep::judge(
            self,
            places,
            &Grants::of(env),
            name,
            env.value(name).unwrap_or_default(),
        )
        .reason
    }

    /// The first half of a plan: what goes. Of the call's options it depends only on `keep` and `unset`, and it does
    /// not depend on the home.
    fn sweep(&self, places: &Places, env: &Snapshot) -> Plan {
        let outer = &Grants::of(env);
        let mut plan = Plan {
            edits: BTreeMap::new(),
            grants: outer.clone(),
        };
        if self.scope == Scope::CREDENTIALS {
            CREDENTIAL_VARS
                .iter()
                .for_each(|name| plan.set(name, None, "a well-known credential"));
        }
        for (name, value) in env.iter() {
            let spelled = name.text();
            let folded = fold(&spelled);
            let in_reach = self.scope.is_whole()
                || (self.scope == Scope::GIT_CONFIG && folded.starts_with("GIT_"));
            if !in_reach || is_set_by_floor(&folded) {
                continue;
            }
            let verdict = sweep::judge(self, places, outer, name, value);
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
            plan.edits.insert(
                name.clone(),
                Edit {
                    value,
                    risk: verdict.risk,
                    reason: verdict.reason,
                },
            );
        }
        plan
    }

    /// The settings given in `env` come first, at the numbers they were given, then an outer floor's, then ours.
    fn extend_git_sequence(
        &self,
        mut sequence: Sequence,
        env: &Snapshot,
        outer: &Grants,
        plan: &mut Plan,
    ) {
        let mut inherited = Sequence::read(env).unwrap_or_default().0;
        inherited.retain(|(key, value)| {
            outer.was_given(&git::grant_name(key), Some(value)) && !sequence.sets(key)
        });
        sequence.0.extend(inherited);
        for (key, value) in &sequence.0 {
            plan.grants.give(&git::grant_name(key), Some(value));
        }

        sequence.turn_maintenance_off();
        // In a container the checkout often belongs to another user, and the setting that allowed it is gone.
        if let Some(checkout) = &self.facts.project.checkout {
            let slashed = checkout
                .to_str()
                .filter(|_| cfg!(windows))
                .map(|path| path.replace('\\', "/").into());
            sequence.push(
                git::SAFE_DIRECTORY,
                slashed.unwrap_or_else(|| OsString::from(checkout)),
            );
        }
        let reason = "git starts no background maintenance";
        for (name, _) in env
            .iter()
            .filter(|(name, _)| git::is_in_sequence(&fold(&name.text())))
        {
            plan.edits.insert(
                name.clone(),
                Edit {
                    value: None,
                    risk: Risk::None,
                    reason,
                },
            );
        }
        sequence
            .into_variables()
            .for_each(|(name, value)| plan.set(&name, Some(value), reason));
    }
}
