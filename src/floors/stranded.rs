//! A test that timed out is still running, so from then on the process stays on a floor.

use super::Host;
use super::session::Session;
use super::stack::State;
use super::test_floor::open_home;
use crate::base::env::{Snapshot, fold};
use crate::base::error::Result;
use crate::base::options::{Options, Pattern};
use crate::home::Pins;
use crate::home::{Folder, Home};
use crate::policy::rules::{self, Class};
use crate::policy::{Request, Scope, is_set_by_floor};

/// The floor that stays under everything once a test has timed out.
#[derive(Default)]
pub struct Stranded {
    home: Option<Home>,
    cache_links: Vec<Folder>,
    options: Options,
}

impl Session {
    /// The runner has given up on a test that is still running. The first time, returns what to tell the user.
    pub fn abandon(&mut self, id: u32) -> Option<String> {
        let frame = self
            .stack
            .position(id)
            .map(|position| &mut self.stack.0[position])?;
        let news = self.stranded.is_none().then(|| {
            format!(
                "{}, or a test inside it, timed out or was cancelled and may still be running, \
                 so this process stays on a throwaway home until it exits.",
                frame.test.describe()
            )
        });
        frame.state = State::Abandoned;
        self.is_never_restored = true;
        self.stranded
            .get_or_insert_default()
            .options
            .unset
            .append(&mut frame.withheld);
        news
    }

    /// Worked out before anything is written, so that the real environment does not return even for a moment.
    pub(super) fn stranded_floor_over<'a>(
        &mut self,
        host: &dyn Host,
        saved: impl Iterator<Item = &'a Snapshot> + Clone,
    ) -> Result<Vec<Snapshot>> {
        let facts = self.facts(host)?;
        let env = saved.clone().next().cloned().unwrap_or_default();
        self.hold = self
            .new_hold(&facts.temporary_directory(&env))?
            .or(self.hold.take());
        let stranded = self.stranded.get_or_insert_default();
        let home = match (
            self.stack
                .0
                .iter()
                .rev()
                .find_map(|frame| frame.home.as_ref()),
            &mut stranded.home,
        ) {
            (Some(outer), _) => outer,
            (None, Some(own)) => own,
            (None, own) => own.insert(open_home(&facts, &env, Scope::TEST)?),
        };
        let request = Request::new(Scope::TEST, &facts, &stranded.options);
        let pins = Pins::make(&request, &env)?;
        let places = home.places().with_pins(&pins.variables);
        stranded.cache_links.extend(pins.folders);
        saved
            .map(|env| Ok(request.plan(&places, env)?.applied_to(env)))
            .collect()
    }
}

/// What `unset` removed, and what `env` hid behind a fake.
pub fn withheld_by(options: &Options) -> impl Iterator<Item = Pattern> {
    let is_needed = |name: &str| {
        is_set_by_floor(name)
            || rules::by_name(name)
                .is_some_and(|rule| matches!(rule.class, Class::Needed(_) | Class::Allowed))
    };
    let hidden = options
        .env
        .iter()
        .filter(move |(name, _)| !is_needed(&fold(name)));
    hidden
        .map(|(name, _)| Pattern::new(name))
        .chain(options.unset.iter().cloned())
}
