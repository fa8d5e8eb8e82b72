//! The findings about a project, in the words of `init` and `doctor`.

use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};

use super::edit::script::IMPORT;
use super::{Runner, Setup};
use crate::options::target::Target;

/// A list of ignored entries has no end in some projects.
const MOST_PROTECTED: usize = 20;

pub struct Section {
    pub tone: Tone,
    pub title: String,
    /// Not to be wrapped, since they hold text to copy.
    pub lines: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Tone {
    Good,
    Notable,
    Bad,
}

impl Tone {
    pub const fn style(self) -> Style {
        let colour = match self {
            Self::Good => AnsiColor::Green,
            Self::Notable => AnsiColor::Yellow,
            Self::Bad => AnsiColor::Red,
        };
        colour.on_default().bold()
    }
}

pub fn render(sections: &[Section]) -> String {
    let render = |section: &Section| {
        let style = section.tone.style();
        let lines = section
            .lines
            .iter()
            .map(|it| textwrap::indent(it, "  ") + "\n");
        format!(
            "{style}{}{style:#}\n{}",
            section.title,
            lines.collect::<String>()
        )
    };
    sections.iter().map(render).collect::<Vec<_>>().join("\n")
}

pub fn no_tests() -> Section {
    Section {
        tone: Tone::Notable,
        title: "No tests were found".to_owned(),
        lines: vec![
            "Put stricttest guard -- before the command that runs them,".to_owned(),
            format!("or start the runner's config with: {IMPORT}"),
        ],
    }
}

impl Setup {
    /// `title_of_changes` says whether they were made.
    pub fn sections(&self, title_of_changes: &str) -> Vec<Section> {
        let status = if self.draft.changes.is_empty() {
            let manifests = self.packages.iter().map(|it| it.join("package.json"));
            (
                Tone::Good,
                "Nothing to change in",
                manifests.map(|it| self.shown(&it)).collect(),
            )
        } else {
            (
                Tone::Notable,
                title_of_changes,
                self.by_file(&self.draft.changes),
            )
        };
        let all = [
            status,
            (Tone::Bad, "Not guarded yet", self.by_file(&self.draft.left)),
            (
                Tone::Bad,
                "A port opens every database of its server",
                self.bare_port_lines(),
            ),
            (
                Tone::Notable,
                "Test databases that are not allowed yet",
                self.proposal_lines(),
            ),
            (
                Tone::Good,
                "Ignored by git, and protected",
                self.protected_lines(),
            ),
            (
                Tone::Good,
                "To get the names of tests into the report",
                self.entry_point_lines(),
            ),
        ];
        let filled = all.into_iter().filter(|(_, _, lines)| !lines.is_empty());
        filled
            .map(|(tone, title, lines)| Section {
                tone,
                title: title.to_owned(),
                lines,
            })
            .collect()
    }

    /// Relative to the working directory where it lies below that. A name may hold a terminal's escape codes.
    pub fn shown(&self, path: &Path) -> String {
        let relative = path.strip_prefix(&self.start).unwrap_or(path);
        relative.to_string_lossy().replace(char::is_control, "?")
    }

    fn by_file<'a, Texts: IntoIterator<Item = &'a String>>(
        &self,
        files: impl IntoIterator<Item = (&'a PathBuf, Texts)>,
    ) -> Vec<String> {
        let mut lines = Vec::new();
        for (file, texts) in files {
            lines.push(self.shown(file));
            lines.extend(texts.into_iter().map(|text| textwrap::indent(text, "  ")));
        }
        lines
    }

    fn bare_port_lines(&self) -> Vec<String> {
        let line = |target: &Target| {
            let example = target.bare_database_port()?.example();
            Some(format!(
                "In connect, replace {target} by a URL such as {example}"
            ))
        };
        self.bare_ports.iter().filter_map(line).collect()
    }

    fn proposal_lines(&self) -> Vec<String> {
        if self.proposed.is_empty() {
            return Vec::new();
        }
        let quoted = self
            .proposed
            .iter()
            .map(|it| serde_json::Value::from(it.to_string()).to_string());
        vec![
            "If the tests may empty these, add under \"stricttest\" in package.json:".to_owned(),
            format!("\"connect\": [{}]", quoted.collect::<Vec<_>>().join(", ")),
        ]
    }

    fn protected_lines(&self) -> Vec<String> {
        let first = self.protected.iter().take(MOST_PROTECTED);
        let mut lines: Vec<_> = first.map(|path| self.shown(path)).collect();
        if self.protected.len() > MOST_PROTECTED {
            lines.push(format!(
                "and {} more",
                self.protected.len() - MOST_PROTECTED
            ));
        }
        if !lines.is_empty() {
            lines.push("Tests can read these, but not change them.".to_owned());
        }
        lines
    }

    fn entry_point_lines(&self) -> Vec<String> {
        let line = |runner: &Runner| {
            let (module, how) = runner.entry_point()?;
            Some(format!("{} needs \"{module}\": {how}", runner.name()))
        };
        self.unnamed.iter().filter_map(line).collect()
    }
}
