//! How a project writes its scripts, since a formatter or a linter may check that.

use std::fs;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::syntax::{code_of, is_in_name};
use crate::base::paths::file_name;
use crate::base::paths::is_script;

const QUOTES: [char; 2] = ['"', '\''];
const MOST_SAMPLES: usize = 5;
const GENERATED: [&str; 4] = ["node_modules", "dist", "build", "coverage"];

/// What to replace in a text that is written as prettier does by default.
pub struct Style(Vec<(&'static str, &'static str)>);

impl Style {
    /// What a short or new file does not show is taken from a few other scripts of the project.
    pub fn of(file: &Path, code: &str) -> Self {
        let nearby = code_nearby(file);
        let sample = format!("{code}\n{}", nearby.join("\n"));
        let quoted = if code.contains(QUOTES) { code } else { &sample };
        let ended = nearby
            .first()
            .filter(|_| code.is_empty())
            .map_or(code, |it| it);
        let has_semicolon = ended.lines().any(|line| line.trim_end().ends_with(';'));
        let count_names_after = |brace| {
            let rests = sample.split(brace).skip(1);
            rests.filter(|it| it.starts_with(is_in_name)).count()
        };
        let mut replacements = Vec::new();
        if quoted.matches('\'').count() > quoted.matches('"').count() {
            replacements.push(("\"", "'"));
        }
        // Without one, a line that starts with a bracket would go on with the call.
        if !(has_semicolon || ended.is_empty() || code.trim_start().starts_with(['(', '[', '`'])) {
            replacements.push((";", ""));
        }
        if count_names_after("{") > count_names_after("{ ") {
            replacements.extend([("{ ", "{"), (" }", "}")]);
        }
        Self(replacements)
    }

    pub fn apply(&self, text: &str) -> String {
        let replace = |text: String, (old, new): &(&str, &str)| text.replace(old, new);
        self.0.iter().fold(text.to_owned(), replace)
    }
}

fn code_nearby(file: &Path) -> Vec<String> {
    let is_own = |entry: &DirEntry| {
        let name = file_name(entry.path());
        entry.path() != file && !name.starts_with('.') && !GENERATED.contains(&&*name)
    };
    let walk = WalkDir::new(file.parent().unwrap_or(file))
        .min_depth(1)
        .max_depth(3);
    let entries = walk.sort_by_file_name().into_iter().filter_entry(is_own);
    let is_source = |it: &DirEntry| it.file_type().is_file() && is_script(it.path());
    let sources = entries.flatten().filter(is_source);
    let texts = sources.flat_map(|it| fs::read_to_string(it.path()));
    let samples = texts
        .map(|it| code_of(&it))
        .filter(|it| it.contains(QUOTES));
    samples.take(MOST_SAMPLES).collect()
}
