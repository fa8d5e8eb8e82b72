//! How messages lay out their words, and wildcards in a name.

use std::collections::BTreeSet;

/// Such as "a, b and 3 more".
pub fn first_few(names: &[String], most: usize) -> String {
    match names.split_at_checked(most) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

/// In the pattern, `*` stands for any text, and nothing else is special.
pub fn matches_wildcards(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(start).and_then(|it| it.strip_suffix(end));
    let after_parts = |between| {
        let mut parts = middle.split('*');
        parts.try_fold(between, |rest: &str, part| Some(rest.split_once(part)?.1))
    };
    between.and_then(after_parts).is_some()
}

/// Breaks lines only at spaces, so that paths and commands stay whole.
pub fn wrapping<'a>(width: usize) -> textwrap::Options<'a> {
    let options = textwrap::Options::new(width).break_words(false);
    options.word_splitter(textwrap::WordSplitter::NoHyphenation)
}

/// For a name that a test chose. It could hold what moves the cursor, sets the window's title or reverses the line.
pub fn printable(text: &str) -> String {
    const LONGEST: usize = 300;
    let mut shown = String::new();
    for letter in text.chars().take(LONGEST) {
        let changes_layout = matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if letter.is_control() || changes_layout {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    if text.chars().count() > LONGEST {
        shown + "..."
    } else {
        shown
    }
}

/// As one word for a shell, since advice gets pasted.
pub fn quoted(word: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "~/.,_-+@:=".contains(letter);
    if word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// Such as "3 things".
pub fn things(count: usize) -> String {
    format!("{count} thing{}", if count == 1 { "" } else { "s" })
}

/// The first few of the names that a test chose, sorted, and each once.
pub fn some_of(names: impl IntoIterator<Item = String>) -> String {
    const MOST_NAMED: usize = 5;
    let names: BTreeSet<_> = names.into_iter().map(|name| printable(&name)).collect();
    first_few(&Vec::from_iter(names), MOST_NAMED)
}
