//! Goes through the packages of a project, and gathers the changes and the findings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::command::Role;
use super::draft::Draft;
use super::ignored::Ignored;
use super::package::Package;
use super::scripts::Scripts;
use super::{configs, edit};
use crate::base::error::{Mistake, Result};
use crate::base::path_glob::PathGlob;
use crate::base::paths::resolve;
use crate::facts::{Project, workspace};
use crate::launch::Job;
use crate::options::target::{Database, Suggestions, Target};
use crate::variables::Scope;

#[derive(Default)]
pub struct Setup {
    /// Paths are shown relative to this.
    pub start: PathBuf,
    /// The folders of the packages that have tests.
    pub packages: Vec<PathBuf>,
    /// One of those that cannot load stricttest.
    pub not_installed: Option<PathBuf>,
    pub draft: Draft,
    /// Test databases that `connect` does not allow yet.
    pub proposed: Vec<Database>,
    /// What `connect` allows, and with it every database of a server.
    pub bare_ports: Vec<Target>,
    pub ignored: Ignored,
}

impl Setup {
    /// At the root of a workspace this covers each of its packages. It changes nothing.
    pub fn of(job: &Job) -> Result<Self> {
        let project = &job.facts.project;
        let top = project.package.as_ref().or(project.workspace.as_ref());
        let top = top.ok_or(Mistake::NoPackage)?;
        let mut folders = vec![top.clone()];
        if project.workspace.as_ref() == Some(top) {
            let manifest = project.manifests.first();
            folders.extend(workspace::members(top, manifest, usize::MAX));
        }
        let mut policy = job.project_policy()?;
        let mut request = job.request();
        request.scope = Scope::GUARD;
        let plan = request.preview(&job.env)?;
        let mut setup = Self {
            proposed: Suggestions(&plan.withheld.databases).local(),
            start: job.facts.start.clone(),
            draft: Draft::within(project.folders()),
            ..Self::default()
        };
        folders.retain(|it| it.join("package.json").is_file());
        for folder in &folders {
            let project = Project::find(folder, &job.facts.developer)?;
            if let Some(package) = Package::of(&project).filter(|it| it.folder == folder) {
                setup.add(&package);
            }
            setup.add_allowed(project.config.connect);
            // What the tests of one package may change is not protected.
            for path in project.config.write.iter().flat_map(|it| resolve(it)) {
                if policy.writable.iter().all(|it| it.path != path) {
                    policy.writable.push(PathGlob::new(path, "write")?);
                }
            }
        }
        setup.ignored = Ignored::of(&policy);
        Ok(setup)
    }

    fn add_allowed(&mut self, targets: Vec<Target>) {
        for target in targets {
            if let Some(allowed) = target.database() {
                self.proposed
                    .retain(|it| !allowed.covers(it) && !it.covers(allowed));
            } else if target.bare_database_port().is_some() && !self.bare_ports.contains(&target) {
                self.bare_ports.push(target);
            }
        }
    }

    fn add(&mut self, package: &Package) {
        let scripts = Scripts::of(package.manifest);
        let for_tests = scripts.for_tests();
        let commands = |name: &&str| scripts.commands(name);
        let steps = scripts.steps(scripts.0.keys().flat_map(commands).collect());
        let starts = configs::starts_of(package, &steps);
        let of_tests = scripts.steps(for_tests.iter().flat_map(commands).collect());
        if starts.is_empty() && of_tests.iter().all(|it| it.command.role() != Role::Other) {
            return;
        }
        for (runner, arguments) in starts {
            if let Some(file) = configs::config_of(package, runner, arguments) {
                configs::add_line(&mut self.draft, &file, runner);
            }
            let folders = package.folders_upwards().map(|it| it.join(".vscode"));
            for folder in folders.filter(|it| it.is_dir()) {
                configs::add_editor_setting(&mut self.draft, &folder.join("settings.json"), runner);
            }
        }
        self.add_scripts(&package.manifest.file, &scripts, &for_tests);
        self.add_options(package);
        self.packages.push(package.folder.to_owned());
        if !package.has_stricttest() {
            self.not_installed.get_or_insert(package.folder.to_owned());
        }
    }

    fn add_scripts(&mut self, file: &Path, scripts: &Scripts, for_tests: &BTreeSet<&str>) {
        let draft = &mut self.draft;
        for (name, line) in &scripts.0 {
            let mut treatment = scripts.treat(name, for_tests);
            if treatment.line != *line {
                let change = format!("set the script {name} to: {}", treatment.line);
                let set = |text: &str| edit::json::set(text, &["scripts", name], &treatment.line);
                draft.edit(file, change, set);
            } else if !for_tests.contains(name)
                && for_tests.contains(name.trim_start_matches("post"))
            {
                // It often uploads a result.
                treatment.outside.push(line.to_string());
            }
            for command in treatment.outside {
                draft.outside.add(file, format!("{name}: {command}"));
            }
            for problem in treatment.problems {
                draft.left.add(file, format!("The script {name} {problem}"));
            }
        }
    }

    /// They go to the workspace, if there is one. An option that is set already stays.
    fn add_options(&mut self, package: &Package) {
        let config = &package.project.config;
        let outermost = package.project.manifests.last().unwrap_or(package.manifest);
        for (key, value, chosen) in [
            ("strict", "ci", config.strict),
            ("ifAvailable", "local", config.if_available),
        ] {
            if chosen.is_none() {
                let change = format!(r#"set "{key}": "{value}" under "stricttest""#);
                let set = |text: &str| edit::json::set(text, &["stricttest", key], value);
                self.draft.edit(&outermost.file, change, set);
            }
        }
    }
}
