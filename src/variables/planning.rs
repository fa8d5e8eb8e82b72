//! The steps from an environment and options to a plan. A later step wins over an earlier one.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::env_files::is_placeholder;
use super::git::{self, Sequence};
use super::request::Sweep;
use super::settings::{self, Group, Setting, Source, is_set_by_floor};
use super::sweep::{Candidate, Judge, Verdict};
use super::{
    Assignment, CachePlace, Edit, PLACEHOLDER, PROCESS_HOME, Places, Plan, Request, Scope,
};
use crate::base::env::{Name, Snapshot, fold};
use crate::base::error::{Mistake, Result};
use crate::base::secrets::CREDENTIAL_VARS;
use crate::base::throwaway::is_throwaway;
use crate::facts::lineage::{self, Grants};

pub const FROM_ENV_FILE: &str = "an env file would supply your own";

impl Request<'_> {
    pub fn plan(
        &self,
        env: &Snapshot,
        temporary_directory: &Path,
        caches: &[CachePlace],
    ) -> Result<Plan> {
        self.refuse_own_variables()?;
        if self.scope.only_renews_home && env.get(PROCESS_HOME).is_some() {
            return Ok(self.plan_new_home(env));
        }
        let outer = Grants::of(env);
        let mut planning = Planning {
            request: self,
            env,
            outer: &outer,
            grants: outer.clone(),
            let_in: BTreeSet::new(),
            drops_git_sequence: env.get(git::COUNT).is_none() && outer.was_given(git::COUNT, None),
            plan: Plan::default(),
        };
        planning.sweep(temporary_directory);
        planning.block_env_files();
        planning.set_settings();
        planning.set_pins();
        planning.set_caches(caches);
        if self.scope.has_walls {
            planning.adapt_to_walls();
        }
        let given_sequence = planning.set_given();
        planning.open_gits_protocol();
        if self.scope.has_git_config() {
            planning.extend_git_sequence(Sequence::read(&given_sequence)?);
        }
        if self.scope.has_home() || !caches.is_empty() {
            planning.record_lineage();
        }
        Ok(planning.plan)
    }

    /// Moves the variables that name a floor's home, and those that have been pointed at the real one. What the suite
    /// chose stays, and so do the folders of tools, which a file's tests share.
    fn plan_new_home(&self, env: &Snapshot) -> Plan {
        let temporary_directory = self.facts.temporary_directory(env);
        let names = [PROCESS_HOME, "HOME", "USERPROFILE"];
        let homes = names.iter().filter_map(|name| env.path(name));
        let old_homes: Vec<_> = homes
            .filter(|home| is_throwaway(home))
            .chain(self.facts.developer.homes())
            .map(|home| Places::at(home, &temporary_directory))
            .collect();
        let mut plan = Plan::default();
        for setting in settings::all().filter(|setting| setting.source.follows_home()) {
            let moves = match env.get(setting.name) {
                Some(value) => old_homes
                    .iter()
                    .any(|old| setting.source.value(old) == value),
                // Without this variable, programs take the account's real home.
                None => setting.source == Source::InHome(""),
            };
            if moves {
                let assignment = Assignment::Setting(setting.source);
                plan.set(setting.name, assignment, setting.reason);
            }
        }
        plan
    }

    /// A plan to explain, for which no folder is made.
    pub fn preview(&self, env: &Snapshot) -> Result<Plan> {
        let caches = self.caches(env).unwrap_or_default();
        self.plan(env, &self.facts.temporary_directory(env), &caches)
    }

    /// Refuses a `keep` or `unset` of a variable that a floor sets. A caller can ask this before it makes a home.
    pub fn refuse_own_variables(&self) -> Result<()> {
        for options in [self.options, &self.facts.project.config] {
            for pattern in options.keep.iter().chain(&options.unset) {
                if !pattern.is_prefix && is_set_by_floor(&pattern.folded) {
                    return Err(Mistake::SetByFloor {
                        label: pattern.label.clone(),
                        name: pattern.folded.clone(),
                    }
                    .into());
                }
            }
        }
        Ok(())
    }
}

struct Planning<'a> {
    request: &'a Request<'a>,
    env: &'a Snapshot,
    /// What the floors around this one let in.
    outer: &'a Grants,
    /// That, and what this one lets in.
    grants: Grants,
    /// The folded names of the variables that stay because someone chose their value.
    let_in: BTreeSet<String>,
    /// The option `env` of this floor or an outer one removes `GIT_CONFIG_COUNT`.
    drops_git_sequence: bool,
    plan: Plan,
}

impl Planning<'_> {
    fn give(&mut self, name: &str, value: Option<OsString>, reason: &'static str) {
        self.grants.give(name, value.as_deref());
        self.plan.set(name, value.into(), reason);
    }

    /// Whether an outer floor's options chose the variable's present value, or its absence.
    fn was_given(&self, name: &str) -> bool {
        self.outer.was_given(name, self.env.get(name))
    }

    fn is_chosen(&self, name: &str) -> bool {
        self.was_given(name) || self.let_in.contains(&*fold(name))
    }

    /// Judges each variable of the environment, and removes or replaces those that go.
    fn sweep(&mut self, temporary_directory: &Path) {
        let is_only_git = match self.request.scope.sweep {
            Sweep::Nothing => return,
            Sweep::Credentials => {
                for name in CREDENTIAL_VARS {
                    self.plan
                        .set(name, Assignment::Removed, "a well-known credential");
                }
                return;
            }
            Sweep::Git => true,
            Sweep::Known | Sweep::Allowlist => false,
        };
        let judge = Judge {
            request: self.request,
            temporary_directory,
            outer: self.outer,
        };
        for (name, value) in self.env.iter() {
            let variable = Candidate::new(name, value);
            let folded = &*variable.folded;
            if (is_only_git && !folded.starts_with("GIT_")) || is_set_by_floor(folded) {
                continue;
            }
            match judge.verdict(&variable) {
                Verdict::Stays(_) => {}
                Verdict::Chosen(_) => {
                    self.grants.keep(folded, value);
                    self.let_in.insert(folded.to_owned());
                }
                Verdict::Goes(risk, reason) => {
                    let replacement = self.request.instead_of(&variable);
                    if let Some(replacement) = &replacement {
                        self.grants.keep(folded, replacement.as_ref());
                    }
                    let edit = Edit {
                        assignment: replacement.into(),
                        risk,
                        reason,
                    };
                    self.plan.edits.insert(name.clone(), edit);
                }
            }
        }
    }

    /// A loader of env files leaves alone a variable that has a value, so each setting that may not load gets one.
    fn block_env_files(&mut self) {
        let request = self.request;
        let is_stripped =
            |name: &str| request.scope == Scope::CREDENTIALS && CREDENTIAL_VARS.contains(&name);
        if !request.scope.is_whole() && request.scope != Scope::CREDENTIALS {
            return;
        }
        for name in request.names_in_files() {
            let folded = &*name.folded();
            let mut withheld = None;
            for (file, setting) in request.settings_in_files(name) {
                match request.judge_setting(file, setting) {
                    Verdict::Stays(_) => {}
                    Verdict::Chosen(_) => {
                        // The floors inside this one must leave it too, before and after it is loaded.
                        self.grants.give(folded, None);
                        self.grants.keep(folded, setting.value.as_ref());
                    }
                    // One variable would override the files of every package, and the guard serves each its own.
                    Verdict::Goes(..) if request.scope.has_walls && request.is_served(file) => {}
                    Verdict::Goes(..) => withheld = withheld.or(Some(setting)),
                }
            }
            let value = match (self.env.get(name).and_then(OsStr::to_str), withheld) {
                (_, Some(_)) if is_stripped(folded) => PLACEHOLDER.to_owned(),
                _ if !request.scope.is_whole() => continue,
                // A floor at the workspace's root could not choose among the fakes of its packages.
                (Some(value), _) if is_placeholder(value) && request.scope == Scope::PROCESS => {
                    request.replacement(name, value).value().to_owned()
                }
                // The sweep has judged a variable that is present.
                (_, Some(setting)) if self.env.get(name).is_none() && !self.was_given(folded) => {
                    request.replacement(name, &setting.value).value().to_owned()
                }
                _ => continue,
            };
            if self.env.get(name) != Some(value.as_ref()) || is_stripped(folded) {
                self.grants.keep(folded, value.as_ref());
                self.plan
                    .set(&name.text(), Some(value).into(), FROM_ENV_FILE);
            }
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
                self.plan.set(
                    setting.name,
                    Assignment::Setting(setting.source),
                    setting.reason,
                );
            } else if scope == Scope::GIT_CONFIG
                && setting.group == Group::Transports
                && let Source::Text(own) = setting.source
                && current().is_some_and(|current| current != Path::new(own))
            {
                self.plan.set(
                    setting.name,
                    Assignment::Removed,
                    "an inherited git setting",
                );
            }
        }
    }

    fn leaves_alone(&self, setting: &Setting) -> bool {
        match setting.group {
            Group::Home if matches!(setting.source, Source::InHome("")) => false,
            // What an outer `env` option chose stands, except against `lockdownTransports`.
            Group::Transports if self.request.scope == Scope::TRANSPORTS => false,
            Group::Overrides => {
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
                    || request.facts.inherited.has(&name, value.as_ref())
            });
            if request.unsets(&name.folded()) {
                self.give(&pin.name, None, "listed in unset");
            } else if is_free && !self.is_chosen(&pin.name) {
                self.give(&pin.name, Some(pin.value.clone()), pin.reason);
            }
        }
    }

    fn set_caches(&mut self, caches: &[CachePlace]) {
        for (cache, place) in caches {
            for name in cache.variables() {
                self.give(name, Some(place.into()), "a preserved cache");
            }
        }
    }

    fn adapt_to_walls(&mut self) {
        let reason = "the guard's network wall decides, and names what it stops";
        self.give(git::PROTOCOLS, Some("file:git:http".into()), reason);
        if let Some(path) = &self.request.facts.path_without_snap {
            let reason = "a snap's launcher cannot start under the guard";
            self.plan
                .set("PATH", Assignment::Fixed(path.clone()), reason);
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
            if folded == git::COUNT {
                self.drops_git_sequence = value.is_none();
            }
            if git::is_in_sequence(&folded) {
                sequence.apply((&Name::new(name), value.as_deref().map(OsStr::new)));
                continue;
            }
            // Of two spellings of one of its settings, npm would take either.
            if folded.starts_with("NPM_CONFIG_") {
                for (other, edit) in &mut self.plan.edits {
                    if other.folded() == folded {
                        edit.assignment = Assignment::Removed;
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
        let protocols = match self.plan.assignment_of(git::PROTOCOLS) {
            Some(Assignment::Fixed(given)) => Some(given.as_os_str()),
            Some(_) => None,
            // An outer floor's `env` gave it.
            None => self.env.get(git::PROTOCOLS),
        };
        let protocols = protocols.unwrap_or_default().to_string_lossy();
        let is_ours = matches!(
            self.plan.assignment_of(git::PROXY),
            Some(Assignment::Setting(_))
        );
        if is_ours && protocols.split(':').any(|protocol| protocol == "git") {
            self.plan.set(
                git::PROXY,
                Assignment::Removed,
                "env allows git's own protocol",
            );
        }
    }

    /// The settings given in `env` come first, at the numbers they were given, then an outer floor's, then ours.
    fn extend_git_sequence(&mut self, mut sequence: Sequence) {
        let reason = "git starts no background maintenance";
        for (name, _) in self.env.iter() {
            if git::is_in_sequence(&name.folded()) {
                self.plan.set(&name.text(), Assignment::Removed, reason);
            }
        }
        if self.drops_git_sequence {
            return self.give(git::COUNT, None, "given in env");
        }

        let mut inherited = Sequence::read(self.env).unwrap_or_default().0;
        inherited.retain(|(key, value)| {
            self.outer.was_given(&git::grant_name(key), Some(value)) && !sequence.sets(key)
        });
        sequence.0.extend(inherited);
        for (key, value) in &sequence.0 {
            self.grants.give(&git::grant_name(key), Some(value));
        }

        sequence.turn_maintenance_off();
        if let Some(checkout) = &self.request.facts.project.checkout {
            sequence.trust(checkout);
        }
        for (name, value) in sequence.into_variables() {
            self.plan.set(&name, Assignment::Fixed(value), reason);
        }
    }

    fn record_lineage(&mut self) {
        let mut origin = self.request.facts.developer.origin.clone();
        if self.request.scope.has_walls
            && let Ok(hidden) = std::env::join_paths(self.request.hidden())
            && !hidden.is_empty()
        {
            origin.set(lineage::HIDDEN, hidden);
        }
        let encoded = self.grants.encode(&origin);
        let reason = "tells inner floors what this one let in";
        self.plan
            .set(lineage::VARIABLE, Some(encoded).into(), reason);
    }
}
