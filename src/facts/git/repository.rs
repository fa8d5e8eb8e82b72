//! Where a checkout keeps its repository.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::paths::children;

/// The keys of git's config that name a file which most commands read. `path`, that of an include, is one too.
const FILE_KEYS: [&str; 4] = ["excludesfile", "attributesfile", "ignorerevsfile", "file"];

pub struct Repository {
    /// Holds the index. That of a linked worktree or a submodule lies outside the checkout.
    pub own: PathBuf,
    /// Holds the objects and the config, for all the worktrees.
    pub common: PathBuf,
}

impl Repository {
    /// `None` unless `checkout` is the top folder of one.
    pub fn at(checkout: &Path) -> Option<Self> {
        let dot_git = checkout.join(".git");
        let own = if fs::metadata(&dot_git).ok()?.is_dir() {
            dot_git
        } else {
            checkout.join(lines(&dot_git).first()?.strip_prefix("gitdir: ")?)
        };
        let common = match lines(&own.join("commondir")).first() {
            Some(path) => own.join(path),
            None => own.clone(),
        };
        own.join("HEAD").is_file().then_some(Self { own, common })
    }

    /// The folders of other repositories in which git looks for objects too.
    pub fn borrowed_objects(&self) -> Vec<PathBuf> {
        let objects = self.common.join("objects");
        let listed = lines(&objects.join("info/alternates"));
        listed.iter().map(|path| objects.join(path)).collect()
    }

    /// The top folders of its other worktrees.
    pub fn linked_worktrees(&self) -> Vec<PathBuf> {
        let top_of = |record: &PathBuf| {
            let dot_git = record.join(lines(&record.join("gitdir")).first()?);
            dunce::canonicalize(dot_git.parent()?).ok()
        };
        let records = children(&self.common.join("worktrees"));
        records.iter().filter_map(top_of).collect()
    }

    /// The files that git opens because of this repository's config, with their symlinks resolved. The path of an
    /// include starts at the file that names it, and any other at the top of the checkout.
    pub fn files_named_in_config(&self, checkout: &Path) -> Vec<PathBuf> {
        let mut configs = vec![self.common.join("config"), self.own.join("config.worktree")];
        let mut named = Vec::new();
        while let Some(config) = configs.pop() {
            for (key, value) in settings(&config) {
                let path = match &*key {
                    "path" => config.with_file_name(value),
                    key if FILE_KEYS.contains(&key) => checkout.join(value),
                    _ => continue,
                };
                if let Ok(path) = dunce::canonicalize(path)
                    && !named.contains(&path)
                {
                    configs.extend((key == "path" && path.is_file()).then(|| path.clone()));
                    named.push(path);
                }
            }
        }
        named
    }

    /// Whether its config has a URL that is no path on this machine, or includes a file that may.
    pub fn may_have_remote(&self) -> bool {
        settings(&self.common.join("config")).any(|(key, value)| {
            // Git takes `host:path` for ssh, and the developer's config may rewrite any such start.
            let is_local = Path::new(&value).is_absolute()
                || value.starts_with("file://")
                || !value.contains(':');
            key == "path" || (key.ends_with("url") && !is_local)
        })
    }

    pub(super) fn uses_sha256(&self) -> bool {
        settings(&self.common.join("config"))
            .any(|(key, value)| key == "objectformat" && value.contains("sha256"))
    }
}

/// The keys of a config file, in lower case and without their sections, each with its value.
fn settings(config: &Path) -> impl Iterator<Item = (String, String)> + use<> {
    lines(config).into_iter().filter_map(|line| {
        let (key, value) = line.split_once('=')?;
        let key = key.rsplit(']').next()?.trim().to_ascii_lowercase();
        Some((key, value.trim().trim_matches('"').to_owned()))
    })
}

fn lines(file: &Path) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap_or_default();
    text.lines().map(String::from).collect()
}
