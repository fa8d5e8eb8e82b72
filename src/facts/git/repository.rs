//! Where a checkout keeps its repository.

use std::fs;
use std::path::{Path, PathBuf};

pub struct Repository {
    /// Holds the index. That of a linked worktree or a submodule lies outside the checkout.
    pub own: PathBuf,
    /// Holds the objects and the config, for all the worktrees.
    pub common: PathBuf,
}

impl Repository {
    /// Nothing unless `checkout` is the top folder of one.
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
