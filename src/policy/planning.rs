//! The steps from an environment and options to a plan. A later step wins over an earlier one.

use std::ffi::{OsStr, OsString};

use super::git::{self, Sequence};
use super::request::Sweep;
use super::settings::{self, Group, Setting, Source, is_set_by_floor};
use super::sweep::{Fate, Judge};
use super::{Edit, Places, Plan, Request, Scope, fallback};
use crate::base::caches::CACHES;
use crate::base::env::{Name, Snapshot, fold};
use crate::base::error::{Error, Mistake, Result};
use crate::base::lineage::{self, Grants};
use crate::base::secrets::CREDENTIAL_VARS;
use crate::base::throwaway::is_throwaway;

impl Request<'_> {
    pub fn plan(&self, places: &Places, env: &Snapshot) -> Result<Plan> {
        self.complete(self.sweep(places, env), places, env)
    }

    /// The first half of a plan, and the costly one: what goes. Of the call it depends only on the scope, `keep`,
    /// `unset` and the temporary directory.
    pub fn sweep(&self, places: &Places, env: &Snapshot) -> Plan {
        let outer = Grants::of(env);
        let mut planning = Planning {
            request: self,
            places,
            env,
            outer: &outer,
            plan: Plan::default(),
        };
        planning.plan.grants = outer.clone();
        planning.sweep();
        planning.plan
    }

    /// The second half, from the sweep of the same environment.
    pub fn complete(&self, swept: Plan, places: &Places, env: &Snapshot) -> Result<Plan> {
        self.refuse_own_variables()?;
        let mut planning = Planning {
            request: self,
            places,
            env,
            outer: &Grants::of(env),
            plan: swept,
        };
        planning.block_env_files();
        planning.set_settings();
        planning.set_pins();
        let given_sequence = planning.set_given();
        planning.open_gits_protocol();
        if self.scope.has_git_config() {
            planning.extend_git_sequence(Sequence::read(&given_sequence)?);
        }
        planning.record_lineage();
        Ok(planning.plan)
    }

    /// Why a variable that no edit names stays.
    pub fn reason_to_stay(&self, places: &Places, env: &Snapshot, name: &Name) -> &'static str {
        let outer = Grants::of(env);
        let value = env.value(name).unwrap_or_default();
        let judge = Judge::new(self, places, &outer);
        let is_inherited = self.facts.is_inherited(name, value);
        judge.verdict(name, value, is_inherited).reason
    }

    /// The part of planning that needs no home, for a caller that would rather not make one in vain.
    pub fn refuse_own_variables(&self) -> Result<()> {
        for options in [self.options, &self.facts.project.config] {
            for pattern in options.keep.iter().chain(&options.unset) {
                if pattern.is_prefix || !is_set_by_floor(&pattern.folded) {
                    continue;
                }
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
}

struct Planning<'a> {
    request: &'a Request<'a>,
    places: &'a Places,
    env: &'a Snapshot,
    /// What the floors around this one let in.
    outer: &'a Grants,
    plan: Plan,
}

impl Planning<'_> {
    fn give(&mut self, name: &str, value: Option<OsString>, reason: &'static str) {
        self.plan.grants.give(name, value.as_deref());
        self.plan.set(name, value, reason);
    }

    /// Whether an outer floor's options chose the variable's present value, or its absence.
    fn was_given(&self, name: &str) -> bool {
        self.outer.has_given() && self.outer.was_given(name, self.env.get(name))
    }

    fn is_chosen(&self, name: &str) -> bool {
        self.was_given(name)
            || (!self.plan.let_in.is_empty() && self.plan.let_in.contains(&*fold(name)))
    }

    /// What goes.
    fn sweep(&mut self) {
        let is_only_git = match self.request.scope.sweep {
            Sweep::Nothing => return,
            Sweep::Credentials => {
                for name in CREDENTIAL_VARS {
                    self.plan.set(name, None, "a well-known credential");
                }
                return;
            }
            Sweep::Git => true,
            Sweep::Known | Sweep::Allowlist => false,
        };
        let judge = Judge::new(self.request, self.places, self.outer);
        let inherited = &self.request.facts.inherited;
        for (name, value, is_inherited) in self.env.compared_with(inherited) {
            let folded = name.folded();
            if (is_only_git && !folded.starts_with("GIT_")) || is_set_by_floor(&folded) {
                continue;
            }
            let verdict = judge.verdict(name, value, is_inherited);
            let value = match verdict.fate {
                Fate::Stays => continue,
                Fate::Chosen => {
                    self.plan.grants.keep(&folded, value);
                    self.plan.let_in.insert(folded.into_owned());
                    continue;
                }
                Fate::Removed => None,
                Fate::Replaced(placeholder) => {
                    self.plan.grants.keep(&folded, placeholder.as_ref());
                    Some(placeholder.into())
                }
            };
            let edit = Edit {
                value,
                risk: verdict.risk,
                reason: verdict.reason,
            };
            self.plan.edits.insert(name.clone(), edit);
        }
    }

    /// A loader of env files leaves alone a variable that has a value, so each real secret in them gets one.
    fn block_env_files(&mut self) {
        let request = self.request;
        let files = &request.facts.env_files;
        for name in files.secrets.names() {
            let folded = name.folded();
            let is_stripped =
                request.scope == Scope::CREDENTIALS && CREDENTIAL_VARS.contains(&&*folded);
            // The sweep has judged one that is present.
            let is_open = request.scope.is_whole()
                && self.env.value(name).is_none()
                && !self.was_given(&folded);
            let placeholder = if request.keeps_by_name(&folded) {
                // The floors inside this one must leave it too, before and after it is loaded.
                self.plan.grants.give(&folded, None);
                for value in files.secrets.of(name) {
                    self.plan.grants.keep(&folded, value.as_ref());
                }
                continue;
            } else if request.unsets(&folded) {
                self.plan.grants.give(&folded, None);
                continue;
            } else if is_stripped {
                fallback::PLACEHOLDER.to_owned()
            } else if is_open {
                fallback::for_secret(files, name)
            } else {
                continue;
            };
            self.plan.grants.keep(&folded, placeholder.as_ref());
            let reason = "an env file would supply the real one";
            self.plan
                .set(&name.text(), Some(placeholder.into()), reason);
        }
    }

    fn set_settings(&mut self) {
        let scope = self.request.scope;
        for setting in settings::all() {
            let current = || self.env.path(setting.name);
            if self.leaves_alone(setting) {
                continue;
            }
            // Git's files live in the home, so they move along with it once an outer floor has isolated git.
            let moves_along = scope == Scope::HOME
                && matches!(setting.source, Source::InHome(_))
                && current().is_some_and(is_throwaway);
            if scope.sets(setting.group) || moves_along {
                let value = setting.source.value(self.places);
                self.plan.set(setting.name, Some(value), setting.reason);
                if setting.source.follows_home() {
                    let name = Name::new(setting.name);
                    self.plan.paths_in_home.insert(name, setting.source);
                }
            } else if scope == Scope::GIT_CONFIG && setting.group == Group::Transports {
                let own = setting.source.value(self.places);
                if current().is_some_and(|current| current != own) {
                    self.plan
                        .set(setting.name, None, "an inherited git setting");
                }
            }
        }
    }

    fn leaves_alone(&self, setting: &Setting) -> bool {
        match setting.group {
            Group::Home if matches!(setting.source, Source::InHome("")) => false,
            // What an outer `env` option chose stands, unless this call is about nothing else.
            Group::Transports if self.request.scope == Scope::TRANSPORTS => false,
            Group::StandIns => {
                !setting.is_needed(self.request.facts, self.env) || self.is_chosen(setting.name)
            }
            _ => self.was_given(setting.name),
        }
    }

    fn set_pins(&mut self) {
        let request = self.request;
        for pin in request.facts.pins().filter(|_| request.scope.has_home()) {
            let name = Name::new(&pin.name);
            let is_free = self.env.path(&pin.name).is_none_or(|value| {
                self.plan.edits.contains_key(&name)
                    || request.facts.is_inherited(&name, value.as_ref())
            });
            if request.unsets(&name.folded()) {
                self.give(&pin.name, None, "listed in unset");
            } else if is_free && !self.is_chosen(&pin.name) {
                self.give(&pin.name, Some(pin.value.clone()), pin.reason);
            }
        }
        for (variable, value) in &self.places.pins {
            let cache = CACHES.iter().find(|cache| cache.variable == *variable);
            let other = cache.and_then(|cache| cache.other_variable);
            for name in [*variable].into_iter().chain(other) {
                self.give(name, Some(value.clone()), "a preserved cache");
            }
        }
    }

    /// Applies the `env` options, and returns the part of them that is git's sequence of settings.
    fn set_given(&mut self) -> Snapshot {
        let request = self.request;
        let mut given: Vec<_> = request.facts.project.config.env.iter().collect();
        given.retain(|(name, _)| request.scope.is_whole() && !self.was_given(name));
        given.extend(&request.options.env);

        let mut sequence = Snapshot::default();
        for (name, value) in given {
            let folded = fold(name);
            if git::is_in_sequence(&folded) {
                sequence.apply((&Name::new(name), value.as_deref().map(OsStr::new)));
                continue;
            }
            // Of two spellings of one of its settings, npm would take either.
            if folded.starts_with("NPM_CONFIG_") {
                for (other, edit) in &mut self.plan.edits {
                    if other.folded() == folded {
                        edit.value = None;
                        self.plan.paths_in_home.remove(other);
                    }
                }
            }
            self.give(name, value.as_ref().map(OsString::from), "given in env");
        }
        sequence
    }

    /// The proxy command is the second barrier against `git://`, so it goes where `env` has lifted the first.
    fn open_gits_protocol(&mut self) {
        if !self.request.scope.sets(Group::Transports) {
            return;
        }
        // Without an edit, the value is one that an outer floor's `env` gave.
        let protocols = match self.plan.edits.get(&Name::new(git::PROTOCOLS)) {
            Some(edit) => edit.value.as_deref(),
            None => self.env.get(git::PROTOCOLS),
        };
        let protocols = protocols.unwrap_or_default().to_string_lossy();
        if !protocols.split(':').any(|protocol| protocol == "git") {
            return;
        }
        let proxy = self.plan.edits.get(&Name::new(git::PROXY));
        if proxy.is_some_and(|edit| edit.value.as_deref() == Some(git::REFUSAL.as_ref())) {
            self.plan
                .set(git::PROXY, None, "env allows git's own protocol");
        }
    }

    /// The settings given in `env` come first, at the numbers they were given, then an outer floor's, then ours.
    fn extend_git_sequence(&mut self, mut sequence: Sequence) {
        let mut inherited = Sequence::read(self.env).unwrap_or_default().0;
        inherited.retain(|(key, value)| {
            self.outer.was_given(&git::grant_name(key), Some(value)) && !sequence.sets(key)
        });
        sequence.0.extend(inherited);
        for (key, value) in &sequence.0 {
            self.plan.grants.give(&git::grant_name(key), Some(value));
        }

        sequence.turn_maintenance_off();
        if let Some(checkout) = &self.request.facts.project.checkout {
            sequence.trust(checkout);
        }
        let reason = "git starts no background maintenance";
        for (name, _) in self.env.iter() {
            if git::is_in_sequence(&name.folded()) {
                self.plan.set(&name.text(), None, reason);
            }
        }
        for (name, value) in sequence.into_variables() {
            self.plan.set(&name, Some(value), reason);
        }
    }

    fn record_lineage(&mut self) {
        if self.request.scope.has_home() || !self.places.pins.is_empty() {
            let encoded = self
                .plan
                .grants
                .encode(&self.request.facts.developer.origin);
            let reason = "tells inner floors what this one let in";
            self.plan
                .set(lineage::VARIABLE, Some(encoded.into()), reason);
        }
    }
}
