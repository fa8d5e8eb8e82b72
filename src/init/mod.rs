//! How a project's tests are started, and what it takes to guard each way. `init` makes the changes, and `doctor`
//! shows them.

mod configs;
mod databases;
mod draft;
mod edit;
mod jest;
mod runner;
mod scripts;
mod text;
mod wrapping;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use draft::Draft;
use runner::Runner;
use scripts::Scripts;
pub use text::{Section, Tone};
pub use wrapping::refuse_split_script;

use crate::base::error::{Mistake, Result};
use crate::facts::git::Worktree;
use crate::facts::{Facts, Manifest, Project, workspace};
use crate::launch::{Job, ProjectFiles};
use crate::options::target::Target;

/// One `package.json`, with the options that are in force there.
struct Package {
    folder: PathBuf,
    project: Project,
}

#[derive(Default)]
pub struct Setup {
    /// Paths are shown relative to this.
    pub start: PathBuf,
    /// The folders of the packages that have tests.
    pub packages: Vec<PathBuf>,
    pub draft: Draft,
    /// Those whose entry point is not listed yet.
    unnamed: BTreeSet<Runner>,
    /// Test databases that `connect` does not allow yet.
    pub proposed: Vec<Target>,
    /// What `connect` allows, and with it every database of a server.
    pub bare_ports: Vec<Target>,
    /// Ignored entries that tests may only read.
    pub protected: Vec<PathBuf>,
}

pub fn init(job: &Job, is_dry_run: bool) -> Result<String> {
    let setup = Setup::of(job)?;
    if !is_dry_run {
        if let Some(folder) = setup.packages.iter().find(|it| !is_installed_for(it)) {
            return Err(Mistake::NotInstalled(folder.clone()).into());
        }
        setup.draft.save()?;
    }
    let title = if is_dry_run {
        "Would change"
    } else {
        "Changed"
    };
    let mut sections = setup.sections(title);
    if setup.packages.is_empty() {
        sections.insert(0, text::no_tests());
    }
    Ok(text::render(&sections))
}

impl Setup {
    /// At the root of a workspace this covers each of its packages. It changes nothing.
    pub fn of(job: &Job) -> Result<Self> {
        let facts = job.facts;
        let project = &facts.project;
        let top = project.package.as_ref().or(project.workspace.as_ref());
        let top = top.ok_or(Mistake::NoPackage)?;
        let mut folders = vec![top.clone()];
        if project.workspace.as_ref() == Some(top) {
            folders.extend(workspace::members(
                top,
                project.manifests.first(),
                usize::MAX,
            ));
        }
        let policy = job.project_policy()?;
        let worktree = Worktree::new(&policy.project);
        let mut setup = Self {
            protected: ProjectFiles::new(&policy, &worktree).protected_ignored(),
            start: facts.start.clone(),
            draft: Draft::within(project.folders()),
            ..Self::default()
        };
        for folder in folders {
            if let Some(package) = Package::at(&folder, facts)? {
                setup.add(&package);
                databases::add_findings(&mut setup, &package, &worktree);
            }
        }
        Ok(setup)
    }

    fn add(&mut self, package: &Package) {
        let scripts = Scripts::of(package.manifest());
        let runners = configs::runners_of(package, &scripts);
        for runner in &runners {
            configs::add_line(&mut self.draft, package, *runner, None);
        }
        let has_test_script = wrapping::guard_scripts(&mut self.draft, package, &scripts);
        if runners.is_empty() && !has_test_script {
            return;
        }
        self.add_options(package);
        self.packages.push(package.folder.clone());
        let is_unnamed = |runner: &Runner| !configs::has_entry_point(package, *runner);
        self.unnamed.extend(runners.into_iter().filter(is_unnamed));
    }

    /// An option that is set already stays, also where the workspace sets it.
    fn add_options(&mut self, package: &Package) {
        let config = &package.project.config;
        for (key, value, chosen) in [
            ("strict", "ci", config.strict),
            ("ifAvailable", "local", config.if_available),
        ] {
            if chosen.is_none() {
                let change = format!(r#"set "{key}": "{value}" under "stricttest""#);
                let set = |text: &str| edit::json::set(text, &["stricttest", key], value);
                self.draft.edit(&package.manifest().file, change, set);
            }
        }
    }
}

impl Package {
    /// `None` unless the folder has a `package.json` that can be read.
    fn at(folder: &Path, facts: &Facts) -> Result<Option<Self>> {
        if !folder.join("package.json").is_file() {
            return Ok(None);
        }
        let project = Project::find(folder, &facts.developer)?;
        let is_read = project.package.as_deref() == Some(folder);
        let folder = folder.to_owned();
        Ok(is_read.then_some(Self { folder, project }))
    }

    fn manifest(&self) -> &Manifest {
        &self.project.manifests[0]
    }

    fn is_workspace_root(&self) -> bool {
        self.project.workspace.as_ref() == Some(&self.folder)
    }

    /// The package's folder and those above it, as far as the project goes.
    fn folders_upwards(&self) -> impl Iterator<Item = &Path> {
        let is_inside = |folder: &&Path| self.project.folders().any(|it| folder.starts_with(it));
        self.folder.ancestors().take_while(is_inside)
    }
}

/// `npx stricttest init` also runs where the package was only fetched for that.
fn is_installed_for(folder: &Path) -> bool {
    let signs = ["node_modules/stricttest", ".pnp.cjs"];
    let has_sign = |above: &Path| signs.iter().any(|sign| above.join(sign).exists());
    folder.ancestors().any(has_sign)
}
