//! The name of the program that a process runs. Any argument may be a secret, so only words of known shapes are used.

use crate::base::paths::file_name;
use crate::base::process_status::content_of;

/// Git's own options that take the next argument as their value.
const GIT_OPTIONS_WITH_VALUE: [&str; 6] = [
    "-c",
    "-C",
    "--git-dir",
    "--work-tree",
    "--namespace",
    "--config-env",
];
const LONGEST_NAME: usize = 40;

/// Such as `cat` or `git reset --hard`.
pub fn program_of(process: i32) -> String {
    name_from(&arguments_of(process))
}

/// Never empty: a process that is gone has one empty argument.
pub fn arguments_of(process: i32) -> Vec<String> {
    let bytes = content_of(process, "cmdline");
    let text = String::from_utf8_lossy(&bytes);
    text.split('\0').map(String::from).collect()
}

fn name_from(arguments: &[String]) -> String {
    // A program that sets its title puts its whole command line in the first argument.
    let first = arguments.first().and_then(|first| first.split(' ').next());
    let name = file_name(first.unwrap_or_default().as_ref());
    let name: String = name
        .trim_end_matches(':')
        .chars()
        .take(LONGEST_NAME)
        .collect();
    if name != "git" {
        return name;
    }
    let mut rest = arguments[1..].iter().map(String::as_str).peekable();
    while let Some(option) = rest.next_if(|argument| argument.starts_with('-')) {
        rest.next_if(|_| GIT_OPTIONS_WITH_VALUE.contains(&option));
    }
    let is_word = |text: &&str| {
        (1..LONGEST_NAME).contains(&text.len())
            && text.bytes().all(|it| it.is_ascii_lowercase() || it == b'-')
    };
    let command = rest.next_if(is_word);
    let flag = command.and(rest.next_if(|it| is_word(it) && it.starts_with("--") && it.len() > 2));
    [Some("git"), command, flag]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_value_becomes_part_of_the_name() {
        for (line, expected) in [
            ("/usr/bin/mysql|-p|secret", "mysql"),
            ("npm exec secret", "npm"),
            ("git|reset|--hard|secret", "git reset --hard"),
            ("git|-c|secret|-C|secret|--no-pager|push|secret", "git push"),
            ("git|commit|--message=secret", "git commit"),
            ("git|commit|-msecret", "git commit"),
            ("", ""),
        ] {
            let arguments: Vec<_> = line.split('|').map(String::from).collect();
            assert_eq!(name_from(&arguments), expected);
        }
    }
}
