//! What the text of an npm script sets. Which shell ran it is not known, so it is read both as `sh` and as `cmd`
//! would. A wrong reading does no harm: it counts only where the variable has just that value.

pub fn words(script: &str) -> Vec<String> {
    let mut words = shlex::split(script).unwrap_or_default();
    // To `cmd` a backslash is a letter like any other.
    if script.contains('\\') {
        words.extend(shlex::split(&script.replace('\\', r"\\")).unwrap_or_default());
    }
    words
}

/// Any word of the form `NAME=value`, which covers `export`, `env` and `cross-env`, and each `set` of `cmd`.
pub fn assignments(script: &str) -> Vec<(String, String)> {
    let outer = words(script);
    // A word may be a command itself, as for `sh -c` or `concurrently`.
    let inner = outer.iter().flat_map(|word| words(word));
    let words: Vec<_> = outer.iter().cloned().chain(inner).collect();
    // The splitter knows no operators, so `a&&(B=1;` arrives whole.
    let pieces = words
        .iter()
        .flat_map(|word| word.split([';', '&', '|', '(']));
    let sets = script.split(['&', '|']).filter_map(argument_of_set);
    let mut found = Vec::new();
    for text in words.iter().map(String::as_str).chain(pieces).chain(sets) {
        if let Some((name, value)) = text.split_once('=').filter(|(name, _)| is_name(name)) {
            found.push((name.to_owned(), value.to_owned()));
        }
    }
    found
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

fn is_name(text: &str) -> bool {
    let in_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    !text.is_empty() && text.bytes().all(in_name)
}

/// The files that Node's `--env-file` or dotenv's own arguments name.
pub fn env_files(words: &[String]) -> Vec<String> {
    const FLAGS: [&str; 4] = [
        "--env-file",
        "--env-file-if-exists",
        "dotenv_config_path",
        "DOTENV_CONFIG_PATH",
    ];
    let mut files = Vec::new();
    let mut in_loader = false;
    for (index, word) in words.iter().enumerate() {
        let (flag, file) = match word.split_once('=') {
            Some((flag, file)) => (flag, Some(file)),
            None => (word.as_str(), words.get(index + 1).map(String::as_str)),
        };
        match flag {
            "dotenv" | "dotenvx" | "env-cmd" => in_loader = true,
            "--" => in_loader = false,
            "-e" | "-f" if in_loader => files.extend(file.map(String::from)),
            _ if FLAGS.contains(&flag) => files.extend(file.map(String::from)),
            _ => {}
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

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
