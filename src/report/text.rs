//! The report for people: one screen, grouped by test, and the same as annotations for GitHub Actions.

use std::collections::BTreeSet;
use std::path::Path;

use super::advice::Adviser;
use super::lines::{self, Line};
use super::log::{Entries, LogEntry, Severity};
use super::settings::{Settings, Suggestion};
use super::{Action, Cause};
use crate::base::text::{printable, some_of, wrapping};
use crate::policy::files;

/// Of the list, so that the runner's own summary stays in view.
const MOST_LINES: usize = 16;
/// GitHub shows no more for one step.
const MOST_ANNOTATIONS: usize = 10;
const MOST_HINTS: usize = 5;
const ACTION_WIDTH: usize = 9;
const INDENT: &str = "    ";

/// Each method returns a paragraph that ends with a newline, or nothing.
pub struct Printer<'a> {
    pub adviser: &'a Adviser,
    pub width: usize,
}

/// A line of the list, in words.
pub struct Row<'a> {
    entry: &'a LogEntry,
    heading: String,
    target: String,
    advice: String,
    setting: Option<Suggestion>,
}

impl Printer<'_> {
    /// With those of one test together.
    pub fn rows<'a>(&self, blocks: &[&'a (LogEntry, u64)]) -> Vec<Row<'a>> {
        self.adviser.folders.forget_walks();
        let lines = lines::group(blocks, &self.adviser.folders);
        let mut rows: Vec<_> = lines.iter().map(|line| self.row(line)).collect();
        let headings: Vec<_> = rows.iter().map(|row| row.heading.clone()).collect();
        rows.sort_by_cached_key(|row| headings.iter().position(|it| *it == row.heading));
        rows
    }

    fn row<'a>(&self, line: &Line<'a>) -> Row<'a> {
        let folders = &self.adviser.folders;
        let LogEntry {
            blocked,
            label,
            program,
            ..
        } = line.entry;
        let file = label.file.as_ref().map(|file| folders.shorten(file));
        let heading = match (file, &label.test) {
            (Some(file), Some(test)) => format!("{file} > {test}"),
            (None, Some(test)) => test.clone(),
            (Some(file), None) if matches!(&**program, "node" | "") => file,
            (Some(file), None) => format!("{program}  (under {file})"),
            (None, None) if program.is_empty() => "a process that has ended".to_owned(),
            (None, None) => program.clone(),
        };
        let mut target = match &blocked.detail {
            Some(recipient) if blocked.action == Action::Signal => {
                format!("{recipient}, process {}", blocked.target)
            }
            _ => folders.shorten(&line.place),
        };
        let mut remarks = Vec::new();
        if label.test.is_some() && !matches!(&**program, "node" | "") {
            remarks.push(program.clone());
        }
        if line.targets > 1 {
            remarks.push(format!("{} paths", line.targets));
        } else if line.place != blocked.path() {
            // The folder is for the advice. The one file says more.
            target = folders.shorten(blocked.path());
        }
        if line.targets == 1 && line.attempts > 1 {
            remarks.push(format!("{} times", line.attempts));
        }
        target = printable(&target);
        if !remarks.is_empty() {
            target += &printable(&format!(" ({})", remarks.join(", ")));
        }
        let (advice, setting) = self.adviser.advise(line);
        Row {
            entry: line.entry,
            heading: printable(&heading),
            target,
            advice,
            setting,
        }
    }

    /// `things` says how many blocks the rows stand for.
    pub fn list(&self, things: &str, rows: &[Row]) -> String {
        if rows.is_empty() {
            return String::new();
        }
        let length = |text: &str| text.chars().count();
        let fits = |row: &Row, column: usize| {
            let column = column.max(length(&row.target));
            INDENT.len() + ACTION_WIDTH + column + 2 + length(&row.advice) <= self.width
        };
        let on_one_line = rows.iter().take(MOST_LINES).filter(|row| fits(row, 0));
        let column = on_one_line.map(|row| length(&row.target)).max();
        let column = column.unwrap_or_default();

        let mut list = String::new();
        let mut shown = 0;
        while shown < rows.len() && list.lines().count() < MOST_LINES {
            let row = &rows[shown];
            if shown == 0 || rows[shown - 1].heading != row.heading {
                list += &self.wrap(&row.heading, "  ");
            }
            let action = row.entry.blocked.action.name();
            let start = format!("{INDENT}{action:ACTION_WIDTH$}{:column$}", row.target);
            if fits(row, column) {
                list += &format!("{start}  {}\n", row.advice);
            } else {
                list += &format!("{}\n", start.trim_end());
                list += &self.wrap(&row.advice, &" ".repeat(INDENT.len() + ACTION_WIDTH));
            }
            shown += 1;
        }
        if shown < rows.len() {
            let rest = rows.len() - shown;
            list += &self.wrap(&format!("and {rest} more; --report FILE lists them"), "  ");
        }
        format!("stricttest blocked {things}:\n\n{list}")
    }

    pub fn settings(&self, in_force: &Settings, rows: Vec<Row>) -> String {
        let folders = &self.adviser.folders;
        let added: Vec<Suggestion> = rows.into_iter().filter_map(|it| it.setting).collect();
        let Some(settings) = in_force.with(&added, folders) else {
            return String::new();
        };
        let file = printable(&folders.shorten(folders.policy.package.join("package.json")));
        let sentence = format!("If these are the tests' own, put this in {file}:");
        format!("{}\n{settings}", self.wrap(&sentence, ""))
    }

    pub fn files_shown_as_empty(&self, entries: &Entries) -> String {
        let mut rows = self.rows(&entries.of_severity(Severity::Hint));
        rows.retain(|row| row.entry.blocked.cause == Cause::File(files::FileCause::ServedEmpty));
        let (safe, secret): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.setting.is_some());
        let sentence = |rows: &[&Row], remark: &str| match self.paths_of(rows) {
            names if names.is_empty() => names,
            names => self.sentence(&format!("showed these files as empty{remark}: {names}")),
        };
        sentence(&safe, " (allow with --read)") + &sentence(&secret, "")
    }

    /// A client that left at once may explain a failure.
    pub fn connection_hints(&self, entries: &Entries) -> String {
        let mut rows = self.rows(&entries.of_severity(Severity::Hint));
        rows.retain(|row| matches!(row.entry.blocked.cause, Cause::Network(_)));
        let hint = |row: &Row| {
            format!(
                "relayed a connection to {}: {}.",
                self.paths_of(&[row]),
                row.advice
            )
        };
        let hints: BTreeSet<_> = rows.iter().map(hint).collect();
        hints
            .iter()
            .take(MOST_HINTS)
            .map(|it| self.sentence(it))
            .collect()
    }

    pub fn sentence(&self, predicate: &str) -> String {
        self.wrap(&format!("stricttest {predicate}"), "")
    }

    fn paths_of(&self, rows: &[&Row]) -> String {
        let shorten = |row: &&Row| self.adviser.folders.shorten(&row.entry.blocked.target);
        some_of(rows.iter().map(shorten))
    }

    fn wrap(&self, text: &str, indent: &str) -> String {
        let options = wrapping(self.width)
            .initial_indent(indent)
            .subsequent_indent(indent);
        textwrap::fill(text, options) + "\n"
    }
}

/// GitHub finds a file by its path in `checkout`.
pub fn annotations(rows: &[Row], checkout: &Path) -> String {
    let escape = |text: &str| {
        let text = text.replace('%', "%25");
        text.replace('\r', "%0D").replace('\n', "%0A")
    };
    let property = |text: &str| escape(text).replace(':', "%3A").replace(',', "%2C");
    let annotation = |row: &Row| {
        let file = row.entry.label.file.as_ref().map(Path::new);
        let file = file.and_then(|file| file.strip_prefix(checkout).ok());
        let file = file.map(|it| format!("file={},", property(&printable(&it.to_string_lossy()))));
        let title = property(&format!("stricttest: {}", row.heading));
        let action = row.entry.blocked.action.name();
        let message = format!("Blocked: {action} {}\n{}", row.target, row.advice);
        let (file, message) = (file.unwrap_or_default(), escape(&message));
        format!("::error {file}title={title}::{message}\n")
    };
    rows.iter().take(MOST_ANNOTATIONS).map(annotation).collect()
}
