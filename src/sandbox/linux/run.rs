//! One run in the sandbox, from the plan to the copy-back.

use std::path::Path;

use super::bubblewrap::{Bubblewrap, Outcome};
use super::diagnosis;
use super::layout::{self, Layout};
use super::mounts::inside;
use super::outputs::Outputs;
use super::workspace::{Workspace, stays_in_place};
use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::base::paths;
use crate::base::throwaway::LOOSE_HOME_PREFIX;
use crate::home::Skeleton;
use crate::launch::{self, Job};
use crate::policy::Places;
use crate::policy::caches::to_preserve;
use crate::sandbox::detect;

pub fn run(job: &Job) -> Result<i32> {
    let facts = job.facts;
    let temporary_directory = paths::resolve(&facts.temporary_directory(&job.env))?;
    let project = layout::project_root(facts, &temporary_directory)?;
    let outputs = Outputs::check(job, &project)?;
    let bubblewrap = Bubblewrap::find(job)?;

    let caches = to_preserve(&job.request(), &job.env)?;
    let home = temporary_directory.join(format!("{LOOSE_HOME_PREFIX}sandbox"));
    let pins: Vec<_> = caches
        .iter()
        .map(|(cache, place)| (cache.variable, place.into()))
        .collect();
    let mut env = job.environment(&Places::at(&home, &temporary_directory).with_pins(&pins))?;
    env.set(detect::VARIABLE, "1");
    let Layout {
        project,
        other_copies,
        view,
    } = Layout::plan(job, project, &caches, &env)?;

    let mut workspace = Workspace::create(&temporary_directory)?;
    let overlays = !job
        .options
        .copy
        .or(facts.project.config.copy)
        .unwrap_or_default();
    workspace.add(&project, |folder| {
        overlays && folder != project && stays_in_place(folder)
    })?;
    for tree in &other_copies {
        // Git renames folders among its refs, so there only the objects are overlaid.
        let is_repository = tree.join("HEAD").is_file();
        workspace.add(tree, |folder| {
            overlays
                && if is_repository {
                    stays_in_place(folder)
                } else {
                    folder == tree
                }
        })?;
    }
    workspace.create_folder(&temporary_directory)?;
    Skeleton::build(inside(&workspace.root, &home), true)?;

    let code = loop {
        match bubblewrap.launch(
            &workspace.root,
            &workspace.mounts(&view)?,
            &facts.start,
            &job.command,
            &env,
        )? {
            Outcome::Ended(code) => break code,
            Outcome::NotStarted(said)
                if said.contains("overlay") && !workspace.overlays.is_empty() =>
            {
                // Better to learn of another obstacle now than after a long copy.
                probe(job)?;
                workspace.replace_overlays_with_copies()?;
            }
            Outcome::NotStarted(said) => {
                return Err(diagnosis::not_started(&bubblewrap.program, &said));
            }
        }
    };
    Ok(if outputs.bring_back(&workspace) || code != 0 {
        code
    } else {
        launch::NOT_STARTED
    })
}

/// Starts an empty sandbox.
pub fn probe(job: &Job) -> Result<()> {
    let bubblewrap = Bubblewrap::find(job)?;
    let temporary_directory = job.facts.temporary_directory(&job.env);
    let workspace = Workspace::create(&temporary_directory)?;
    let mounts = workspace.mounts(&layout::minimal_view(job, &temporary_directory))?;
    match bubblewrap.launch(
        &workspace.root,
        &mounts,
        Path::new("/"),
        &[],
        &Snapshot::default(),
    )? {
        Outcome::Ended(0) => Ok(()),
        Outcome::Ended(code) => Err(diagnosis::not_started(
            &bubblewrap.program,
            &format!("an empty run ended with {code}"),
        )),
        Outcome::NotStarted(said) => Err(diagnosis::not_started(&bubblewrap.program, &said)),
    }
}
