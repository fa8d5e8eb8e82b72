//! `stricttest guard -- xo && ava` looks as if it guarded ava.

use super::configs::config_of;
use super::edit::MODULE;
use super::guarding::under_one_guard;
use super::package::Package;
use super::scripts::Scripts;
use crate::base::env::Snapshot;
use crate::base::error::{Mistake, Result};
use crate::facts::text_files::text_or_nothing;
use crate::facts::{Facts, script};

/// Refuses a script in which neither a guard nor a config covers the first runner after the first guard.
pub fn refuse_split_script(facts: &Facts, env: &Snapshot) -> Result<()> {
    let line = env.get("npm_lifecycle_script").unwrap_or_default();
    let line = line.to_string_lossy();
    let Some(package) = Package::of(&facts.project) else {
        return Ok(());
    };
    let steps = Scripts::of(package.manifest).steps(script::commands(&line));
    let from_guard = steps.iter().skip_while(|step| !step.is_guarded);
    let mut starts = from_guard.filter_map(|it| Some((it.command.runner()?, it.is_guarded)));
    let Some(((runner, arguments), false)) = starts.next() else {
        return Ok(());
    };
    if config_of(&package, runner, arguments)
        .is_some_and(|file| text_or_nothing(&file).contains(MODULE))
    {
        return Ok(());
    }
    let (runner, fix) = (runner.name(), under_one_guard(&line));
    Err(Mistake::SplitScript { runner, fix }.into())
}
