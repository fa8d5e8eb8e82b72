//! What the report knows about the developer's folders, and how it writes a path.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use crate::base::env::Snapshot;
use crate::base::lock;
use crate::facts::Developer;
use crate::facts::git::Worktree;
use crate::launch::{Job, ProjectFiles};
use crate::options::caches::Cache;
use crate::policy::private;
use crate::policy::run::RunPolicy;

pub struct Folders {
    pub policy: Arc<RunPolicy>,
    pub worktree: Arc<Worktree>,
    /// What `~` stands for.
    home: Option<PathBuf>,
    developer: Developer,
    env: Snapshot,
    /// Where the credentials and shell profiles that exist really lie.
    resolved_credentials: OnceLock<Vec<(PathBuf, &'static str)>>,
    walked: Mutex<HashMap<(Walk, PathBuf), bool>>,
}

/// A question that takes a walk through a folder.
#[derive(PartialEq, Eq, Hash)]
pub enum Walk {
    CanRestore,
    MayHoldSecret,
}

impl Folders {
    pub fn new(job: &Job, policy: &Arc<RunPolicy>, worktree: &Arc<Worktree>) -> Self {
        let developer = &job.facts.developer;
        let home = developer.home.as_ref();
        Self {
            policy: Arc::clone(policy),
            worktree: Arc::clone(worktree),
            home: home
                .and_then(|home| home.canonicalize().ok())
                .filter(|home| policy.homes.contains(home)),
            developer: Developer::at(developer.origin.clone()),
            env: job.env.clone(),
            resolved_credentials: OnceLock::new(),
            walked: Mutex::default(),
        }
    }

    pub fn files(&self) -> ProjectFiles<'_> {
        ProjectFiles::new(&self.policy, &self.worktree)
    }

    /// A thousand tests may have been blocked in one large folder, so it is walked once for each list.
    pub fn walk_once(&self, question: Walk, place: &Path, walk: impl FnOnce() -> bool) -> bool {
        let mut walked = lock(&self.walked);
        *walked
            .entry((question, place.to_owned()))
            .or_insert_with(walk)
    }

    pub fn forget_walks(&self) {
        lock(&self.walked).clear();
    }

    /// What opening the path would expose. A dotfile is often a symlink into a repository of them, and a block names
    /// the file that the link leads to.
    pub fn credential_at(&self, path: &Path) -> Option<&'static str> {
        let resolved = self.resolved_credentials.get_or_init(|| {
            let all = private::credentials(&self.policy.homes).into_iter();
            all.filter_map(|(place, what)| Some((place.canonicalize().ok()?, what)))
                .collect()
        });
        let linked = resolved
            .iter()
            .find(|(place, _)| path.starts_with(place) || place.starts_with(path));
        self.policy
            .credential_at(path)
            .or(linked.map(|(_, what)| *what))
    }

    pub fn cache_around(&self, path: &Path) -> Option<&'static Cache> {
        Cache::around(path, &self.developer, &self.env)
    }

    /// The rest of a path that lies in one of the homes.
    pub fn below_home<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let homes = self.policy.homes.iter();
        let rests = homes.filter_map(|home| path.strip_prefix(home).ok());
        rests.min_by_key(|rest| rest.iter().count())
    }

    /// As the developer would type it where the run was started.
    pub fn shorten(&self, path: impl AsRef<Path>) -> String {
        self.seen_from(&self.policy.start, path.as_ref())
    }

    pub fn seen_from(&self, folder: &Path, path: &Path) -> String {
        let in_home = self.home.as_ref().and_then(|it| path.strip_prefix(it).ok());
        let short: PathBuf = match in_home {
            _ if path.starts_with(&self.policy.project) => relative(folder, path),
            Some(rest) => Path::new("~").iter().chain(rest).collect(),
            None => path.to_owned(),
        };
        short.to_string_lossy().into_owned()
    }
}

fn relative(folder: &Path, path: &Path) -> PathBuf {
    let shared = folder.iter().zip(path).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| "..".as_ref());
    let way: PathBuf = up.chain(path.iter().skip(shared)).collect();
    match way.to_string_lossy().chars().next() {
        None => ".".into(),
        // In an option these would mean the home and a negation.
        Some('~' | '!') => Path::new(".").join(way),
        Some(_) => way,
    }
}
