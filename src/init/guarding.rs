//! Puts `stricttest guard --` before the commands of the scripts for tests. A line is never quoted, so the package
//! manager's own shell still expands its variables and globs.

use std::collections::BTreeSet;

use super::command::{Role, lists};
use super::edit::MODULE;
use super::runner::{NODE_TEST, Runner};
use super::scripts::{ScriptStep, Scripts};
use crate::base::words::words;
use crate::facts::script::{self, Command};

const GUARD: &str = "stricttest guard -- ";
/// A script with one of these in its name is there to test. Another, such as `release`, may only include the tests.
const TEST_WORDS: &str = "test tests spec unit integration e2e coverage cover";
const PARTLY: &str =
    "since a part of it must stay outside. Put stricttest guard -- before each other command.";
const WHOLLY: &str =
    "since it has a pipe, a subshell or a server. This guards it, and ends what it leaves running:";

/// What becomes of one script.
pub struct Treatment {
    pub line: String,
    /// The commands that stay outside on purpose.
    pub outside: Vec<String>,
    /// What stays unguarded though it should not, as the rest of a sentence about the script.
    pub problems: Vec<String>,
}

impl<'a> Scripts<'a> {
    /// With the scripts that those call to start a runner.
    pub fn for_tests(&self) -> BTreeSet<&'a str> {
        let is_start = |step: &ScriptStep| step.command.runner().is_some();
        let starts_runner = |name: &&str| self.steps(self.commands(name)).iter().any(is_start);
        let is_test_word = |word| lists(TEST_WORDS, word);
        let mut ahead: Vec<_> = self.0.keys().copied().collect();
        // `test:e2e` starts tests, also in a way that is not known here. `test:deploy` may not.
        ahead.retain(|name| {
            (name.starts_with("test") && words(name).all(is_test_word))
                || (words(name).any(is_test_word) && starts_runner(name))
                || matches!(&self.commands(name)[..], [only] if only.runner().is_some())
        });
        let mut found = BTreeSet::new();
        while let Some(name) = ahead.pop() {
            if found.insert(name) {
                let commands = self.commands(name);
                let called = commands.iter().flat_map(|it| self.called_by(it));
                ahead.extend(called.filter(starts_runner));
            }
        }
        found
    }

    pub fn treat(&self, name: &str, for_tests: &BTreeSet<&str>) -> Treatment {
        let (line, mut commands) = (self.0[name], self.commands(name));
        let steps = self.steps(commands.clone());
        let has_tool = steps.iter().any(|it| it.command.role() == Role::Tool);
        let has_guard = commands.iter().any(|it| it.guarded_commands().is_some());
        let substitutes = line.contains("$(") || line.contains('`');
        let mut is_whole = substitutes || !commands.iter().all(is_plain);
        let is_tests = |name| for_tests.contains(name);
        if !is_tests(name) && !name.strip_prefix("pre").is_some_and(is_tests) {
            // A script such as `release` changes only for a runner that has no config.
            commands.retain(|it| matches!(it.runner(), Some((Runner::Other(_), _))));
        }
        let (mut open, mut outside, mut problems) = (Vec::new(), Vec::new(), Vec::new());
        let (mut is_elsewhere, mut is_exposed) = (false, false);
        for command in commands.iter().filter(|it| it.guarded_commands().is_none()) {
            // After a `cd`, `npm test` is another package's.
            let called = self
                .open_commands_called_by(command, for_tests)
                .filter(|_| !is_elsewhere);
            // The guard before `npm run` also covers the shell of the script that this calls.
            let redirects = |it: &Command| it.role() == Role::Builtin && !it.written.is_empty();
            let calls_redirection = called.iter().flatten().any(redirects);
            let steps = called.unwrap_or_else(|| vec![command.clone()]);
            let has = |role| steps.iter().any(|it| it.role() == role);
            let is_open = has(Role::Other) || has(Role::Server) || calls_redirection;
            let is_open = is_open || (has(Role::Cleaner) && !has_tool);
            // Where its author has placed a guard, only a runner outside is a mistake.
            let is_left_out = has_guard && steps.iter().all(|it| it.runner().is_none());
            let text = command.own_words().join(" ");
            if is_open && has(Role::Outsider) {
                problems.push(format!("runs {text} unguarded, {PARTLY}"));
            } else if is_open && !is_left_out {
                is_whole |= has(Role::Server) || steps.iter().any(|it| it.operator == "&");
                // A runner's config guards it in any line.
                let lacks_config = matches!(command.runner(), None | Some((Runner::Other(_), _)));
                is_exposed |= lacks_config || is_elsewhere || substitutes;
                open.push(command.starts[command.program_index()]);
            } else if steps.iter().any(|it| it.role() != Role::Builtin) {
                outside.push(text);
            }
            is_elsewhere |= command.words.first().is_some_and(|it| it == "cd");
        }
        for file in commands.iter().flat_map(|it| &it.written) {
            problems.push(format!("redirects into {file}, outside the guard."));
        }
        let mut line = line.to_owned();
        if !is_whole {
            open.iter().rev().for_each(|at| line.insert_str(*at, GUARD));
            name_node_tests(&mut line);
        } else if is_exposed && steps.iter().any(|it| it.command.role() == Role::Outsider) {
            problems.push(format!("is unguarded, {PARTLY}"));
        } else if is_exposed {
            let fix = format!("{name:?}: {}", serde_json::json!(under_one_guard(&line)));
            problems.push(format!("is unguarded, {WHOLLY}\n{fix}"));
        }
        Treatment {
            line,
            outside,
            problems,
        }
    }

    /// Without those of the scripts that are treated themselves. `None` unless it calls a script.
    fn open_commands_called_by(
        &self,
        command: &Command,
        for_tests: &BTreeSet<&str>,
    ) -> Option<Vec<Command>> {
        let called = Some(self.called_by(command)).filter(|it| !it.is_empty())?;
        let others = called.into_iter().filter(|it| !for_tests.contains(it));
        let mut steps = self.steps(others.flat_map(|it| self.commands_with_hooks(it)).collect());
        steps.retain(|step| !step.is_guarded);
        Some(steps.into_iter().map(|step| step.command).collect())
    }
}

/// Node's runner has no config, so the module that names its tests goes on the command line.
fn name_node_tests(line: &mut String) {
    for command in script::commands(line).iter().rev() {
        if matches!(command.runner(), Some((NODE_TEST, _)))
            && !command.words.iter().any(|it| it.contains("stricttest/"))
            && let Some(at) = command.words.iter().position(|it| it == "--test")
        {
            line.insert_str(command.starts[at], &format!("--import {MODULE} "));
        }
    }
}

fn is_plain(command: &Command) -> bool {
    let is_keyword = |word: &String| lists("if for while until case { !", word);
    !command.words.first().is_some_and(is_keyword) && !lists("& | ( )", &command.operator)
}

/// The `-c` form of a line. A guard with which the line starts gives its options.
pub fn under_one_guard(line: &str) -> String {
    let own = line.split_once(" -- ");
    let own = own.filter(|(it, _)| it.starts_with("stricttest guard") && !it.contains(" -c "));
    let (guard, rest) = own.unwrap_or(("stricttest guard", line));
    // Double quotes where sh leaves the text in them alone, since cmd knows no others.
    if !rest.contains(['$', '`', '\\', '"']) {
        return format!("{guard} -c \"{rest}\"");
    }
    // Inside the guard a variable may be gone, and `rm -rf data/$RUN` must fail then.
    let strictness = if rest.contains('$') { "set -u; " } else { "" };
    format!("{guard} -c '{strictness}{}'", rest.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In the line, `G` stands for the guard. Returns the treatment of the line without them.
    fn treated(marked: &str) -> Treatment {
        let line = marked.replace("G ", "");
        let scripts = Scripts(
            [
                ("test", line.as_str()),
                ("clean", "rimraf lib"),
                ("build", "npm run clean && tsc > build.log"),
                ("assets", "tsc"),
                ("postassets", "cp a b"),
                ("reset", "prisma migrate reset"),
                ("env", "echo A=1 > .env"),
                ("up", "docker compose up -d"),
                ("db", "npm run up && npm run reset"),
                ("serve", "node server.js &"),
                ("suite", "node seed.js && mocha"),
            ]
            .into(),
        );
        let treatment = scripts.treat("test", &scripts.for_tests());
        assert_eq!(treatment.line, marked.replace("G ", GUARD));
        treatment
    }

    #[test]
    fn the_guard_goes_before_each_command_that_may_do_harm() {
        for (marked, outside) in [
            ("G vitest run 'a b' src/**/*.js 2>&1 >/dev/null", ""),
            ("A=1 B='c d' exec G node a.js", ""),
            ("cd a; export B=1 && echo c||G jest", ""),
            ("set A=1&&G jest", ""),
            ("G rm -rf data/$RUN && G mkdir a && G jest", ""),
            (
                "rm -rf a && npx tsc && G cp a b && G git stash",
                "rm -rf a, npx tsc",
            ),
            (
                "cross-env A=1 vite build && G vite && G node a.js tsc",
                "cross-env A=1 vite build",
            ),
            (
                "node node_modules/.bin/eslint . && G cross-env A=1 jest",
                "node node_modules/.bin/eslint .",
            ),
            (
                "npm run clean && yarn build && pnpm suite",
                "npm run clean, yarn build",
            ),
            ("G npm run clean && G npm run reset && G npm run env", ""),
            ("G npm run assets && G run-s build reset", ""),
            ("npm run up && . ./a.sh && G tap", "npm run up, . ./a.sh"),
            ("cd client && G npm test", ""),
            ("jest --coverage | coveralls", "coveralls"),
            (
                "turbo run test && pnpm -r test",
                "turbo run test, pnpm -r test",
            ),
            ("stricttest guard -c 'a | b $(c)'", ""),
            ("node fetch.js && stricttest guard -- tap", "node fetch.js"),
        ] {
            let treatment = treated(marked);
            assert_eq!(treatment.outside.join(", "), outside, "{marked}");
            assert_eq!(treatment.problems, [""; 0], "{marked}");
        }
    }

    #[test]
    fn what_stays_unguarded_is_named() {
        for (marked, problem) in [
            ("tape a.js | tap-spec", r#" -c \"tape a.js | tap-spec\""#),
            ("node server.js & jest", " -c "),
            ("(cd a && jest)", " -c "),
            ("tap | coveralls", "before each other command"),
            ("mocha \"$(ls)\"", " -c 'set -u; "),
            ("if true; then jest; fi", " -c "),
            ("pm2 start a.js && jest", " -c "),
            ("npm run serve && jest", " -c "),
            ("echo A=1 > .env && G jest", "redirects into .env,"),
            ("npm run db && G jest", "runs npm run db unguarded"),
        ] {
            let problems = treated(marked).problems;
            assert!(
                matches!(&problems[..], [only] if only.contains(problem)),
                "{marked}: {problems:?}"
            );
        }
    }

    #[test]
    fn a_runner_after_a_guard_gets_its_own() {
        let line = "stricttest guard --keep 'A*' -- xo && ";
        treated(&format!("{line}G tap"));
        assert_eq!(
            under_one_guard(&format!("{line}tap")),
            r#"stricttest guard --keep 'A*' -c "xo && tap""#
        );
    }

    #[test]
    fn a_whole_line_reaches_the_guard_as_it_was() {
        for line in ["A=1 a | b", r#"a "test/**/*.js" -g 'a b' \; `d`"#] {
            let words = shlex::split(&under_one_guard(line)).unwrap();
            assert_eq!(words, ["stricttest", "guard", "-c", line]);
        }
    }
}
