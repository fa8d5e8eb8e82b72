//! The floor that takes a test's place while its late work may run, and under exit handlers.

use std::collections::BTreeSet;

use super::Environments;
use super::env_diff::EnvDiff;
use super::planner::Planner;
use super::process::live_home;
use crate::base::env::{Snapshot, fold};
use crate::base::error::Result;
use crate::facts::Facts;
use crate::facts::lineage::Grants;
use crate::home::Folder;
use crate::options::{Options, Pattern};
use crate::variables::rules::{self, Class};
use crate::variables::{Assignment, Places, Request, Scope, is_set_by_floor};

/// The variables that a test's options kept away from it, and so must stay away from its late work.
#[derive(Clone, Default)]
pub struct KeptAway {
    unset: BTreeSet<Pattern>,
    faked: BTreeSet<String>,
}

impl KeptAway {
    pub fn by(options: &Options) -> Self {
        let given = options.env.iter().map(|(name, _)| name.clone());
        Self {
            unset: options.unset.iter().cloned().collect(),
            faked: given.filter(|name| !is_needed(&fold(name))).collect(),
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.unset.extend(other.unset.clone());
        self.faked.extend(other.faked.clone());
    }

    pub fn is_empty(&self) -> bool {
        self.unset.is_empty() && self.faked.is_empty()
    }

    /// A fake that an enclosing floor gave stays, since it hides the real value just as well.
    fn options_over(&self, env: &Snapshot) -> Options {
        let grants = Grants::of(env);
        let mut unset: Vec<_> = self.unset.iter().cloned().collect();
        for name in &self.faked {
            if !grants.was_given(name, env.get(name)) {
                unset.push(Pattern::new(name));
            }
        }
        Options {
            unset,
            ..Options::default()
        }
    }
}

fn is_needed(folded_name: &str) -> bool {
    let class = rules::by_name(folded_name).map(|rule| rule.class);
    is_set_by_floor(folded_name) || matches!(class, Some(Class::Needed(_) | Class::Allowed))
}

/// Whether the process floor or the guard has made these environments safe already.
pub fn is_harmless(environments: &Environments, facts: &Facts) -> bool {
    facts.developer.is_guarded || environments.all.iter().all(|env| live_home(env).is_some())
}

#[derive(Default)]
pub struct FallbackFloor {
    /// What it did to the thread's own environment and to `process.env`, while it is open.
    pub applied: Option<(EnvDiff, EnvDiff)>,
    home: Option<Folder>,
    cache_links: Vec<Folder>,
    /// The environment has left the real home for good, and may name these folders to the end.
    is_permanent: bool,
}

impl FallbackFloor {
    pub fn is_open(&self) -> bool {
        self.applied.is_some()
    }

    pub fn hides_home(&self) -> bool {
        self.is_permanent || self.home.is_some()
    }

    /// Leaves the environment as it is from now on.
    pub fn make_permanent(&mut self) {
        self.applied = None;
        self.is_permanent = true;
    }

    /// Puts the floor on `target`. If it is open already, it is planned afresh.
    pub fn open(
        &mut self,
        target: &mut Environments,
        kept_away: &KeptAway,
        facts: &Facts,
    ) -> Result<()> {
        self.close(target);
        let before = target.clone();
        *target = self.environments(&before, kept_away, None, facts)?;
        let diff = |index: usize| EnvDiff {
            before: before.all[index].clone(),
            after: target.all[index].clone(),
        };
        self.applied = Some((diff(0), diff(before.visible)));
        Ok(())
    }

    /// Takes the floor off `target`, if it is open.
    pub fn close(&mut self, target: &mut Environments) {
        if let Some((own, visible)) = self.applied.take() {
            own.undo(&mut target.all[0]);
            // Jest makes a new copy for each file, so only the thread's own environment is known by its index.
            target.all[1..].iter_mut().for_each(|env| visible.undo(env));
        }
    }

    /// For when no test's floor is open, whose saved environment could name them.
    pub fn remove_unused_folders(&mut self) {
        if !self.is_permanent && !self.is_open() {
            self.home = None;
            self.cache_links.clear();
        }
    }

    /// What `before` becomes under a whole floor, on the home of an enclosing floor or else on one of its own.
    pub fn environments(
        &mut self,
        before: &Environments,
        kept_away: &KeptAway,
        enclosing_home: Option<&Folder>,
        facts: &Facts,
    ) -> Result<Environments> {
        let options = kept_away.options_over(before.visible());
        let request = Request::new(Scope::TEST, facts, &options);
        if is_harmless(before, facts) {
            return without_kept_away(before, &request);
        }
        let places = match enclosing_home {
            Some(home) => home.places(),
            None => self.own_home(facts, before.visible())?.places(),
        };
        let (after, cache_links) = Planner::default().environments(&request, &places, before)?;
        self.cache_links.extend(cache_links);
        Ok(after)
    }

    fn own_home(&mut self, facts: &Facts, env: &Snapshot) -> Result<&Folder> {
        let create = |env| Folder::for_home(&facts.temporary_directory(env), true);
        // Late work may have deleted it.
        let home = match self.home.take().filter(|home| home.path().is_dir()) {
            Some(home) => home,
            // By now the suite may have removed a temporary directory of its own.
            None => create(env).or_else(|_| create(&facts.inherited))?,
        };
        Ok(self.home.insert(home))
    }
}

/// Only the part of the plan that the request's `unset` asks for. The home stays the one that the tripwire watches.
fn without_kept_away(before: &Environments, request: &Request) -> Result<Environments> {
    let mut after = before.clone();
    for env in &mut after.all {
        for (name, edit) in &request.preview(env)?.edits {
            if request.options.unsets(&name.folded())
                && !matches!(edit.assignment, Assignment::Setting(_))
            {
                env.apply((name, edit.assignment.value(&Places::default()).as_deref()));
            }
        }
    }
    Ok(after)
}
