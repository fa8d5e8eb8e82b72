//! The scripts of a `package.json`, and how they call each other.

use std::collections::{BTreeMap, HashSet};

use super::command::{PACKAGE_MANAGERS, lists, value_of};
use crate::facts::Manifest;
use crate::facts::script::{self, Command};

/// A command that is neither the guard's nor the call of another script.
pub struct ScriptStep {
    pub command: Command,
    pub is_guarded: bool,
}

pub struct Scripts<'a>(pub BTreeMap<&'a str, &'a str>);

impl<'a> Scripts<'a> {
    pub fn of(manifest: &'a Manifest) -> Self {
        let members = manifest.json["scripts"].as_object().into_iter().flatten();
        let scripts = members.filter_map(|(name, line)| Some((name.as_str(), line.as_str()?)));
        Self(scripts.collect())
    }

    /// None if there is no such script.
    pub fn commands(&self, name: &str) -> Vec<Command> {
        script::commands(self.0.get(name).unwrap_or(&""))
    }

    /// All that a package manager runs for a script.
    pub fn commands_with_hooks(&self, name: &str) -> Vec<Command> {
        let names = ["pre", "", "post"].map(|hook| format!("{hook}{name}"));
        names.iter().flat_map(|it| self.commands(it)).collect()
    }

    /// All that these commands run, in order, also through other scripts. Each of those is followed once.
    pub fn steps(&self, commands: Vec<Command>) -> Vec<ScriptStep> {
        let mut steps = Vec::new();
        let mut followed = HashSet::new();
        let mut ahead: Vec<_> = last_first(commands, false).collect();
        while let Some(step) = ahead.pop() {
            if let Some(inside) = step.command.guarded_commands() {
                ahead.extend(last_first(inside, true));
                continue;
            }
            let called = self.called_by(&step.command);
            for name in called.iter().rev() {
                if followed.insert((*name, step.is_guarded)) {
                    ahead.extend(last_first(self.commands_with_hooks(name), step.is_guarded));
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
            let words = rest.iter().map(String::as_str);
            let mut names = words.filter(|it| !it.starts_with('-'));
            match program {
                _ if command.is_for_other_packages() => None,
                "run-s" | "run-p" | "npm-run-all" => Some(names.collect()),
                "node" => value_of("--run", rest).map(|name| vec![name]),
                _ if lists(PACKAGE_MANAGERS, program) => match names.next()? {
                    "run" | "run-script" => Some(vec![names.next()?]),
                    "test" | "t" if program != "bun" => Some(vec!["test"]),
                    name => lists("pnpm yarn", program).then(|| vec![name]),
                },
                _ => None,
            }
        });
        let mut called = Vec::new();
        for wanted in wanted.unwrap_or_default() {
            let start = wanted.trim_end_matches('*');
            let is_wanted =
                |name: &&str| *name == wanted || (start != wanted && name.starts_with(start));
            called.extend(self.0.keys().copied().filter(is_wanted));
        }
        called
    }
}

fn last_first(commands: Vec<Command>, is_guarded: bool) -> impl Iterator<Item = ScriptStep> {
    let commands = commands.into_iter().rev();
    commands.map(move |command| ScriptStep {
        command,
        is_guarded,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::script::commands;

    /// Each step as its runner or its program, in brackets if it is guarded.
    fn steps(line: &str) -> String {
        let scripts = [
            ("lint", "xo"),
            ("prebuild", "rimraf a"),
            ("build", "tsc"),
            ("postbuild", "cp a b"),
            ("loop", "npm run loop && tsc"),
            ("test:a", "jest"),
            ("test:b", "stricttest guard -- mocha"),
        ];
        let describe = |step: &ScriptStep| {
            let runner = step.command.runner().map(|(runner, _)| runner.name());
            let name = runner.unwrap_or(&step.command.own_words()[0]);
            if step.is_guarded {
                format!("[{name}]")
            } else {
                name.to_owned()
            }
        };
        let steps = Scripts(scripts.into()).steps(commands(line));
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
                "playwright, @playwright/test",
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
            ("stricttest run -- ava -c 2", "[ava]"),
            ("npm run build", "rimraf, tsc, cp"),
        ] {
            assert_eq!(steps(line), expected, "{line}");
        }
    }
}
