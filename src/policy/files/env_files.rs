//! Whether an env file of the project reads as it is, or without its secrets.

use std::path::Path;

use super::names::{self, is_env_file};
use super::{Content, EntryFacts, Errno, Judge, Kind, Verdict, checkout};

impl<Facts: EntryFacts> Judge<'_, Facts> {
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
