//! Whether an env file of the project reads as it is, as empty, or without its secrets.

use std::path::Path;

use super::{Content, EntryFacts, EntryKind, Errno, Judge, Verdict, names};
use crate::facts::env_files::is_env_file;

impl<Facts: EntryFacts> Judge<'_, Facts> {
    /// `None` where the rules for any other file decide. `link` is the symlink by which `path` was reached.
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
        let entry = self.facts.entry(path)?;
        if matches!(entry.kind, EntryKind::Folder | EntryKind::Symlink)
            || names::is_harmless_device(path)
        {
            return Ok(None);
        }
        // Vite reads every env file that exists, and does not start if it cannot.
        if policy.hides(path) || link.is_some_and(|link| policy.hides(link)) {
            return Ok(Some(Verdict::Serve(Content::BlankLines(0))));
        }
        let served = Verdict::Serve(Content::EnvFile(name.to_owned()));
        if policy.explain(path).access.is_private() {
            // A linked worktree often shares the main checkout's file. Any other private file stays closed.
            let is_checkout = |folder: &Path| self.facts.entry(&folder.join(".git")).is_ok();
            let is_shared = is_env_file(path) && path.ancestors().skip(1).any(is_checkout);
            return Ok(is_shared.then_some(served));
        }
        let mut readable = policy.read_only.iter().filter(|it| is_env_file(&it.path));
        let is_named = readable.any(|glob| glob.names(path) || glob.names(name));
        // A test that restores a file which it may change would store the placeholders.
        let may_change = self.permission(path, Some(entry)).is_ok();
        Ok(Some(if is_named || may_change {
            Verdict::Allow
        } else {
            served
        }))
    }
}
