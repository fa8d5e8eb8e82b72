//! Asks the policy, the disk, the guard and the sandbox.

use std::path::Path;
use std::rc::Rc;

use super::variables::{self, JudgedVariable};
use crate::base::env::Snapshot;
use crate::base::error::Result;
use crate::base::options::Options;
use crate::base::{paths, supervisor};
use crate::cli::setup::Setup;
use crate::facts::disk::Thoroughness;
use crate::facts::{Developer, Facts};
use crate::launch::{Installation, Job};
use crate::policy::private::{self, Kind};
use crate::sandbox::{self, detect};

pub struct PrivateFile {
    pub path: String,
    pub holds: &'static str,
    pub is_hidden_by_floors: bool,
    /// By the guard and the sandbox, which share one policy.
    pub is_hidden_by_walls: bool,
}

/// Of the guard or the sandbox.
pub enum Readiness {
    Inside,
    Starts,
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
        let project = facts.project.package.as_ref().map(|_| Setup::of(&facts));
        let project = project.transpose().unwrap_or_else(|error| {
            config_problem = Some(error.to_string());
            None
        });
        Ok(Self {
            config_problem,
            project,
            sandbox: Readiness::of(detect::is_verified(&job.env), || sandbox::probe(&job)),
            guard: Readiness::of(supervisor::answers(), || crate::guard::probe(&job)),
            files: files(&job),
            variables,
        })
    }
}

impl Readiness {
    fn of(is_inside: bool, probe: impl FnOnce() -> Result<()>) -> Self {
        if is_inside {
            return Self::Inside;
        }
        match probe() {
            Ok(()) => Self::Starts,
            Err(error) => Self::Problem(error.to_string()),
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
    // `read` in package.json can let one in. Where there is no policy, neither layer runs anything.
    let policy = job
        .caches()
        .and_then(|caches| job.run_policy(&job.env, &caches, Thoroughness::Quick))
        .ok();
    let is_let_in = |path: &Path| match (&policy, paths::resolve(path)) {
        (Some(policy), Ok(resolved)) => policy.lets_in_any_of(&resolved),
        _ => false,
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
            is_hidden_by_walls: !is_let_in(&path),
        });
    }
    files
}
