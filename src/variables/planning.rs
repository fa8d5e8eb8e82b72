//! The steps from an environment and options to a plan. A later step wins over an earlier one.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::env_files::Line;
use super::git::{self, Sequence};
use super::judge::{Judge, Variable};
use super::placeholder;
use super::plan::Assignment::{self, Fixed, Placeholder, Removed, Setting};
use super::plan::{Edit, Plan, Ruling};
use super::request::{CachePlace, Request, Scope, Sweep};
use super::settings::Source::{HomeDrive, HomeWithoutDrive, InHome, Text};
use super::settings::{self, FloorVariable, Group, PROCESS_HOME, Places, is_set_by_floor};
use crate::base::env::{Name, Snapshot, fold};
use crate::base::error::{Mistake, Result};
use crate::base::throwaway::is_throwaway;
use crate::facts::lineage::{self, Grants};
use crate::options::CREDENTIAL_VARS;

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
        let judge = Judge::new(*self, env, temporary_directory);
        let outer = &judge.outer;
        let mut planning = Planning {
            request: self,
            env,
            judge: &judge,
            grants: outer.clone(),
            let_in: BTreeSet::new(),
            drops_git_sequence: env.get(git::COUNT).is_none() && outer.was_given(git::COUNT, None),
            plan: Plan::default(),
        };
        planning.sweep();
        planning.block_env_files();
        planning.set_settings();
        planning.set_pins();
        for (cache, place) in caches {
            for name in cache.variables() {
                planning.give(name, Some(place.into()), "a preserved cache");
            }
        }
        if self.scope.has_walls {
            planning.adapt_to_walls();
        }
        let given_sequence = planning.set_given();
        planning.open_gits_protocol();
        if self.scope.has_git_config() {
            planning.extend_git_sequence(Sequence::read(&given_sequence)?);
        }
        if self.scope.has_home() || !caches.is_empty() {
            let encoded = Fixed(planning.grants.encode(&self.facts.developer.origin).into());
            let reason = "tells inner floors what this one let in";
            planning.plan.set(lineage::VARIABLE, encoded, reason);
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
        let follows_home = |source| matches!(source, InHome(_) | HomeDrive | HomeWithoutDrive);
        for setting in settings::all().filter(|setting| follows_home(setting.source)) {
            let moves = match env.get(setting.name) {
                Some(value) => old_homes
                    .iter()
                    .any(|old| setting.source.value(old) == value),
                // Without this variable, programs take the account's real home.
                None => setting.source == InHome(""),
            };
            if moves {
                plan.set(setting.name, Setting(setting.source), setting.reason);
            }
        }
        plan
    }

    /// A plan to explain, for which no folder is made.
    pub fn preview(&self, env: &Snapshot) -> Result<Plan> {
        let caches = self.caches(env).unwrap_or_default();
        self.plan(env, &self.facts.temporary_directory(env), &caches)
    }

    /// For each variable in turn, why it stays or goes.
    pub fn reasons(&self, env: &Snapshot) -> Vec<&'static str> {
        let temporary_directory = self.facts.temporary_directory(env);
        let judge = Judge::new(*self, env, &temporary_directory);
        let reason = |(name, value)| judge.variable(&Variable::new(name, value)).reason();
        env.iter().map(reason).collect()
    }

    /// Refuses a `keep` or `unset` of a variable that a floor sets. A caller can ask this before it makes a home.
    pub fn refuse_own_variables(&self) -> Result<()> {
        let both = self.both_options().into_iter();
        for pattern in both.flat_map(|options| options.keep.iter().chain(&options.unset)) {
            if !pattern.is_prefix && is_set_by_floor(&pattern.folded) {
                let (label, name) = (pattern.label.clone(), pattern.folded.clone());
                return Err(Mistake::SetByFloor { label, name }.into());
            }
        }
        Ok(())
    }
}

struct Planning<'a> {
    request: &'a Request<'a>,
    env: &'a Snapshot,
    judge: &'a Judge<'a>,
    /// What this floor and those around it let in.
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
        self.plan.set(name, value.map_or(Removed, Fixed), reason);
    }

    /// Whether an outer floor's options chose the variable's present value, or its absence.
    fn was_given(&self, name: &str) -> bool {
        self.judge.outer.was_given(name, self.env.get(name))
    }

    fn is_chosen(&self, name: &str) -> bool {
        self.was_given(name) || self.let_in.contains(&*fold(name))
    }

    /// Judges each variable of the environment, and removes or replaces those that go.
    fn sweep(&mut self) {
        let sweep = self.request.scope.sweep;
        if sweep == Sweep::Credentials {
            for name in CREDENTIAL_VARS {
                self.plan.set(name, Removed, "a well-known credential");
            }
        }
        let is_only_git = sweep == Sweep::Git;
        if !(is_only_git || self.request.scope.is_whole()) {
            return;
        }
        for (name, value) in self.env.iter() {
            let variable = Variable::new(name, value);
            let folded = &*variable.folded;
            if (is_only_git && !folded.starts_with("GIT_")) || is_set_by_floor(folded) {
                continue;
            }
            match self.judge.variable(&variable) {
                // The floors inside the guard keep what its table lets in, and so must those inside its fallback.
                Ruling::Stays(_) if sweep == Sweep::Table && variable.class.is_none() => {
                    self.grants.keep(folded, value)
                }
                Ruling::Stays(_) => {}
                Ruling::Chosen(_) => {
                    self.grants.keep(folded, value);
                    self.let_in.insert(folded.to_owned());
                }
                ruling @ Ruling::Goes(risk, reason) => {
                    let assignment = self.judge.instead_of_variable(&variable, ruling);
                    if self.judge.is_worth_naming(&variable, ruling, &assignment) {
                        self.plan.withheld.in_shell.insert(name.text().into());
                    }
                    self.note_stand_in(folded, &assignment);
                    let edit = Edit {
                        assignment,
                        risk,
                        reason,
                    };
                    self.plan.edits.insert(name.clone(), edit);
                }
            }
        }
    }

    /// The floors inside this one must leave it.
    fn note_stand_in(&mut self, folded_name: &str, assignment: &Assignment) {
        let value = match assignment {
            Fixed(value) => value,
            Placeholder(text) => OsStr::new(text),
            _ => return,
        };
        self.grants.keep(folded_name, value);
        self.grants.keep(&as_stand_in(folded_name), value);
        if placeholder::is_host(folded_name, assignment) {
            self.plan.withheld.hosts.insert(folded_name.to_owned());
        }
    }

    /// A loader of env files leaves alone a variable that has a value, so each setting that may not load gets one.
    fn block_env_files(&mut self) {
        let (judge, scope) = (self.judge, self.request.scope);
        for name in judge.files.names() {
            let assignment = if scope.is_whole() {
                self.value_against_loaders(name)
            } else if scope == Scope::CREDENTIALS && CREDENTIAL_VARS.contains(&&*name.folded()) {
                let is_withheld = judge.files.lines(name).any(|it| judge.setting(it).goes());
                is_withheld.then(|| Placeholder(placeholder::PLACEHOLDER.into()))
            } else {
                None
            };
            let Some(assignment) = assignment else {
                continue;
            };
            if !matches!(assignment, Fixed(_)) {
                self.plan.withheld.in_files.insert(name.text().into());
            }
            self.note_stand_in(&name.folded(), &assignment);
            self.plan.set(&name.text(), assignment, FROM_ENV_FILE);
        }
    }

    fn value_against_loaders(&mut self, name: &Name) -> Option<Assignment> {
        let (judge, scope) = (self.judge, self.request.scope);
        let folded = &*name.folded();
        for line in judge.files.lines(name) {
            if let Ruling::Chosen(_) = judge.setting(line) {
                // The floors inside this one must leave it too, before and after it is loaded.
                self.grants.give(folded, None);
                self.grants.keep(folded, line.setting.value.as_ref());
            }
        }
        // One variable would override the files of every package, and the guard serves each its own.
        let instead_of = |line: &Line| {
            let new = judge.instead_of_setting(line)?;
            (!scope.has_walls || !line.is_served()).then_some(new)
        };
        match self.env.get(name) {
            None if self.was_given(folded) => None,
            None => judge.files.lines(name).find_map(instead_of),
            // The sweep has judged it.
            Some(_) if self.plan.edits.contains_key(name) => None,
            Some(value) => Some(Fixed(self.value_for_tests(name, value)?.into())),
        }
    }

    /// For a variable that the sweep has left.
    fn value_for_tests(&self, name: &Name, value: &OsStr) -> Option<String> {
        let (judge, facts) = (self.judge, self.request.facts);
        if judge.outer.is_inside_floor() {
            // A floor at the workspace's root could not choose among the values of its packages.
            let is_stand_in = judge.outer.lets_in(&as_stand_in(&name.folded()), value);
            let may_choose =
                is_stand_in && self.request.scope == Scope::PROCESS && !value.is_empty();
            return may_choose.then(|| judge.test_value(name))?;
        }
        // A loader may have run before the floor opened, or in the shell.
        let value = value.to_str()?;
        let mut lines = judge.files.lines(name);
        let source = lines
            .find(|it| it.setting.value == value && !facts.script_literals.has(name, value))?;
        matches!(judge.setting(source), Ruling::Stays(_)).then(|| judge.overriding_value(source))?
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
                && matches!(setting.source, InHome(_))
                && current().is_some_and(is_throwaway);
            if scope.sets(setting.group) || moves_along {
                self.plan
                    .set(setting.name, Setting(setting.source), setting.reason);
            } else if scope == Scope::GIT_CONFIG
                && setting.group == Group::Transports
                && let Text(own) = setting.source
                && current().is_some_and(|current| current != Path::new(own))
            {
                self.plan
                    .set(setting.name, Removed, "an inherited git setting");
            }
        }
    }

    fn leaves_alone(&self, setting: &FloorVariable) -> bool {
        match setting.group {
            Group::Home if matches!(setting.source, InHome("")) => false,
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
        for (text, value) in request.facts.pins().filter(|_| request.scope.has_home()) {
            let name = Name::new(text);
            let is_free = self.env.path(text).is_none_or(|value| {
                self.plan.edits.contains_key(&name)
                    || request.facts.inherited.has(&name, value.as_ref())
            });
            if request.unsets(&name.folded()) {
                self.give(text, None, "listed in unset");
            } else if is_free && !self.is_chosen(text) {
                self.give(text, Some(value.clone()), "an installed program needs it");
            }
        }
    }

    fn adapt_to_walls(&mut self) {
        let reason = "the guard's network wall decides, and names what it stops";
        self.give(git::PROTOCOLS, Some("file:git:http".into()), reason);
        let files = &self.request.facts.env_files;
        let loaded = files
            .iter()
            .filter(|it| !it.is_example && !it.is_for_other_mode);
        for source in [None].into_iter().chain(loaded.map(Some)) {
            self.judge.note_databases(source, &mut self.plan.withheld);
        }
        if let Some(path) = &self.request.facts.path_without_snap {
            let reason = "a snap's launcher cannot start under the guard";
            self.plan.set("PATH", Fixed(path.clone()), reason);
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
                        edit.assignment = Removed;
                    }
                }
            }
            self.give(name, value.as_ref().map(OsString::from), "given in env");
        }
        sequence
    }

    /// The proxy command is the second barrier against `git://`, so it goes where `env` has lifted the first.
    fn open_gits_protocol(&mut self) {
        let planned = |name: &str| self.plan.edits.get(&Name::new(name));
        let protocols = match planned(git::PROTOCOLS) {
            Some(edit) => edit.assignment.value(&Places::default()),
            // An outer floor's `env` gave it.
            None => self.env.get(git::PROTOCOLS).map(OsString::from),
        };
        let allows_git = |list: OsString| list.to_string_lossy().split(':').any(|it| it == "git");
        let is_ours = planned(git::PROXY).is_some_and(|it| matches!(it.assignment, Setting(_)));
        if is_ours && protocols.is_some_and(allows_git) {
            self.plan.set(git::PROXY, Removed, "env allows git://");
        }
    }

    /// The settings given in `env` come first, at the numbers they were given, then an outer floor's, then ours.
    fn extend_git_sequence(&mut self, mut sequence: Sequence) {
        let reason = "git starts no background maintenance";
        for (name, _) in self.env.iter() {
            if git::is_in_sequence(&name.folded()) {
                self.plan.set(&name.text(), Removed, reason);
            }
        }
        if self.drops_git_sequence {
            return self.give(git::COUNT, None, "given in env");
        }

        let outer = &self.judge.outer;
        let mut inherited = Sequence::read(self.env).unwrap_or_default().0;
        inherited.retain(|(key, value)| {
            let is_given_again = sequence.0.iter().any(|it| it.0.eq_ignore_ascii_case(key));
            !is_given_again && outer.was_given(&git::grant_name(key), Some(value))
        });
        sequence.0.extend(inherited);
        for (key, value) in &sequence.0 {
            self.grants.give(&git::grant_name(key), Some(value));
        }

        if !self.request.scope.keeps_git_settings_in_file() {
            sequence.add_own(self.request.facts.project.checkout.as_deref());
        } else if sequence.0.is_empty() {
            return;
        }
        for (name, value) in sequence.into_variables() {
            self.plan.set(&name, Fixed(value), reason);
        }
    }
}

/// The name under which a value is granted a second time, to say that it is not the variable's real one.
fn as_stand_in(folded_name: &str) -> String {
    format!("{folded_name} stands in")
}
