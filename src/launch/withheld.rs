//! Which of the variables that a run did not get may explain its failure.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::{Job, NOT_STARTED, signals};
use crate::base::error::notice;
use crate::base::text::first_few;
use crate::facts::tools;
use crate::variables::{Assignment, PLACEHOLDER, Risk};

/// The files in which a project reads a variable.
#[rustfmt::skip]
const CODE: [&str; 16] = [
    "js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx", "vue", "svelte", "json", "yaml", "yml", "prisma", "sh", "py",
];
const OF_ADDRESSES: [&str; 7] = ["HOST", "URL", "URI", "ADDR", "ENDPOINT", "SERVER", "DSN"];
const MOST_ENTRIES: usize = 5000;
const MOST_BYTES: u64 = 8 << 20;
/// A larger file is a bundle, a lock file or data.
const LARGEST_FILE: u64 = 128 << 10;
const MOST_NAMED: usize = 8;

impl Job<'_> {
    /// A suite that fails for want of a variable gives no hint of that itself. Every shell has variables that are
    /// withheld, so only those that the command or the project's code mentions are named.
    pub fn explain_failure(&self, code: i32) {
        let was_not_run = (NOT_STARTED..=127).contains(&code);
        if code == 0 || was_not_run || signals::received().is_some() {
            return;
        }
        let Ok(plan) = self.request().preview(&self.env) else {
            return;
        };
        let mut unmentioned = BTreeMap::new();
        for (name, risk) in plan.withheld_variables() {
            let text = name.text().into_owned();
            // What gets a placeholder or could lead to the developer's own things must not be let in.
            let is_safe_to_keep = matches!(risk, Risk::Unknown | Risk::ChangesBehaviour)
                && plan.edits[name].assignment == Assignment::Removed;
            // Shells set `_`, and most code has it as a name of its own.
            if text.len() > 1 && !self.settings.unsets(&name.folded()) {
                unmentioned.insert(text, is_safe_to_keep);
            }
        }
        let (mut to_keep, mut to_fake) = (Vec::new(), Vec::new());
        let words = self.command.iter().map(|it| it.to_string_lossy().into());
        let mut texts = words.chain(self.project_code());
        while let Some(text) = texts.next().filter(|_| !unmentioned.is_empty()) {
            for word in text.split(|letter: char| !letter.is_alphanumeric() && letter != '_') {
                match unmentioned.remove_entry(word) {
                    Some((name, true)) => to_keep.push(name),
                    Some((name, false)) => to_fake.push(name),
                    None => {}
                }
            }
        }
        tell(to_keep, "add it to the option keep");
        tell(to_fake, "give it a value for the tests with the option env");
    }

    /// The variables whose address the placeholder replaces. A secret gets it too, but nobody connects to a secret.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    pub fn replaced_addresses(&self) -> Vec<String> {
        let plan = self.request().preview(&self.env).unwrap_or_default();
        let addresses = plan.placeholders().filter(|(name, value)| {
            let is_url = *value != PLACEHOLDER;
            is_url || OF_ADDRESSES.iter().any(|part| name.folded().contains(part))
        });
        addresses
            .map(|(name, _)| name.text().into_owned())
            .collect()
    }

    /// The text of the package's own files, as far as the limits allow.
    fn project_code(&self) -> impl Iterator<Item = String> {
        let package = self.facts.project.package.iter();
        let package = package.filter(|folder| !self.facts.developer.is_at_or_above_home(folder));
        let entries =
            package.flat_map(|folder| WalkDir::new(folder).into_iter().filter_entry(is_own));
        let files = entries.take(MOST_ENTRIES).flatten().filter_map(|entry| {
            let extension = entry.path().extension()?;
            let found = entry.metadata().ok()?;
            let is_code = found.is_file() && CODE.iter().any(|it| extension == *it);
            (is_code && found.len() <= LARGEST_FILE).then(|| (entry.into_path(), found.len()))
        });
        let mut bytes = 0;
        let within_limit = files.take_while(move |(_, size)| {
            bytes += size;
            bytes <= MOST_BYTES
        });
        within_limit.filter_map(|(path, _)| fs::read_to_string(path).ok())
    }
}

fn is_own(entry: &DirEntry) -> bool {
    let name = Path::new(entry.file_name());
    let is_hidden = name.to_string_lossy().starts_with('.');
    let is_skipped = || is_hidden || tools::outputs().any(|output| name == Path::new(output));
    entry.depth() == 0 || !entry.file_type().is_dir() || !is_skipped()
}

fn tell(mut names: Vec<String>, fix: &str) {
    let (were, one) = match names.len() {
        0 => return,
        1 => ("was", "it"),
        _ => ("were", "one"),
    };
    names.sort();
    let names = first_few(&names, MOST_NAMED);
    notice(format_args!(
        "{names} {were} withheld from this run. If the tests need {one}, {fix}."
    ));
}
