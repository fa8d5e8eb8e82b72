//! Where a checkout keeps its repository.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::paths::children;

/// The keys of git's config that name a file which most commands read. The first is that of an include.
const FILE_KEYS: [&str; 5] = [
    "path",
    "excludesfile",
    "attributesfile",
    "ignorerevsfile",
    "file",
];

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
            for line in lines(&config) {
                let (key, value) = line.split_once('=').unwrap_or_default();
                let key = key
                    .rsplit(']')
                    .next()
                    .unwrap_or(key)
                    .trim()
                    .to_ascii_lowercase();
                let value = value.trim().trim_matches('"');
                let path = match &*key {
                    "path" => config.with_file_name(value),
                    _ => checkout.join(value),
                };
                if let Some(path) = FILE_KEYS
                    .contains(&&*key)
                    .then(|| dunce::canonicalize(path).ok())
                    .flatten()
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
        lines(&self.common.join("config")).iter().any(|line| {
            let (key, value) = line.split_once('=').unwrap_or_default();
            let (key, value) = (key.trim().to_ascii_lowercase(), value.trim());
            let value = value.trim_matches('"');
            // Git takes `host:path` for ssh, and the developer's config may rewrite any such start.
            let is_local = Path::new(value).is_absolute()
                || value.starts_with("file://")
                || !value.contains(':');
            key == "path" || (key.ends_with("url") && !is_local)
        })
    }

    pub(super) fn uses_sha256(&self) -> bool {
        lines(&self.common.join("config")).iter().any(|line| {
            let line = line.trim().to_ascii_lowercase();
            line.starts_with("objectformat") && line.contains("sha256")
        })
    }
}

fn lines(file: &Path) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap_or_default();
    text.lines().map(String::from).collect()
}
