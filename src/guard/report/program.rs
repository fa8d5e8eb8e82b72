//! The program and the test file that a command line names. Any argument may be a secret, so only words of known shapes are used.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::paths::{clean, file_name};
use crate::base::text::has_word;
use crate::guard::processes::Process;

const SCRIPTS: [&str; 8] = ["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"];
const OF_TESTS: [&str; 4] = ["test", "tests", "spec", "specs"];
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

pub fn is_yarn(process: i32) -> bool {
    let script = arguments_of(process).into_iter().nth(1).unwrap_or_default();
    let name = file_name(script.as_ref());
    matches!(&*name, "yarn" | "yarnpkg" | "yarn.js") || name.starts_with("yarn-1.")
}

/// The test file on the command line of the process, or of the nearest one above it that names any.
pub fn test_file_of(thread: i32) -> Option<String> {
    let supervisor = std::process::id() as i32;
    let mut id = thread;
    while id != supervisor {
        match &test_files_named_by(id)[..] {
            [] => id = Process::read(id)?.parent,
            [only] => return Some(only.to_string_lossy().into_owned()),
            _ => return None,
        }
    }
    None
}

fn test_files_named_by(process: i32) -> Vec<PathBuf> {
    let arguments = arguments_of(process);
    // To `rm` or `git`, a test file is only a file.
    let is_runner = matches!(&*name_from(&arguments), "node" | "bun" | "deno");
    let folder = fs::read_link(format!("/proc/{process}/cwd")).unwrap_or_default();
    let mut files = Vec::new();
    for pair in arguments.windows(2).filter(|_| is_runner) {
        let is_preloaded = matches!(
            &*pair[0],
            "--import" | "--require" | "-r" | "--config" | "-c"
        );
        let file = clean(&folder.join(&pair[1]));
        let relative = file.strip_prefix(&folder).unwrap_or(&file);
        if !is_preloaded && looks_like_test(relative) && file.is_file() {
            files.push(file);
        }
    }
    files
}

fn looks_like_test(path: &Path) -> bool {
    let text = path.to_string_lossy();
    let is_script = path
        .extension()
        .is_some_and(|own| SCRIPTS.iter().any(|it| own == *it));
    is_script && has_word(&text, &OF_TESTS) && !text.contains("node_modules")
}

fn arguments_of(process: i32) -> Vec<String> {
    let bytes = fs::read(format!("/proc/{process}/cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&bytes)
        .split('\0')
        .map(String::from)
        .collect()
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
