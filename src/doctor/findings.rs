//! Gathers what `doctor` shows, from the policy, the project and a trial start of each layer.

use std::path::Path;
use std::rc::Rc;

use super::variables::{self, JudgedVariable};
use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::base::{paths, supervisor};
use crate::facts::{Developer, Facts};
use crate::init::Setup;
use crate::launch::{Installation, Job, finish_policy};
use crate::options::Options;
use crate::policy::private::{self, Kind};
use crate::policy::run::RunPolicy;
use crate::sandbox::{self, detect};

pub struct PrivateFile {
    pub path: String,
    pub holds: &'static str,
    pub is_hidden_by_floors: bool,
    pub is_hidden_by_guard: bool,
    pub is_hidden_by_sandbox: bool,
}

/// Whether the guard, or the sandbox, can be used here.
pub enum Readiness {
    Inside,
    /// The guard may start without Landlock, for this reason.
    Starts(Option<&'static str>),
    Problem(String),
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
    fn of(is_inside: bool, probe: impl FnOnce() -> Result<Option<&'static str>>) -> Self {
        if is_inside {
            return Self::Inside;
        }
        match probe() {
            Ok(without_landlock) => Self::Starts(without_landlock),
            Err(error) => Self::Problem(error.to_string()),
        }
    }

    pub fn without_landlock(&self) -> Option<&str> {
        match self {
            Self::Starts(reason) => *reason,
            _ => None,
        }
    }

    pub fn problem(&self) -> Option<&str> {
        match self {
            Self::Problem(problem) => Some(problem),
            _ => None,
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
        let Kind::InHome {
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
            is_hidden_by_floors,
            is_hidden_by_guard: hides(&guard, &path),
            is_hidden_by_sandbox: hides(&sandbox, &path),
        });
    }
    files
}
