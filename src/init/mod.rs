//! How a project's tests are started, and what it takes to guard each way. `init` makes the changes, and `doctor`
//! shows them.

mod command;
mod configs;
mod draft;
mod edit;
mod guarding;
mod ignored;
mod jest;
mod package;
mod runner;
mod scripts;
mod setup;
mod split_script;
mod text;

pub use draft::Notes;
pub use setup::Setup;
pub use split_script::refuse_split_script;
pub use text::{BAD, GOOD, NOTABLE};

use crate::base::error::{Mistake, Result};
use crate::launch::Job;

pub fn init(job: &Job, is_dry_run: bool) -> Result<String> {
    let setup = Setup::of(job)?;
    if is_dry_run {
        return Ok(setup.render("Would change"));
    }
    if let Some(folder) = &setup.not_installed {
        return Err(Mistake::NotInstalled(folder.clone()).into());
    }
    setup.draft.save()?;
    Ok(setup.render("Changed"))
}
