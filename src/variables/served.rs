//! What the developer's env file reads as under the guard: the same bytes, with the values replaced that the run does
//! not get, and without the comments that hold such a value.

use std::ops::Range;

use super::env_files::Line;
use super::judge::Judge;
use super::plan::Assignment;
use super::request::Request;
use super::settings::Places;
use super::withheld::Withheld;
use super::{placeholder, table};
use crate::base::env::Snapshot;
use crate::base::secrets::{holds_secret, mentions_secret};
use crate::facts::{EnvFile, env_syntax};

/// What a file reads as when its secrets cannot be told from the rest.
pub const UNREADABLE: &str =
    "# stricttest withholds this env file: it cannot tell the secrets from the rest.\n";

/// A place in the text, and what is served there. `None` drops a harmless comment, to make room.
type Edit = (Range<usize>, Option<String>);

impl Request<'_> {
    /// `file` is among the facts, and a position in its text is one in `bytes` too.
    pub fn serve(
        &self,
        file: &EnvFile,
        bytes: &[u8],
        env: &Snapshot,
        places: &Places,
    ) -> (Vec<u8>, Withheld) {
        let mut withheld = Withheld::default();
        let text = &*file.text;
        // Env-cmd and others also load JSON.
        let content = text.trim_start_matches('\u{feff}').trim_start();
        if content.starts_with('{')
            && (mentions_secret(text) || table::has_random_run(text) || text.contains("://"))
        {
            return (UNREADABLE.into(), withheld);
        }
        let judge = Judge::new(*self, env, &places.temporary_directory);
        judge.note_databases(Some(file), &mut withheld);

        let settings = &file.settings;
        let mut edits = Vec::new();
        for setting in settings {
            let line = Line::new(file, setting);
            let Some(new) = judge.instead_of_setting(&line) else {
                continue;
            };
            if !matches!(new, Assignment::Fixed(_)) {
                withheld.in_files.insert(setting.name.clone());
            }
            if placeholder::is_host(&setting.name, &new) {
                withheld.hosts.insert(setting.name.clone());
            }
            let value = new.value(places).unwrap_or_default();
            let value = env_syntax::quoted(&value.to_string_lossy());
            edits.push((setting.span.clone(), Some(value)));
        }

        let (secret, harmless): (Vec<_>, Vec<_>) = env_syntax::comments(text)
            .into_iter()
            .partition(|comment| is_withheld_comment(&judge, file, &text[comment.clone()]));
        edits.extend(secret.into_iter().map(|it| (it, Some(String::new()))));
        let mut result = edited(bytes, text, &mut edits);
        // A recursive `fs.cpSync` copies only as many bytes as the real file has.
        if result.len() > bytes.len() {
            let is_in_value = |at: usize| {
                let before = settings.partition_point(|setting| setting.span.start < at);
                before > 0 && settings[before - 1].span.contains(&at)
            };
            let spare = harmless.into_iter().filter(|it| !is_in_value(it.start));
            edits.extend(spare.map(|it| (it, None)));
            let shorter = edited(bytes, text, &mut edits);
            if shorter.len() <= bytes.len() {
                result = shorter;
            }
        }
        // That copy fails where there are fewer, and git maps as many bytes of a tracked file as `stat` gave.
        result.resize(result.len().max(bytes.len()), b'\n');
        (result, withheld)
    }
}

/// People keep production's settings and their old keys in comments, where a `grep` finds them too. No loader reads a
/// comment, so withholding a harmless one costs nothing.
fn is_withheld_comment(judge: &Judge, file: &EnvFile, comment: &str) -> bool {
    let in_key = |letter: char| letter.is_ascii_alphanumeric() || "+/_-".contains(letter);
    let settings = env_syntax::settings(comment);
    let goes = |setting| judge.setting(&Line::new(file, setting)).goes();
    settings.iter().any(goes)
        || comment.split(|it| !in_key(it)).any(table::may_be_key)
        || table::has_random_run(comment)
        || holds_secret(comment)
}

/// A replacement takes the stray lines after it along, which may be the rest of its value.
fn edited(bytes: &[u8], text: &str, edits: &mut [Edit]) -> Vec<u8> {
    edits.sort_by_key(|(span, _)| span.start);
    let mut result = Vec::with_capacity(bytes.len());
    let mut done = 0;
    for (span, new) in edits {
        // One that starts inside the last value goes with it, and may reach further.
        if span.start >= done {
            result.extend(&bytes[done..span.start]);
            result.extend(new.as_deref().unwrap_or_default().bytes());
        }
        if span.end > done {
            done = match new {
                Some(_) => env_syntax::end_of_stray_lines(text, span.end),
                None => span.end,
            };
        }
    }
    result.extend(&bytes[done..]);
    result
}
