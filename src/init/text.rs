//! The findings about a project, in the words of `init` and `doctor`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};

use super::draft::Notes;
use super::setup::Setup;
use crate::options::target::Target;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
/// A list of ignored entries has no end in some projects.
const MOST_ENTRIES: usize = 20;
const NO_TESTS: &str = "Put stricttest guard -- before their command.";
const CHANGEABLE: &str = "Ignored by git, and tests may change them";

impl Setup {
    /// `title_of_changes` says whether they were made. No line is wrapped, since they hold text to copy.
    pub fn render(&self, title_of_changes: &str) -> String {
        let mut sections = Vec::new();
        let mut add = |style: Style, title: &str, lines: Vec<String>| {
            if !lines.is_empty() {
                let lines = textwrap::indent(&lines.join("\n"), "  ");
                sections.push(format!("{style}{title}{style:#}\n{lines}\n"));
            }
        };
        let (draft, ignored) = (&self.draft, &self.ignored);
        if self.packages.is_empty() {
            add(NOTABLE, "No tests were found", vec![NO_TESTS.into()]);
        } else if draft.changes.0.is_empty() {
            let manifest = |folder: &PathBuf| self.shown(&folder.join("package.json"));
            let manifests = self.packages.iter().map(manifest).collect();
            add(GOOD, "Nothing to change in", manifests);
        }
        add(NOTABLE, title_of_changes, self.by_file(&draft.changes));
        add(BAD, "Left to you", self.by_file(&draft.left));
        add(NOTABLE, "Outside the guard", self.by_file(&draft.outside));
        add(BAD, "A port opens all its databases", self.bare_ports());
        add(NOTABLE, "Test databases not allowed yet", self.proposal());
        let protected = self.entries(&ignored.protected);
        add(GOOD, "Ignored by git, and protected", protected);
        add(NOTABLE, CHANGEABLE, self.entries(&ignored.changeable));
        sections.join("\n")
    }

    /// Relative to the working directory where it lies below that. A name may hold a terminal's escape codes.
    fn shown(&self, path: &Path) -> String {
        let relative = path.strip_prefix(&self.start).unwrap_or(path);
        relative.to_string_lossy().replace(char::is_control, "?")
    }

    fn by_file(&self, notes: &Notes) -> Vec<String> {
        let mut lines = Vec::new();
        for (file, texts) in &notes.0 {
            lines.push(self.shown(file));
            lines.extend(texts.iter().map(|text| textwrap::indent(text, "  ")));
        }
        lines
    }

    fn bare_ports(&self) -> Vec<String> {
        let line = |port: &Target| {
            let url = port.bare_database_port()?.example();
            Some(format!("In connect, replace {port} by a URL such as {url}"))
        };
        self.bare_ports.iter().filter_map(line).collect()
    }

    fn proposal(&self) -> Vec<String> {
        let targets = self.proposed.iter().map(ToString::to_string);
        let list: serde_json::Value = targets.collect();
        let advice = r#"If the tests may empty these, add under "stricttest" in package.json:"#;
        let text = format!("{advice}\n\"connect\": {list}");
        Vec::from_iter((!self.proposed.is_empty()).then_some(text))
    }

    fn entries(&self, entries: &BTreeSet<PathBuf>) -> Vec<String> {
        let mut lines: Vec<_> = entries.iter().map(|it| self.shown(it)).collect();
        if lines.len() > MOST_ENTRIES {
            let more = lines.drain(MOST_ENTRIES..).count();
            lines.push(format!("and {more} more: see stricttest doctor --json"));
        }
        lines
    }
}
