//! What the scripts of a `package.json` run. This is no shell: it finds the commands of a line, and their words.

use std::collections::{BTreeMap, HashSet};
use std::ops::Bound;
use std::path::Path;

use super::runner::Runner;
use crate::cli::arguments::{self, Invocation, Layer, Start};
use crate::facts::Manifest;

/// Programs whose arguments name another.
const LAUNCHERS: [&str; 21] = [
    "npx",
    "npm",
    "pnpm",
    "pnpx",
    "yarn",
    "bun",
    "bunx",
    "node",
    "tsx",
    "ts-node",
    "c8",
    "nyc",
    "istanbul",
    "env",
    "cross-env",
    "dotenv",
    "dotenvx",
    "env-cmd",
    "xvfb-run",
    "time",
    "exec",
];

/// One command of a line, without the assignments before it. It has at least one word.
#[derive(Clone, Debug)]
pub struct Command {
    pub words: Vec<String>,
}

/// A command that is neither the guard's nor the call of another script.
pub struct Step {
    pub command: Command,
    pub is_guarded: bool,
}

pub struct Scripts<'a>(pub BTreeMap<&'a str, &'a str>);

pub fn commands_of(line: &str) -> Vec<Command> {
    let command = |text: &str| {
        let words = shlex::split(text)?.into_iter();
        let words: Vec<_> = words.skip_while(|word| is_assignment(word)).collect();
        (!words.is_empty()).then_some(Command { words })
    };
    pieces_of(line).into_iter().filter_map(command).collect()
}

/// The texts between the operators that are not quoted.
pub fn pieces_of(line: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut quote = None;
    let mut letters = line.char_indices();
    while let Some((at, letter)) = letters.next() {
        match (quote, letter) {
            (None | Some('"'), '\\') => _ = letters.next(),
            (Some(open), _) if open == letter => quote = None,
            (None, '"' | '\'') => quote = Some(letter),
            // As in `2>&1`.
            (None, '&') if line[..at].ends_with(['>', '<']) => {}
            (None, '&' | '|' | ';' | '(' | ')' | '\n') => {
                pieces.push(&line[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    pieces.push(&line[start..]);
    pieces
}

pub fn is_assignment(word: &str) -> bool {
    let in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let name = word.split_once('=').map(|(name, _)| name);
    name.is_some_and(|name| !name.is_empty() && name.chars().all(in_name))
}

/// Such as `jest` for `node_modules/jest/bin/jest.js`.
fn program_in(word: &str) -> &str {
    if word.contains("stricttest/dist/cli") || word.starts_with("stricttest@") {
        return "stricttest";
    }
    // Elsewhere `test/mocha.js` is a file of the project's own.
    let path = Path::new(word);
    let name = word
        .contains("node_modules/")
        .then(|| path.file_stem())
        .flatten();
    name.and_then(|name| name.to_str()).unwrap_or(word)
}

impl Command {
    pub fn program(&self) -> &str {
        program_in(&self.words[0])
    }

    /// Each word that may be a program, with its arguments.
    fn programs(&self) -> impl Iterator<Item = (&str, &[String])> {
        let is_launcher = LAUNCHERS.contains(&self.program());
        let count = if is_launcher { self.words.len() } else { 1 };
        (0..count).map(|at| (program_in(&self.words[at]), &self.words[at + 1..]))
    }

    pub fn starts_any_of(&self, names: &[&str]) -> bool {
        self.programs().any(|(program, _)| names.contains(&program))
    }

    /// With the runner's own arguments.
    pub fn runner(&self) -> Option<(Runner, &[String])> {
        let mut programs = self.programs();
        programs.find_map(|(program, rest)| Some((Runner::started_by(program, rest)?, rest)))
    }

    /// What `stricttest guard` or `stricttest run` is told, if this is one of them.
    pub fn as_guard(&self) -> Option<Start> {
        let (_, rest) = self.programs().find(|(it, _)| *it == "stricttest")?;
        match arguments::parse(rest) {
            Ok(Invocation::Start(start)) if start.layer != Layer::Environment => Some(*start),
            _ => None,
        }
    }
}

/// The value of one of these options, in either form.
pub fn value_of<'a>(options: &[&str], arguments: &'a [String]) -> Option<&'a str> {
    arguments.iter().enumerate().find_map(|(at, word)| {
        let next = arguments.get(at + 1).map_or("", String::as_str);
        let (option, value) = word.split_once('=').unwrap_or((word, next));
        options.contains(&option).then_some(value)
    })
}

impl<'a> Scripts<'a> {
    pub fn of(manifest: &'a Manifest) -> Self {
        let members = manifest.json["scripts"].as_object().into_iter().flatten();
        let scripts = members.filter_map(|(name, line)| Some((name.as_str(), line.as_str()?)));
        Self(scripts.collect())
    }

    /// All that a line runs, in order, also through other scripts. Each of those is followed once.
    pub fn steps(&self, line: &str) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut followed = HashSet::new();
        let mut ahead: Vec<_> = steps_in(commands_of(line), false).rev().collect();
        while let Some(step) = ahead.pop() {
            if let Some(start) = step.command.as_guard() {
                ahead.extend(steps_in(commands_inside(start), true).rev());
                continue;
            }
            let called = self.called_by(&step.command);
            for name in called.iter().rev() {
                if followed.insert((*name, step.is_guarded)) {
                    ahead.extend(steps_in(commands_of(self.0[name]), step.is_guarded).rev());
                }
            }
            if called.is_empty() {
                steps.push(step);
            }
        }
        steps
    }

    /// The names of the scripts of this package that a command starts.
    pub fn called_by(&self, command: &Command) -> Vec<&'a str> {
        let wanted = command.programs().find_map(|(program, rest)| {
            let mut names = rest
                .iter()
                .map(String::as_str)
                .filter(|it| !it.starts_with('-'));
            match program {
                _ if reaches_other_packages(command) => None,
                "run-s" | "run-p" | "npm-run-all" => Some(names.collect()),
                "node" => value_of(&["--run"], rest).map(|name| vec![name]),
                "npm" | "pnpm" | "yarn" | "bun" => match names.next()? {
                    "run" | "run-script" => Some(vec![names.next()?]),
                    "test" | "t" if program != "bun" => Some(vec!["test"]),
                    name if program == "pnpm" || program == "yarn" => Some(vec![name]),
                    _ => None,
                },
                _ => None,
            }
        });
        let mut called = Vec::new();
        for wanted in wanted.unwrap_or_default() {
            let start = wanted.trim_end_matches('*');
            let later = self
                .0
                .range::<str, _>((Bound::Included(start), Bound::Unbounded))
                .map(|(name, _)| *name);
            let alike = later.take_while(|name| name.starts_with(start));
            called.extend(alike.filter(|name| *name == start || start != wanted));
        }
        called
    }
}

/// Whether it runs the scripts of a workspace's packages. Those get their own guards: around turbo or nx, a failed
/// strict run would be cached as a pass.
pub fn reaches_other_packages(command: &Command) -> bool {
    const OPTIONS: [&str; 9] = [
        "-r",
        "--recursive",
        "--filter",
        "-F",
        "-w",
        "-ws",
        "--workspace",
        "--workspaces",
        "--prefix",
    ];
    let own = command
        .words
        .split(|word| word == "--")
        .next()
        .unwrap_or_default();
    let is_for_workspace = value_of(&OPTIONS, own).is_some()
        || own.get(1).is_some_and(|it| it.starts_with("workspace"));
    command.starts_any_of(&["turbo", "nx", "lerna", "wireit", "rush", "moon"])
        || (["npm", "pnpm", "yarn", "bun"].contains(&command.program()) && is_for_workspace)
}

fn steps_in(commands: Vec<Command>, is_guarded: bool) -> impl DoubleEndedIterator<Item = Step> {
    let commands = commands.into_iter();
    commands.map(move |command| Step {
        command,
        is_guarded,
    })
}

fn commands_inside(start: Start) -> Vec<Command> {
    let words: Vec<String> = start
        .words
        .iter()
        .map(|it| it.to_string_lossy().into())
        .collect();
    match (start.line, &words[..]) {
        (Some(line), _) => commands_of(&line.to_string_lossy()),
        (None, [shell, option, line, ..]) if shell.ends_with("sh") && option == "-c" => {
            commands_of(line)
        }
        (None, _) => vec![Command { words }],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each step as its runner or its program, in brackets if it is guarded.
    fn steps(line: &str) -> String {
        let scripts = [
            ("lint", "xo"),
            ("loop", "npm run loop && tsc"),
            ("test:a", "jest"),
            ("test:b", "stricttest guard -- mocha"),
        ];
        let describe = |step: &Step| {
            let runner = step.command.runner().map(|(runner, _)| runner.name());
            let name = runner.unwrap_or(step.command.program());
            if step.is_guarded {
                format!("[{name}]")
            } else {
                name.to_owned()
            }
        };
        let steps = Scripts(scripts.into()).steps(line);
        steps.iter().map(describe).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn the_steps_of_a_line_are_found_through_launchers_scripts_and_guards() {
        for (line, expected) in [
            ("xo&&ava", "xo, ava"),
            ("A='a && b' c8 -r text ava 2>&1 | tee log", "ava, tee"),
            ("echo 'jest; mocha' \"\\\"; ava\"", "echo"),
            ("eslint jest; node test/mocha.js", "eslint, node"),
            (
                "node --trace-warnings node_modules/jest/bin/jest.js",
                "jest",
            ),
            ("cross-env A=1 tsx --test a.ts", "node --test"),
            (
                "playwright install && npx playwright test",
                "playwright, Playwright Test",
            ),
            (
                "npm run -s lint && yarn test:a && node --run test:b",
                "xo, jest, [mocha]",
            ),
            ("run-s lint test:*", "xo, jest, [mocha]"),
            ("npm run loop", "tsc"),
            ("pnpm -r lint", "pnpm"),
            ("stricttest guard --write a -- xo && ava", "[xo], ava"),
            (
                "npx stricttest guard -c 'npm run lint && ava'",
                "[xo], [ava]",
            ),
            ("stricttest run -- sh -c 'xo; ava'", "[xo], [ava]"),
        ] {
            assert_eq!(steps(line), expected, "{line}");
        }
    }
}
