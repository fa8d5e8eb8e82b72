//! Whether an env file of the project reads as it is, as empty, or without its secrets.

use std::path::Path;

use super::{Content, EntryFacts, Errno, Judge, Kind, Verdict, checkout, names};
use crate::facts::env_files::is_env_file;

impl<Facts: EntryFacts> Judge<'_, Facts> {
    /// `None` where the rules for any other file decide. `link` is the symlink by which `path` was reached.
    #[allow(dead_code)]
    pub(super) fn read_as_env_file(
        &self,
        path: &Path,
        link: Option<&Path>,
    ) -> Result<Option<Verdict>, Errno> {
        let policy = self.policy;
        let is_projects = |name: &&Path| is_env_file(name) && name.starts_with(&policy.project);
        let Some(name) = [path].into_iter().chain(link).find(is_projects) else {
            return Ok(None);
        };
        if matches!(self.facts.entry(path)?.kind, Kind::Folder | Kind::Symlink) {
            return Ok(None);
        }
        // Vite reads every env file that exists, and does not start if it cannot.
        if policy.hides(path) || link.is_some_and(|link| policy.hides(link)) {
            return Ok(Some(Verdict::Serve(Content::BlankLines(0))));
        }
        if !policy.explain(path).access.is_private() {
            return self.read_env_file(path, name).map(Some);
        }
        // A linked worktree often shares the main checkout's file. Any other private file stays closed.
        let is_checkout = |folder: &Path| self.facts.entry(&folder.join(".git")).is_ok();
        let is_shared = is_env_file(path) && path.ancestors().skip(1).any(is_checkout);
        Ok(is_shared.then(|| Verdict::Serve(Content::EnvFile(name.to_owned()))))
    }

    /// A file that the run may change is never served altered, or a test that restores it would store the
    /// placeholders.
    pub(super) fn read_env_file(&self, path: &Path, name: &Path) -> Result<Verdict, Errno> {
        let entry = self.facts.entry(path)?;
        let is_named = self
            .policy
            .read_only
            .iter()
            .any(|glob| is_env_file(&glob.path) && (glob.names(path) || glob.names(name)));
        let is_as_it_is = is_named
            || matches!(entry.kind, Kind::Folder | Kind::Symlink)
            || self.standing(path, Some(entry)).is_ok()
            || checkout::is_in_index(self.policy, path, self.facts.project());
        Ok(match is_as_it_is || names::is_harmless_device(path) {
            true => Verdict::Allow,
            false => Verdict::Serve(Content::EnvFile(name.to_owned())),
        })
    }
}
