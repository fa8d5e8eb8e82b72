//! What a line of an env file may mean. Node's parser, dotenv's and a shell disagree, so this one takes every line
//! that any of them could take for a setting.

const QUOTES: [char; 3] = ['"', '\'', '`'];

pub fn possible_settings(text: &str) -> Vec<(&str, &str)> {
    let lines = text.split(['\n', '\r', '\u{2028}', '\u{2029}']).map(trim);
    let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
    let mut settings = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let next_line = lines.get(index + 1).copied().unwrap_or_default();
        settings.extend(setting_in(line, next_line));
    }
    settings
}

/// Dotenv reads on into the next line for the `=`, for a quoted value, and for any value after a colon.
fn setting_in<'a>(line: &'a str, next_line: &'a str) -> Option<(&'a str, &'a str)> {
    let line = match line.strip_prefix("export") {
        Some(rest) if rest.starts_with(char::is_whitespace) => trim(rest),
        _ => line,
    };
    let in_name = |letter: char| letter.is_ascii_alphanumeric() || "_.-".contains(letter);
    let (name, rest) = line.split_at(line.find(|it| !in_name(it)).unwrap_or(line.len()));
    let value = match trim(rest) {
        "" => next_line.strip_prefix('=')?,
        ":" => next_line,
        "=" if next_line.starts_with(QUOTES) => next_line,
        rest => rest.strip_prefix(['=', ':'])?,
    };
    (!name.is_empty()).then(|| (name, unquoted(trim(value))))
}

fn unquoted(value: &str) -> &str {
    for quote in QUOTES {
        if let Some(rest) = value.strip_prefix(quote) {
            return rest.split(quote).next().unwrap_or(rest);
        }
    }
    trim(value.split('#').next().unwrap_or(value))
}

fn trim(text: &str) -> &str {
    text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_write_a_setting_is_found() {
        for text in [
            "A=b",
            "\u{feff}A=b\r\n",
            "C=d\rA=b\r",
            "C= \nA: b\n",
            "  export\tA = b # why",
            "A=\"b\" # \"why\"",
            "A='b'",
            "A=`b`",
            "A\n=b",
            "A=\n\n\"b\"",
            "A:\nb",
            "C=\"never closed\nA=b",
        ] {
            assert!(possible_settings(text).contains(&("A", "b")), "{text:?}");
        }
    }

    #[test]
    fn other_lines_give_no_value() {
        assert_eq!(
            possible_settings("# A=b\nA b\n=c\nA=\nexported=d"),
            [("A", ""), ("exported", "d")]
        );
    }
}
