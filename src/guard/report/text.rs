//! The report for people: one screen, grouped by test.

use std::path::Path;

use super::{Action, Blocked, Cause, Entry, Summary};
use crate::base::text::{first_few, wrapping};
use crate::policy::files;

/// Of the list, so that the runner's own summary stays in view.
const MOST_LINES: usize = 16;
const MOST_NAMED: usize = 5;
const LONGEST_TEXT: usize = 160;
const ACTION_WIDTH: usize = 9;
const INDENT: &str = "    ";

struct Line {
    heading: String,
    action: Action,
    target: String,
    advice: String,
}

impl Summary {
    /// Empty for a clean run.
    pub fn text(&self, width: usize) -> String {
        let (standins, blocked): (Vec<_>, Vec<_>) = self
            .entries
            .iter()
            .partition(|(entry, _)| entry.blocked.cause == Cause::File(files::Cause::ServedEmpty));
        let mut parts = Vec::new();
        if !blocked.is_empty() {
            parts.push(self.list(&blocked, width));
        }
        let subject = |parts: &[String]| {
            if parts.is_empty() {
                "stricttest"
            } else {
                "It also"
            }
        };
        if !standins.is_empty() {
            let files = named(
                standins
                    .iter()
                    .map(|(entry, _)| self.shorten(&entry.blocked.target)),
            );
            let sentence = format!(
                "{} showed these files as empty (allow with --read): {files}",
                subject(&parts)
            );
            parts.push(wrap(&sentence, width, ""));
        }
        if !self.leftovers.is_empty() {
            let count = self.leftovers.len();
            let processes = if count == 1 {
                "process that was"
            } else {
                "processes that were"
            };
            let names = named(self.leftovers.iter().cloned());
            let sentence = format!(
                "{} ended {count} {processes} left running: {names}",
                subject(&parts)
            );
            parts.push(wrap(&sentence, width, ""));
        }
        parts.iter().map(|part| format!("\n{part}")).collect()
    }

    fn list(&self, blocked: &[&(Entry, u64)], width: usize) -> String {
        let mut lines: Vec<_> = blocked
            .iter()
            .map(|(entry, count)| self.line(entry, *count))
            .collect();
        let headings: Vec<_> = lines.iter().map(|line| line.heading.clone()).collect();
        lines.sort_by_cached_key(|line| {
            headings.iter().position(|heading| *heading == line.heading)
        });
        let fits = |line: &Line, column: usize| {
            INDENT.len() + ACTION_WIDTH + column + 2 + line.advice.len() <= width
        };
        let candidates = lines
            .iter()
            .take(MOST_LINES)
            .filter(|line| fits(line, line.target.chars().count()));
        let column = candidates
            .map(|line| line.target.chars().count())
            .max()
            .unwrap_or_default();

        let mut list = String::new();
        let mut shown = 0;
        for line in &lines {
            if list.lines().count() >= MOST_LINES {
                break;
            }
            if shown == 0 || lines[shown - 1].heading != line.heading {
                list += &wrap(&line.heading, width, "  ");
            }
            let start = format!(
                "{INDENT}{:ACTION_WIDTH$}{:column$}",
                line.action.name(),
                line.target
            );
            if line.advice.is_empty() {
                list += &format!("{}\n", start.trim_end());
            } else if fits(line, column.max(line.target.chars().count())) {
                list += &format!("{start}  {}\n", line.advice);
            } else {
                list += &format!("{}\n", start.trim_end());
                list += &wrap(
                    &line.advice,
                    width,
                    &" ".repeat(INDENT.len() + ACTION_WIDTH),
                );
            }
            shown += 1;
        }
        let over = if self.unlisted > 0 { "more than " } else { "" };
        if shown < lines.len() {
            let rest = format!(
                "and {over}{} more; --report FILE lists them",
                lines.len() - shown
            );
            list += &wrap(&rest, width, "  ");
        }
        let things = if lines.len() == 1 { "thing" } else { "things" };
        format!(
            "stricttest blocked {over}{} {things}:\n\n{list}",
            lines.len()
        )
    }

    fn line(&self, entry: &Entry, count: u64) -> Line {
        let file = entry.label.file.as_ref().map(|file| self.shorten(file));
        let program = &entry.program;
        let heading = match (file, &entry.label.test) {
            (Some(file), Some(test)) => format!("{file} > {test}"),
            (None, Some(test)) => test.clone(),
            (Some(file), None) if program == "node" => file,
            (Some(file), None) => format!("{program}  (under {file})"),
            (None, None) => program.clone(),
        };
        let mut remarks = Vec::new();
        if entry.label.test.is_some() && program != "node" {
            remarks.push(program.clone());
        }
        if count > 1 {
            remarks.push(format!("{count} times"));
        }
        let mut target = printable(&self.shorten(&entry.blocked.target));
        if !remarks.is_empty() {
            target += &printable(&format!(" ({})", remarks.join(", ")));
        }
        Line {
            heading: printable(&heading),
            action: entry.blocked.action,
            target,
            advice: self.advice(&entry.blocked),
        }
    }

    fn advice(&self, blocked: &Blocked) -> String {
        let is_home = self
            .places
            .homes
            .iter()
            .any(|home| home.starts_with(blocked.path()));
        let place = quoted(&printable(&self.shorten(&blocked.target)));
        let write = format!("allow with --write {place}");
        match blocked.cause {
            Cause::File(files::Cause::Private) | Cause::File(files::Cause::Outside) if is_home => {
                "a home is never opened as a whole".into()
            }
            Cause::File(files::Cause::Private) | Cause::File(files::Cause::ServedEmpty) => {
                format!("allow with --read {place}")
            }

            Cause::File(files::Cause::Tracked) => format!("tracked by git; {write}"),
            Cause::File(files::Cause::HasOtherNames) => {
                format!("a hard link, perhaps into a store; {write}")
            }
            Cause::File(files::Cause::Untracked) => {
                "not made by this run; if it is a leftover, add it to .gitignore".into()
            }
            Cause::Network(cause) => super::network_advice::advice(cause, blocked, place),
            Cause::OtherProcess => "not started by this run".into(),
            Cause::Unreadable => "this process hides its calls, so they are refused".into(),
            Cause::File(files::Cause::Repository) | Cause::File(files::Cause::Device) => {
                String::new()
            }
            Cause::File(_) => write,
        }
    }

    /// As the developer would type it where the run was started.
    fn shorten(&self, target: &str) -> String {
        let path = Path::new(target);
        let in_home = self
            .places
            .home
            .as_ref()
            .and_then(|home| path.strip_prefix(home).ok());
        let short = match (path.strip_prefix(&self.places.start), in_home) {
            (Ok(relative), _) if relative.as_os_str().is_empty() => ".".into(),
            (Ok(relative), _) => relative.to_owned(),
            (_, Some(relative)) => Path::new("~").join(relative).components().collect(),
            _ => path.to_owned(),
        };
        short.to_string_lossy().into_owned()
    }
}

fn named(names: impl Iterator<Item = String>) -> String {
    let mut names: Vec<_> = names.map(|name| printable(&name)).collect();
    names.sort();
    names.dedup();
    first_few(&names, MOST_NAMED)
}

/// A name can hold what would move the cursor, set the window's title or turn the line around.
fn printable(text: &str) -> String {
    let mut shown = String::new();
    for letter in text.chars().take(LONGEST_TEXT) {
        let turns_line = matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if letter.is_control() || turns_line {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    if text.chars().count() > LONGEST_TEXT {
        shown + "..."
    } else {
        shown
    }
}

/// The advice gets pasted into a shell.
fn quoted(word: &str) -> String {
    let is_plain = word
        .chars()
        .all(|letter| letter.is_alphanumeric() || "~/.,_-+@:=".contains(letter));
    if is_plain {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

fn wrap(text: &str, width: usize, indent: &str) -> String {
    let options = wrapping(width)
        .initial_indent(indent)
        .subsequent_indent(indent);
    textwrap::fill(text, options) + "\n"
}
