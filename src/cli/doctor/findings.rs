//! Asks the policy, the disk and bubblewrap. A finding holds names, never a value.

use std::path::Path;
use std::rc::Rc;

use crate::base::env::{Name, Snapshot};
use crate::base::error::Result;
use crate::base::options::Options;
use crate::base::secrets::is_secret;
use crate::facts::{Developer, Facts};
use crate::launch::{Installation, Job};
use crate::policy::{Edit, Places, Request, Risk, Scope, is_set_by_floor};
use crate::sandbox::{self, detect};

/// Each with what it holds, and whether moving `HOME` is enough for the tool that reads it.
const FILES: [(&str, &str, bool); 16] = [
    (".ssh", "ssh keys, which ssh finds without HOME", false),
    (".git-credentials", "git passwords", true),
    (".netrc", "passwords", true),
    (".npmrc", "npm settings and tokens", true),
    (".pypirc", "PyPI tokens", true),
    (".cargo/credentials.toml", "crates.io tokens", true),
    (
        ".m2/settings.xml",
        "Maven passwords, which Java finds without HOME",
        false,
    ),
    (".aws", "AWS credentials", true),
    (".config/gcloud", "Google Cloud credentials", true),
    (".config/gh", "GitHub tokens", true),
    (".docker/config.json", "registry logins", true),
    (".kube", "cluster credentials", true),
    (".gnupg", "signing keys", true),
    (".pgpass", "database passwords", true),
    (".gitconfig", "your git identity and helpers", true),
    (".bash_history", "your shell history", true),
];

/// The worst comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    LetIn,
    Secret,
    Redirector,
    Behaviour,
    Unlisted,
    Harmless,
}

impl Group {
    /// Its key in JSON, its heading and its remedy.
    pub fn describe(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::LetIn => (
                "let-in",
                "Secrets that reach tests under every layer",
                "Make sure that these hold fakes, or take them out of keep.",
            ),
            Self::Secret => (
                "secret",
                "Secrets",
                "Any layer stops these. A test that needs one gets a fake through env.",
            ),
            Self::Redirector => (
                "redirector",
                "Variables that lead to your own state",
                "Any layer stops these. A toolchain gets its cache back through preserve.",
            ),
            Self::Behaviour => (
                "behaviour",
                "Variables that change how tools behave",
                "Any layer stops these.",
            ),
            Self::Unlisted => (
                "unlisted",
                "Variables that no rule knows",
                "List those that select real data in unset, and those that tests need in keep.",
            ),
            Self::Harmless => ("harmless", "Variables that stay", ""),
        }
    }
}

pub struct Variable {
    pub name: String,
    pub group: Group,
    /// Under the test floor, the process floor and the sandbox.
    pub fates: [&'static str; 3],
    pub reason: &'static str,
}

pub struct File {
    pub path: String,
    pub holds: &'static str,
    pub is_hidden_by_floors: bool,
}

pub struct Findings {
    pub config_problem: Option<String>,
    pub sandbox_problem: Option<String>,
    pub is_inside_sandbox: bool,
    pub files: Vec<File>,
    pub variables: Vec<Variable>,
}

impl Findings {
    pub fn gather(facts: Result<Rc<Facts>>, installation: &Installation) -> Result<Self> {
        let env = Snapshot::of_process();
        let facts = facts.and_then(|facts| Ok((variables(&facts, &env)?, facts)));
        let config_problem = facts.as_ref().err().map(ToString::to_string);
        let (variables, facts) = facts.or_else(|_| {
            let facts = Facts {
                developer: Developer::of(&env),
                inherited: env.clone(),
                ..Facts::default()
            };
            variables(&facts, &env).map(|variables| (variables, Rc::new(facts)))
        })?;

        let exists = |name: &str| {
            facts
                .developer
                .home
                .iter()
                .any(|home| home.join(name).exists())
        };
        let files = FILES.into_iter().filter(|(name, ..)| exists(name));
        let files = files
            .map(|(name, holds, is_hidden_by_floors)| File {
                path: format!("~/{name}"),
                holds,
                is_hidden_by_floors,
            })
            .collect();
        let is_inside_sandbox = detect::is_verified(&env);
        let job = Job {
            command: Vec::new(),
            options: Options::default(),
            env,
            facts: &facts,
            installation,
        };
        let sandbox_problem = if is_inside_sandbox {
            None
        } else {
            sandbox::probe(&job).err().map(|error| error.to_string())
        };
        Ok(Self {
            config_problem,
            sandbox_problem,
            is_inside_sandbox,
            files,
            variables,
        })
    }
}

fn variables(facts: &Facts, env: &Snapshot) -> Result<Vec<Variable>> {
    let (options, temporary_directory) = (&Options::default(), &facts.temporary_directory(env));
    let pinned = facts
        .project
        .config
        .preserve
        .iter()
        .map(|cache| (cache.variable, "pinned".into()))
        .collect::<Vec<_>>();
    let floor = |scope| Request::new(scope, facts, options);
    let places = &Places::at(Path::new("home"), temporary_directory).with_pins(&pinned);
    let (test, process) = (
        floor(Scope::TEST).plan(places, env)?,
        floor(Scope::PROCESS).plan(places, env)?,
    );
    let fate = |edit: Option<&Edit>| match edit {
        None => "stays",
        Some(Edit { value: None, .. }) => "removed",
        Some(Edit {
            risk: Risk::None, ..
        }) => "set",
        Some(_) => "replaced",
    };
    let describe = |(name, value): (&Name, &std::ffi::OsStr)| {
        let edit = process.edits.get(name);
        let reason = edit.map_or_else(
            || floor(Scope::PROCESS).reason_to_stay(places, env, name),
            |edit| edit.reason,
        );
        let group = match edit.map(|edit| edit.risk) {
            Some(Risk::Secret) => Group::Secret,
            Some(Risk::Redirects | Risk::None) => Group::Redirector,
            Some(Risk::ChangesBehaviour) => Group::Behaviour,
            Some(Risk::Unknown) => Group::Unlisted,
            None if !is_set_by_floor(&name.text())
                && is_secret(&name.text(), &value.to_string_lossy()) =>
            {
                Group::LetIn
            }
            None => Group::Harmless,
        };
        Variable {
            name: name.text().escape_debug().to_string(),
            group,
            fates: [fate(test.edits.get(name)), fate(edit), fate(edit)],
            reason,
        }
    };
    let mut variables: Vec<_> = env.iter().map(describe).collect();
    variables.sort_by_key(|variable| (variable.group, variable.fates, variable.reason));
    Ok(variables)
}
