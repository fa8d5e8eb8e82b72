//! The one reader of npm scripts. This is no shell: it finds the commands of a line, and their words.

/// What stands between two operators.
#[derive(Clone, Debug, Default)]
pub struct Command {
    /// Without their quotes, and without the redirections.
    pub words: Vec<String>,
    /// Where each of the words starts in the line.
    pub starts: Vec<usize>,
    /// The files to which its output is redirected.
    pub written: Vec<String>,
    /// The one that ends it, such as `&&`. It is empty at the end of the line.
    pub operator: String,
}

/// Each stands before those that it starts with.
const OPERATORS: [&str; 8] = ["&&", "||", "&", "|", ";", "(", ")", "\n"];
const REDIRECTIONS: [&str; 8] = ["&>>", "&>", ">>", ">&", ">|", ">", "<&", "<"];

pub fn commands(line: &str) -> Vec<Command> {
    let mut commands = Vec::new();
    let mut command = Command::default();
    let mut rest = line.trim_start();
    while !rest.is_empty() {
        let after_descriptor = rest.trim_start_matches(|it: char| it.is_ascii_digit());
        if let Some(sign) = first_of(&REDIRECTIONS, after_descriptor) {
            let (file, after) = split_word(after_descriptor[sign.len()..].trim_start());
            if sign.contains('>') && !["1", "2", "-", "/dev/null", "nul", "NUL"].contains(&&*file) {
                command.written.push(file);
            }
            rest = after;
        } else if let Some(operator) = first_of(&OPERATORS, rest) {
            command.operator = operator.to_owned();
            commands.push(std::mem::take(&mut command));
            rest = &rest[operator.len()..];
        } else if rest.starts_with('#') {
            rest = rest.trim_start_matches(|it| it != '\n');
        } else {
            let (word, after) = split_word(rest);
            command.words.push(word);
            command.starts.push(line.len() - rest.len());
            rest = after;
        }
        rest = rest.trim_start_matches([' ', '\t', '\r']);
    }
    commands.push(command);
    commands.retain(|it| !(it.words.is_empty() && it.written.is_empty()));
    commands
}

fn first_of(signs: &[&'static str], text: &str) -> Option<&'static str> {
    signs.iter().copied().find(|sign| text.starts_with(sign))
}

/// The word with which the text starts, and what follows it.
fn split_word(text: &str) -> (String, &str) {
    let mut quote = None;
    let mut is_escaped = false;
    let end = text.find(|letter| {
        match (quote, letter) {
            _ if is_escaped => is_escaped = false,
            (None | Some('"'), '\\') => is_escaped = true,
            (Some(open), _) if open == letter => quote = None,
            (None, '"' | '\'') => quote = Some(letter),
            (None, _) => return " \t\r\n&|;()<>".contains(letter),
            _ => {}
        }
        false
    });
    let (word, rest) = text.split_at(end.unwrap_or(text.len()));
    let unquoted = shlex::split(word).map(|pieces| pieces.concat());
    (unquoted.unwrap_or_else(|| word.to_owned()), rest)
}

/// Which shell ran the script is not known, so it is read both as `sh` and as `cmd` would.
pub fn words(script: &str) -> Vec<String> {
    let mut all = commands(script);
    // To `cmd` a backslash is a letter like any other.
    if script.contains('\\') {
        all.extend(commands(&script.replace('\\', r"\\")));
    }
    all.into_iter().flat_map(|it| it.words).collect()
}

/// Any word of the form `NAME=value`, which covers `export`, `env` and `cross-env`, and each `set` of `cmd`. A wrong
/// reading does no harm: it counts only where the variable has just that value.
pub fn assignments(script: &str) -> Vec<(String, String)> {
    let outer = words(script);
    // A word may be a command itself, as for `sh -c` or `concurrently`.
    let inner: Vec<_> = outer.iter().flat_map(|word| words(word)).collect();
    let sets = script.split(['&', '|']).filter_map(argument_of_set);
    let texts = outer.iter().chain(&inner).map(String::as_str).chain(sets);
    let found = texts.filter_map(as_assignment);
    found
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

pub fn as_assignment(word: &str) -> Option<(&str, &str)> {
    let in_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let is_name = |text: &str| !text.is_empty() && text.bytes().all(in_name);
    word.split_once('=').filter(|(name, _)| is_name(name))
}

/// All up to the next operator, with the space before that, or else what stands between the quotes.
fn argument_of_set(command: &str) -> Option<&str> {
    let (program, argument) = command
        .trim_start_matches([' ', '(', '@'])
        .split_once(' ')?;
    if !program.eq_ignore_ascii_case("set") {
        return None;
    }
    let argument = argument.trim_start();
    match argument.strip_prefix('"') {
        Some(quoted) => quoted.rsplit_once('"').map(|(inside, _)| inside),
        None => Some(argument),
    }
}

/// Each word as an option, with what would be its value: the text after its `=`, or else the next word.
pub fn options(words: &[String]) -> impl Iterator<Item = (&str, Option<&str>)> {
    (0..words.len()).map(|index| match words[index].split_once('=') {
        Some((flag, value)) => (flag, Some(value)),
        None => (&*words[index], words.get(index + 1).map(String::as_str)),
    })
}

/// The files that Node's `--env-file` or dotenv's own arguments name.
pub fn env_files(words: &[String]) -> Vec<&str> {
    let mut files = Vec::new();
    let mut in_loader = false;
    for (flag, file) in options(words) {
        match flag {
            "dotenv" | "dotenvx" | "env-cmd" => in_loader = true,
            "--" => in_loader = false,
            "-e" | "-f" if in_loader => files.extend(file),
            "--env-file" | "--env-file-if-exists" => files.extend(file),
            "dotenv_config_path" | "DOTENV_CONFIG_PATH" => files.extend(file),
            _ => {}
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_cut_at_the_operators_that_are_not_quoted() {
        for (line, expected) in [
            ("xo&&ava", "[xo]&& [ava]"),
            ("A='a && b' c \"\\\"; d\" || e", "[A=a && b,c,\"; d]|| [e]"),
            ("a 2>&1 | b >log 2>> 'c d' < e 3", "[a]| [b,3]log,c d"),
            ("a &> b & (c; d)", "[a]b& [c]; [d])"),
            ("> a; b # c && d", "[]a; [b]"),
            ("é\u{a0}ü 'open && b", "[é\u{a0}ü,'open && b]"),
            ("a >", "[a]"),
        ] {
            let show = |it: &Command| {
                let (words, written) = (it.words.join(","), it.written.join(","));
                format!("[{words}]{written}{}", it.operator)
            };
            let shown: Vec<_> = commands(line).iter().map(show).collect();
            assert_eq!(shown.join(" "), expected, "{line}");
        }
        assert_eq!(commands(" a&& 'b'  c")[1].starts, [5, 10]);
    }

    #[test]
    fn literals_are_found_in_the_syntax_of_either_shell() {
        for (script, value) in [
            ("A=1 vitest", "1"),
            ("A='a b;c' vitest", "a b;c"),
            ("export A=1; vitest", "1"),
            ("tsc&&A=1 vitest", "1"),
            ("tsc||A=1 vitest", "1"),
            ("(A=1 vitest)", "1"),
            ("sh -c 'A=1 vitest'", "1"),
            (r#"concurrently tsc "B=2 A='a b' vitest""#, "a b"),
            (r"A=a\ b vitest", "a b"),
            (r"cross-env A=C:\test\data vitest", r"C:\test\data"),
            ("set A=1 && vitest", "1 "),
            ("set A=1&& vitest", "1"),
            (r"tsc && SET A=C:\it's here&& vitest", r"C:\it's here"),
            (r#"set "A=a b" && vitest"#, "a b"),
        ] {
            let found = assignments(script);
            assert!(
                found.contains(&("A".into(), value.into())),
                "{script}: {found:?}"
            );
        }
    }

    #[test]
    fn env_files_are_found_by_their_flags() {
        for (script, expected) in [
            (
                "node --env-file a --env-file-if-exists=b x.js",
                &["a", "b"][..],
            ),
            ("dotenv -e a -- node -e b", &["a"]),
            ("DOTENV_CONFIG_PATH=a mocha -f b", &["a"]),
            ("node --env-file", &[]),
        ] {
            assert_eq!(env_files(&words(script)), expected, "{script}");
        }
    }
}
