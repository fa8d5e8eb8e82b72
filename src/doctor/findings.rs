//! Gathers what `doctor` shows, from the policy, the project and a trial start of each layer.

use std::path::Path;
use std::rc::Rc;

use serde::Serialize;

use super::variables::{self, JudgedVariable};
use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::base::{paths, supervisor};
use crate::facts::{Developer, Facts};
use crate::init::Setup;
use crate::launch::{Installation, Job, finish_policy};
use crate::options::Options;
use crate::policy::private::{self, PlaceKind};
use crate::policy::run::RunPolicy;
use crate::sandbox::{self, detect};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PrivateFile {
    pub path: String,
    pub holds: &'static str,
    pub hidden_by_floors: bool,
    pub hidden_by_guard: bool,
    pub hidden_by_sandbox: bool,
}

/// Whether the guard, or the sandbox, can be used here.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Readiness {
    pub starts: bool,
    pub inside: bool,
    pub problem: Option<String>,
    /// Why the guard starts without Landlock.
    pub without_landlock: Option<&'static str>,
}

pub struct Findings {
    pub config_problem: Option<String>,
    /// `None` outside a package.
    pub project: Option<Setup>,
    pub guard: Readiness,
    pub sandbox: Readiness,
    pub files: Vec<PrivateFile>,
    pub variables: Vec<JudgedVariable>,
}

impl Findings {
    pub fn gather(facts: Result<Rc<Facts>>, installation: &Installation) -> Result<Self> {
        let env = Snapshot::of_process();
        let judge = |facts: Rc<Facts>| variables::all(&facts, &env).map(|judged| (facts, judged));
        let mut config_problem = None;
        let (facts, variables) = facts.and_then(judge).or_else(|error| {
            config_problem = Some(error.to_string());
            judge(Rc::new(without_project(&env)))
        })?;
        let job = Job::new(Vec::new(), Options::default(), &facts, installation);
        let project = facts.project.package.as_ref().map(|_| Setup::of(&job));
        let project = project.transpose().unwrap_or_else(|error| {
            config_problem = Some(error.to_string());
            None
        });
        Ok(Self {
            config_problem,
            project,
            sandbox: Readiness::of(detect::is_verified(&job.env), || {
                sandbox::probe(&job).map(|()| None)
            }),
            guard: Readiness::of(supervisor::is_inside_guard(), || {
                crate::guard::try_walls(&job)
            }),
            files: files(&job),
            variables,
        })
    }
}

impl Readiness {
    fn of(inside: bool, probe: impl FnOnce() -> Result<Option<&'static str>>) -> Self {
        let trial = if inside { Ok(None) } else { probe() };
        Self {
            starts: trial.is_ok(),
            inside,
            problem: trial.as_ref().err().map(ToString::to_string),
            without_landlock: trial.unwrap_or_default(),
        }
    }
}

fn without_project(env: &Snapshot) -> Facts {
    Facts {
        developer: Developer::of(env),
        inherited: env.clone(),
        ..Facts::default()
    }
}

fn files(job: &Job) -> Vec<PrivateFile> {
    let developer = &job.facts.developer;
    let Some(home) = &developer.home else {
        return Vec::new();
    };
    // `read` and, under the guard, `write` can let one in. A layer that has no policy runs nothing.
    let caches = job.caches().unwrap_or_default();
    let guard = job.guard_policy(&job.env, &caches).map(finish_policy);
    let sandbox = job.sandbox_policy(&job.env, &caches);
    let hides = |policy: &Result<RunPolicy>, path: &Path| match (policy, paths::resolve(path)) {
        (Ok(policy), Ok(resolved)) => !policy.lets_in_any_of(&resolved),
        _ => true,
    };
    let mut files = Vec::new();
    for (path, row) in private::places(std::slice::from_ref(home), &[&developer.origin]) {
        let PlaceKind::InHome {
            is_hidden_by_floors,
        } = row.kind
        else {
            continue;
        };
        if !path.exists() {
            continue;
        }
        let shown = match path.strip_prefix(home) {
            Ok(rest) => format!("~/{}", rest.display()),
            Err(_) => path.display().to_string(),
        };
        files.push(PrivateFile {
            path: shown.replace(char::is_control, "?"),
            holds: row.reason,
            hidden_by_floors: is_hidden_by_floors,
            hidden_by_guard: hides(&guard, &path),
            hidden_by_sandbox: hides(&sandbox, &path),
        });
    }
    files
}
