//! The settings in the text of an env file. Node's parser, dotenv's, Docker's and a shell disagree, so this takes every
//! line that any of them could take for a setting, also one inside another's quotes.

use std::ops::Range;

const QUOTES: [char; 3] = ['"', '\'', '`'];
const LINE_ENDS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];
const PEM_MARK: &str = "-----";

pub struct Setting {
    pub name: String,
    /// Those that a loader may set for it. Node's can differ from `name`.
    pub variables: Vec<String>,
    /// As dotenv reads it, before any expansion.
    pub value: String,
    /// All that any loader may take for the value, with its quotes.
    pub written: String,
    /// Where that is in the text.
    pub span: Range<usize>,
}

impl Setting {
    /// Whether a loader may have expanded, decrypted or unescaped the setting into this value.
    pub fn may_become(&self, actual: &str) -> bool {
        let unclosed = self.written.strip_prefix(QUOTES).unwrap_or(&self.written);
        let text = between_quotes(&self.written).unwrap_or(unclosed);
        let is_special = |letter| "$\\#\"'`\r".contains(letter);
        let unchanged = text.find(is_special).map(|at| text[..at].trim_end());
        self.is_encrypted() || unchanged.is_some_and(|start| actual.starts_with(start))
    }

    /// Dotenvx keeps real secrets in a committed file, and decrypts them as it loads it.
    pub fn is_encrypted(&self) -> bool {
        self.value.starts_with("encrypted:")
    }
}

pub fn settings(text: &str) -> Vec<Setting> {
    let mut settings = Vec::new();
    let mut offset = 0;
    for line in text.split_inclusive(LINE_ENDS) {
        settings.extend(setting_at(text, offset, line));
        offset += line.len();
    }
    settings
}

/// Where the text of each comment is: after the `#` that starts a line, or that follows a value.
pub fn comments(text: &str) -> Vec<Range<usize>> {
    let line_starts = text
        .match_indices(LINE_ENDS)
        .map(|(at, end)| at + end.len());
    let value_ends = settings(text).into_iter().map(|setting| setting.span.end);
    let comment_at = |from: usize| {
        let rest = text[from..].trim_start_matches(|it| is_space(it) && !LINE_ENDS.contains(&it));
        let rest = rest.strip_prefix('#')?.trim_start_matches(['#', ' ']);
        let start = text.len() - rest.len();
        Some(start..start + rest.find(LINE_ENDS).unwrap_or(rest.len()))
    };
    let places = line_starts.chain(value_ends).chain([0]);
    places.filter_map(comment_at).collect()
}

/// Where the lines after a value end that are neither settings nor comments. They may be the rest of that value.
pub fn end_of_stray_lines(text: &str, value_end: usize) -> usize {
    let mut end = value_end;
    let mut offset = value_end;
    for (index, line) in text[value_end..].split_inclusive(LINE_ENDS).enumerate() {
        let content = line.trim_matches(is_space);
        if index > 0 && !content.is_empty() {
            // Padding makes the last line of base64 look like a setting.
            let is_setting = |it: Setting| it.name.chars().all(in_name) && it.value != "=";
            if content.starts_with('#') || setting_at(text, offset, line).is_some_and(is_setting) {
                break;
            }
            end = offset + line.trim_end_matches(LINE_ENDS).len();
        }
        offset += line.len();
    }
    end
}

/// A value, written so that loaders and a shell read it back.
pub fn quoted(value: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "_-.,:/@+=%".contains(letter);
    if value.chars().all(is_plain) {
        return value.to_owned();
    }
    let is_free = |quote: &char| !value.contains(*quote);
    let quote = ['\'', '"'].into_iter().find(is_free).unwrap_or('`');
    format!("{quote}{value}{quote}")
}

fn setting_at(text: &str, offset: usize, line: &str) -> Option<Setting> {
    let content = line.trim_start_matches(is_space);
    let for_node = name_for_node(line);
    let is_comment = content.starts_with('#');
    if content.is_empty() || (is_comment && for_node.is_none()) {
        return None;
    }
    let content = match content.strip_prefix("export") {
        Some(rest) if rest.starts_with(is_space) => rest.trim_start_matches(is_space),
        _ => content,
    };
    let rest = &text[offset + line.len() - content.len()..];
    let (name, after_name) =
        rest.split_at(content.find(|it| !in_name(it)).unwrap_or(content.len()));
    // Dotenv reads on into the next line for the `=`, and for the value after a colon.
    let after_equals = after_name.trim_start_matches(is_space).strip_prefix('=');
    let after_colon = after_name.strip_prefix(':');
    let (name, value) = if let Some(value) = after_equals {
        (name, value)
    } else if let Some(value) = after_colon.filter(|it| it.starts_with(is_space)) {
        let next_line = value.strip_prefix("\r\n").or(value.strip_prefix(LINE_ENDS));
        (name, next_line.unwrap_or(value))
    } else {
        // Node takes anything for a name, and a shell has words such as `declare -x` before it.
        let (head, _) = content.split_once('=')?;
        (head.split_whitespace().last()?, &rest[head.len() + 1..])
    };
    let (written, start) = written_value(value);
    let start = text.len() - value.len() + start;
    let mut variables = Vec::from_iter(for_node.map(str::to_owned));
    if !is_comment && for_node != Some(name) {
        variables.push(name.to_owned());
    }
    (!name.is_empty()).then(|| Setting {
        name: name.to_owned(),
        variables,
        value: as_dotenv_reads(written),
        written: written.to_owned(),
        span: start..start + written.len(),
    })
}

/// Node takes all before the `=` for the name, with a BOM or a shell's `declare -x`, and sees no comment after a BOM.
/// Anything but two plain words before the name may be part of a secret, which must not become a variable's name.
fn name_for_node(line: &str) -> Option<&str> {
    let head = line.split_once('=')?.0.trim_matches([' ', '\t']);
    let mut words: Vec<_> = head.split(is_space).filter(|it| !it.is_empty()).collect();
    let last = words.pop()?.trim_start_matches('#');
    let in_plain_word = |letter: char| letter.is_ascii_alphabetic() || "-#".contains(letter);
    let are_plain = words.len() <= 2 && words.concat().chars().all(in_plain_word);
    if head.starts_with('#') || !are_plain || !last.chars().all(in_name) {
        return None;
    }
    let name = head.strip_prefix("export ").unwrap_or(head);
    Some(name.trim_start_matches([' ', '\t']))
}

/// The value at the start of `text`, and where it starts. Where loaders disagree about its end, the latest one counts.
fn written_value(text: &str) -> (&str, usize) {
    let mut value = text.trim_start_matches(is_space);
    if !value.starts_with(QUOTES) {
        value = text.trim_start_matches(|it| is_space(it) && !LINE_ENDS.contains(&it));
    }
    let quote = value.chars().next().filter(|it| QUOTES.contains(it));
    let inner_end = quote.and_then(|quote| closing_quote(value, quote));
    let from = inner_end.or_else(|| end_of_pem(value)).unwrap_or(0);
    let tail = value[from..].split(['\n', '\r']).next().unwrap_or_default();
    // To a shell and to Docker, a `#` inside a word starts no comment.
    let is_comment = |at: &usize| {
        let before = &tail[..*at];
        before.ends_with(is_space) || (before.is_empty() && (from > 0 || value.len() < text.len()))
    };
    let comment = tail.match_indices('#').map(|(at, _)| at).find(is_comment);
    let written = &value[..from + comment.unwrap_or(tail.len())];
    (written.trim_end_matches(is_space), text.len() - value.len())
}

/// The position after it. Dotenv passes over an escaped quote if a later one ends a line, and Node never does.
fn closing_quote(value: &str, quote: char) -> Option<usize> {
    let ends = || value.match_indices(quote).skip(1).map(|(at, _)| at + 1);
    let is_unescaped = |end: &usize| !value[..end - 1].ends_with('\\');
    let ends_line = |end: &usize| {
        let rest = value[*end..].trim_start_matches([' ', '\t']);
        rest.is_empty() || rest.starts_with(LINE_ENDS) || rest.starts_with('#')
    };
    let for_dotenv = ends().find(is_unescaped).filter(ends_line);
    for_dotenv.or_else(|| ends().next())
}

/// People paste a key without quotes. No loader reads on, but the lines are the key's all the same.
fn end_of_pem(value: &str) -> Option<usize> {
    let first_line = value.split(LINE_ENDS).next()?;
    if !first_line.contains("-----BEGIN") || first_line.contains("-----END") {
        return None;
    }
    let mark = first_line.len() + value[first_line.len()..].find(PEM_MARK)?;
    value[mark..].starts_with("-----END").then_some(mark)
}

fn between_quotes(written: &str) -> Option<&str> {
    let inside = |quote| written.strip_prefix(quote)?.strip_suffix(quote);
    QUOTES.into_iter().find_map(inside)
}

fn as_dotenv_reads(written: &str) -> String {
    let Some(inner) = between_quotes(written) else {
        let value = written.split(['#', '\n', '\r']).next().unwrap_or_default();
        return value.trim_end_matches(is_space).to_owned();
    };
    let inner = inner.replace("\r\n", "\n");
    match written.starts_with('"') {
        true => inner.replace("\\n", "\n").replace("\\r", "\r"),
        false => inner,
    }
}

fn in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_.-".contains(letter)
}

/// A BOM counts, and so does what is left of one that was not UTF-8.
fn is_space(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\u{feff}' | char::REPLACEMENT_CHARACTER)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Vec<(String, String)> {
        let settings = settings(text).into_iter();
        settings.map(|it| (it.name, it.value)).collect()
    }

    #[test]
    fn each_way_to_write_a_setting_is_found() {
        for text in [
            "A=b",
            "\u{feff}A=b\r\n",
            "C=d\rA=b\r",
            "C= \nA: b\n",
            "  export\tA = b # why",
            "declare -x A=b",
            "A=\"b\" # \"why\"",
            "A=b#c",
            "A='b'",
            "A=`b`",
            "A\n=b",
            "A=\n\n\"b\"",
            "A:\nb",
            "C=\"never closed\nA=b",
        ] {
            assert!(values(text).contains(&("A".into(), "b".into())), "{text:?}");
        }
    }

    #[test]
    fn the_name_that_node_makes_is_a_variable_too() {
        for (text, variables) in [
            ("  export  A = b", &["A"][..]),
            ("\u{feff}A=b", &["\u{feff}A", "A"]),
            ("declare -x A=b", &["declare -x A", "A"]),
            ("\u{feff}#A=b", &["\u{feff}#A"]),
            ("A: secret=b", &["A"]),
            ("hunter2 A=b", &["A"]),
            ("a long pass phrase A=b", &["A"]),
        ] {
            assert_eq!(settings(text)[0].variables, variables, "{text:?}");
        }
    }

    #[test]
    fn other_lines_give_no_value() {
        assert_eq!(
            values("# A=b\n\nA b\nA=\nexported=d"),
            [("A".into(), "".into()), ("exported".into(), "d".into())]
        );
    }

    #[test]
    fn a_value_reaches_as_far_as_any_loader_takes_it() {
        for written in [
            "b#c",
            "#b",
            "\"b\r\nc\"",
            r#""b\"c # d""#,
            r#""b\""#,
            r#""{"b":"c"}""#,
            "'b'c",
            "-----BEGIN KEY-----\nb=\n-----END KEY-----",
        ] {
            let text = format!("A={written} # why\nB=\"b\"\n");
            assert_eq!(&text[settings(&text)[0].span.clone()], written);
        }
    }
}
