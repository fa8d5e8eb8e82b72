//! The floor that takes a test's place while its late work may run, and under exit handlers.

use std::collections::BTreeSet;

use super::cover::Cover;
use super::effect::Effect;
use super::late_work::LateWork;
use super::recent_plans::RecentPlans;
use super::stack::Stack;
use super::{Environments, Host};
use crate::base::env::{Snapshot, fold};
use crate::base::error::Result;
use crate::base::lineage::Grants;
use crate::base::options::{Options, Pattern};
use crate::facts::Facts;
use crate::home::Folder;
use crate::policy::rules::{self, Class};
use crate::policy::{Request, Scope, is_set_by_floor};

/// What a test's options kept away from it, and so must stay away from its late work.
#[derive(Clone, Default)]
pub struct Withheld {
    unset: BTreeSet<Pattern>,
    faked: BTreeSet<String>,
}

impl Withheld {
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

    /// A fake that an enclosing floor gave hides the real value just as well.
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

/// The shelter while it lies under all floors, with what it takes to lift it.
struct Standing {
    late: LateWork,
    withheld: Withheld,
    before: Environments,
    after: Environments,
}

#[derive(Default)]
pub struct Shelter {
    standing: Option<Standing>,
    home: Option<Folder>,
    cache_links: Vec<Folder>,
    /// The environment has left the real home for good.
    is_permanent: bool,
}

impl Shelter {
    pub fn is_standing(&self) -> bool {
        self.standing.is_some()
    }

    pub fn is_in_use(&self) -> bool {
        self.is_permanent || self.home.is_some()
    }

    pub fn effect(&self) -> Option<Effect<'_>> {
        self.standing.as_ref().map(Standing::effect_on_copies)
    }

    pub fn can_be_lifted(&self, host: &dyn Host) -> Result<bool> {
        match &self.standing {
            Some(standing) => standing.late.is_over(host),
            None => Ok(false),
        }
    }

    /// Leaves the environment as it is from now on.
    pub fn make_permanent(&mut self) {
        self.standing = None;
        self.is_permanent = true;
    }

    /// Removes its folders, if it has been lifted. No floor may be open.
    pub fn vacate(&mut self) {
        if !self.is_permanent && !self.is_standing() {
            self.home = None;
            self.cache_links.clear();
        }
    }

    /// What the environments become when no floor is left: `target` without the shelter once all late work is over,
    /// and with it until then.
    pub fn settle(
        &mut self,
        mut target: Environments,
        mut late: Option<LateWork>,
        mut withheld: Withheld,
        facts: &Facts,
        host: &dyn Host,
    ) -> Result<Environments> {
        let is_over = self.can_be_lifted(host)?;
        if let Some(standing) = self.standing.take_if(|_| is_over || late.is_some()) {
            standing.lift(&mut target);
            if !is_over {
                late = LateWork::join(Some(standing.late), late);
                withheld.add(&standing.withheld);
            }
        }
        let Some(late) = late else {
            return Ok(target);
        };
        let after = self.cover(&target, &withheld, &Stack::default(), facts)?;
        self.standing = Some(Standing {
            late,
            withheld,
            before: target,
            after: after.clone(),
        });
        Ok(after)
    }

    /// A whole floor over `bare`, on the home of the innermost open floor or else on the shelter's own.
    pub fn cover(
        &mut self,
        bare: &Environments,
        withheld: &Withheld,
        open: &Stack,
        facts: &Facts,
    ) -> Result<Environments> {
        let env = bare.visible();
        let places = match open.innermost_home() {
            Some(home) => home.places(),
            None => self.own_home(facts, env)?.places(),
        };
        let options = withheld.options_over(env);
        let request = Request::new(Scope::TEST, facts, &options);
        let cover = Cover::plan(&request, &places, bare, &mut RecentPlans::default())?;
        self.cache_links.extend(cover.cache_links);
        Ok(cover.environments)
    }

    fn own_home(&mut self, facts: &Facts, env: &Snapshot) -> Result<&Folder> {
        let furnish = |env| Folder::for_home(&facts.temporary_directory(env), true);
        // Late work may have deleted it.
        let home = match self.home.take().filter(|home| home.path().is_dir()) {
            Some(home) => home,
            // By now the suite may have removed a temporary directory of its own.
            None => furnish(env).or_else(|_| furnish(&facts.inherited))?,
        };
        Ok(self.home.insert(home))
    }
}

impl Standing {
    fn effect_on_copies(&self) -> Effect<'_> {
        Effect {
            before: self.before.visible(),
            after: self.after.visible(),
        }
    }

    /// Jest makes a new copy for each file, so only the thread's own environment is known by its place.
    fn lift(&self, environments: &mut Environments) {
        let on_own = Effect {
            before: &self.before.all[0],
            after: &self.after.all[0],
        };
        on_own.undo(&mut environments.all[0]);
        for copy in &mut environments.all[1..] {
            self.effect_on_copies().undo(copy);
        }
    }
}
