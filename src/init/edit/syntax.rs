//! As much of JavaScript's syntax as it takes to tell code from comments and literals.

/// The text with spaces for its comments and for the content of its strings and regular expressions. Each position
/// stays.
pub fn code_of(text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    let mut last_sign = ';';
    while let Some(letter) = text[code.len()..].chars().next() {
        let rest = &text[code.len()..];
        if let Some(length) = comment_length(rest) {
            code.extend(std::iter::repeat_n(' ', length));
            continue;
        }
        let starts_literal =
            "\"'`".contains(letter) || (letter == '/' && "(,=:[!&|?{;>".contains(last_sign));
        code.push(letter);
        if starts_literal && let Some(length) = literal_length(&rest[1..], letter) {
            code.extend(std::iter::repeat_n(' ', length).chain([letter]));
        }
        if !letter.is_whitespace() {
            last_sign = letter;
        }
    }
    code
}

/// Of the comment or `#!` line with which the text starts.
fn comment_length(text: &str) -> Option<usize> {
    if text.starts_with("//") || text.starts_with("#!") {
        return Some(text.find(['\r', '\n']).unwrap_or(text.len()));
    }
    Some(text.strip_prefix("/*")?.find("*/")? + "/**/".len())
}

/// Up to the sign that ends it.
fn literal_length(text: &str, end: char) -> Option<usize> {
    let mut letters = text.char_indices();
    let mut is_in_class = false;
    while let Some((at, letter)) = letters.next() {
        match letter {
            '\\' => _ = letters.next(),
            '[' | ']' if end == '/' => is_in_class = letter == '[',
            _ if letter == end && !is_in_class => return Some(at),
            _ => {}
        }
    }
    None
}

/// Whether a statement of the module itself can start here. `before` is all the code up to there.
pub fn is_at_top(before: &str) -> bool {
    let starts_statement =
        before.is_empty() || before.ends_with('\n') || before.trim_end().ends_with(';');
    starts_statement
        && before.matches(['(', '[', '{']).count() == before.matches([')', ']', '}']).count()
}

pub fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '$'
}

pub fn has_name(code: &str, name: &str) -> bool {
    code.split(|it| !is_in_name(it)).any(|it| it == name)
}
