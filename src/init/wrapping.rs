//! Puts `stricttest guard` into the scripts that run something which no line in a config covers.

use super::scripts::{self, Command, Scripts, Step, commands_of, reaches_other_packages};
use super::{Draft, Package, configs, edit};
use crate::base::env::Snapshot;
use crate::base::error::{Error, Mistake, Result};
use crate::base::words::has_word;
use crate::facts::Facts;

/// A script with one of these in its name is there to test. Another, such as `release`, may only include the tests.
const TEST_WORDS: [&str; 8] = [
    "test",
    "tests",
    "spec",
    "unit",
    "integration",
    "e2e",
    "coverage",
    "cover",
];
/// These start a service that must outlive them, or exist to reach another machine.
const NEED_THE_MACHINE: [&str; 9] = [
    "docker",
    "docker-compose",
    "podman",
    "supabase",
    "pm2",
    "pg_ctl",
    "sudo",
    "codecov",
    "coveralls",
];
const DO_NOTHING: [&str; 5] = ["echo", "exit", "true", "export", "set"];

/// Returns whether a script runs tests.
pub fn guard_scripts(draft: &mut Draft, package: &Package, scripts: &Scripts) -> bool {
    let mut has_tests = false;
    for (name, line) in &scripts.0 {
        let steps = scripts.steps(line);
        // A `test` script starts tests, also if it is in a way that is not known here.
        let is_main = *name == "test" && !package.is_workspace_root();
        if !steps
            .iter()
            .any(|step| is_runner(step) || (is_main && does_work(step)))
        {
            continue;
        }
        has_tests = true;
        guard_script(draft, package, scripts, name);
        let hook = format!("pre{name}");
        let is_open = |line: &&str| scripts.steps(line).iter().any(is_open_work);
        if has_word(name, &TEST_WORDS) && scripts.0.get(hook.as_str()).is_some_and(is_open) {
            wrap(draft, package, scripts, &hook);
        }
    }
    has_tests
}

/// For a script that runs tests.
fn guard_script(draft: &mut Draft, package: &Package, scripts: &Scripts, name: &str) {
    let line = scripts.0[name];
    let commands = commands_of(line);
    let steps = scripts.steps(line);
    // Where its author has placed a guard, only a guard that misses the runner is a mistake.
    if commands.iter().any(|it| it.as_guard().is_some()) {
        if !runners_after_guard(&steps).is_empty() {
            match joined(line) {
                Some(whole) => replace(draft, package, name, &whole),
                None => wrap(draft, package, scripts, name),
            }
        }
        return;
    }
    let mut lacks_line = false;
    for command in commands
        .iter()
        .filter(|it| scripts.called_by(it).is_empty())
    {
        lacks_line |= !configs::covers(draft, package, command);
    }
    let is_for_tests = has_word(name, &TEST_WORDS);
    if lacks_line && !is_for_tests && commands.len() > 1 {
        let advice = "runs tests that no config guards. Put stricttest guard -- before the runner.";
        leave(draft, package, name, advice);
    } else if lacks_line || (is_for_tests && prepares(&steps)) {
        wrap(draft, package, scripts, name);
    }
}

/// `stricttest guard -- xo && ava` looks as if it guarded ava.
pub fn refuse_split_script(facts: &Facts, env: &Snapshot) -> Result<()> {
    let line = env.get("npm_lifecycle_script").unwrap_or_default();
    let line = &*line.to_string_lossy();
    let commands = commands_of(line);
    if commands.len() < 2 || commands.iter().all(|it| it.as_guard().is_none()) {
        return Ok(());
    }
    let Some(folder) = &facts.project.package else {
        return Ok(());
    };
    let Some(package) = Package::at(folder, facts)? else {
        return Ok(());
    };
    let lacks_line = |command: &&Command| {
        let mut draft = Draft::within(package.project.folders());
        !configs::covers(&mut draft, &package, command) || !draft.changes.is_empty()
    };
    let steps = Scripts::of(package.manifest()).steps(line);
    let open = runners_after_guard(&steps).into_iter().find(lacks_line);
    match open.and_then(Command::runner) {
        Some((runner, _)) => Err(Error::from(Mistake::SplitScript {
            runner: runner.name(),
            fix: joined(line).unwrap_or_else(|| wrapped(line)),
        })),
        None => Ok(()),
    }
}

fn is_runner(step: &Step) -> bool {
    step.command.runner().is_some()
}

fn does_work(step: &Step) -> bool {
    !DO_NOTHING.contains(&step.command.program()) && !reaches_other_packages(&step.command)
}

fn is_open_work(step: &Step) -> bool {
    does_work(step) && !step.is_guarded && !is_runner(step)
}

/// Whether something runs unguarded before the last runner or, where none is known, at all.
fn prepares(steps: &[Step]) -> bool {
    let last_runner = steps.iter().rposition(is_runner).unwrap_or(steps.len());
    steps[..last_runner].iter().any(is_open_work)
}

/// The unguarded runners that follow a guard which has none.
fn runners_after_guard(steps: &[Step]) -> Vec<&Command> {
    if steps.iter().any(|step| step.is_guarded && is_runner(step)) {
        return Vec::new();
    }
    let from_guard = steps.iter().skip_while(|step| !step.is_guarded);
    let runners = from_guard.filter(|step| is_runner(step));
    runners.map(|step| &step.command).collect()
}

fn wrap(draft: &mut Draft, package: &Package, scripts: &Scripts, name: &str) {
    let line = scripts.0[name];
    let must_stay_outside = |step: &Step| {
        step.command.starts_any_of(&NEED_THE_MACHINE) || reaches_other_packages(&step.command)
    };
    let advice = match scripts.steps(line).into_iter().find(must_stay_outside) {
        Some(step) => format!(
            "runs unguarded, since {} must stay outside.",
            step.command.program()
        ),
        None if line.trim_end().ends_with('&') => {
            "runs unguarded, since the guard would end what it leaves running.".to_owned()
        }
        None => return replace(draft, package, name, &wrapped(line)),
    };
    let advice = format!("{advice} Put stricttest guard -- before each of its other commands.");
    leave(draft, package, name, &advice);
}

fn replace(draft: &mut Draft, package: &Package, name: &str, line: &str) {
    let change = format!("set the script {name} to: {line}");
    let set = |text: &str| edit::json::set(text, &["scripts", name], line);
    draft.edit(&package.manifest().file, change, set);
}

fn leave(draft: &mut Draft, package: &Package, name: &str, advice: &str) {
    draft.leave(
        &package.manifest().file,
        format!("The script {name} {advice}"),
    );
}

fn wrapped(line: &str) -> String {
    let line = line.trim();
    let first_word = line.split_whitespace().next().unwrap_or_default();
    // The shell outside the guard would carry out a redirection or a substitution.
    let is_one_command = scripts::pieces_of(line).len() == 1 && !line.contains(['>', '`']);
    if is_one_command && !scripts::is_assignment(first_word) {
        format!("stricttest guard -- {line}")
    } else {
        format!("stricttest guard -c {}", quoted(line))
    }
}

/// `stricttest guard OPTIONS -- a && b`, with all that follows `--` as the line of `-c`.
fn joined(line: &str) -> Option<String> {
    let (guard, rest) = line.split_once(" -- ")?;
    let is_guard = guard.contains("stricttest") && guard.split_whitespace().any(|it| it == "guard");
    is_guard.then(|| format!("{guard} -c {}", quoted(rest.trim())))
}

/// Double quotes where sh leaves the text in them alone, since cmd knows no others.
fn quoted(line: &str) -> String {
    if line.contains(['$', '`', '\\']) {
        format!("'{}'", line.replace('\'', r"'\''"))
    } else {
        format!("\"{}\"", line.replace('"', "\\\""))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapped_line_reaches_the_guard_as_it_was() {
        for line in [
            "xo && ava",
            "A=1 node --test",
            r#"tsc && mocha "test/**/*.js" -g 'a b'"#,
            r#"a $(ls) "$B" 'c' \; `d`"#,
        ] {
            let words = shlex::split(&wrapped(line)).unwrap();
            assert_eq!(words, ["stricttest", "guard", "-c", line]);
        }
        assert_eq!(
            wrapped("node --test *.js"),
            "stricttest guard -- node --test *.js"
        );
    }

    #[test]
    fn a_split_line_keeps_the_options_of_its_guard() {
        assert_eq!(
            joined("stricttest guard --strict -- xo && ava").unwrap(),
            r#"stricttest guard --strict -c "xo && ava""#
        );
        assert_eq!(joined("npm run a -- b && stricttest guard xo && ava"), None);
    }
}
