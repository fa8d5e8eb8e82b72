//! Words, as names hold them and as messages lay them out.

/// Whether one of the words of a name or a path is one of these, in either case.
pub fn has_word(text: &str, words: &[&str]) -> bool {
    let mut own = text.split(|letter: char| !letter.is_alphanumeric());
    own.any(|own| words.iter().any(|word| own.eq_ignore_ascii_case(word)))
}

/// Such as "a, b and 3 more".
#[cfg(target_os = "linux")]
pub fn first_few(names: &[String], most: usize) -> String {
    match names.split_at_checked(most) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

/// Breaks lines only at spaces, so that paths and commands stay whole.
pub fn wrapping<'a>(width: usize) -> textwrap::Options<'a> {
    let options = textwrap::Options::new(width).break_words(false);
    options.word_splitter(textwrap::WordSplitter::NoHyphenation)
}
