//! What a package's env files and options say about its databases.

use super::draft::read;
use super::package::Package;
use crate::base::paths::{children, file_name};
use crate::base::words::is_for_tests;
use crate::facts::git::Worktree;
use crate::options::target::{Engine, Target, allows_url};
use crate::variables::env_syntax;

#[derive(Default)]
pub struct Findings {
    /// Test databases that `connect` does not allow yet.
    pub proposed: Vec<Target>,
    /// What `connect` allows, and with it every database of a server.
    pub bare_ports: Vec<Target>,
}

impl Findings {
    pub fn add(&mut self, package: &Package, worktree: &Worktree) {
        let allowed = &package.project.config.connect;
        for target in allowed
            .iter()
            .filter(|it| it.bare_database_port().is_some())
        {
            add_once(&mut self.bare_ports, target.clone());
        }
        for (place, url) in committed_settings(package, worktree) {
            // A remote server may be a shared stage. Redis's numbers say nothing, so the place has to.
            if let Some(Target::Database(database)) = Target::of_url(&url)
                && database.host.is_loopback()
                && (database.engine != Engine::Redis || is_for_tests(&place))
                && !allows_url(allowed, &url)
                && let Some(target) = database.to_advise()
            {
                add_once(&mut self.proposed, target);
            }
        }
    }
}

/// Each value, with the names of its file and its variable.
fn committed_settings(package: &Package, worktree: &Worktree) -> Vec<(String, String)> {
    let mut files: Vec<_> = package.folders_upwards().flat_map(children).collect();
    files.retain(|file| file_name(file).starts_with(".env") || file_name(file).ends_with(".env"));
    files.retain(|file| worktree.is_tracked(file).unwrap_or(false));
    files.sort();
    let mut settings = Vec::new();
    for file in files {
        for setting in env_syntax::settings(&read(&file)) {
            let place = format!("{} {}", file_name(&file), setting.name);
            settings.push((place, setting.value));
        }
    }
    settings
}

fn add_once(targets: &mut Vec<Target>, target: Target) {
    if !targets.contains(&target) {
        targets.push(target);
    }
}
