//! Puts `stricttest guard` into the scripts that run something which no line in a config covers.

use super::scripts::{self, Command, Scripts, Step, commands_of, reaches_other_packages};
use super::{Draft, Package, configs, edit};
use crate::base::env::Snapshot;
use crate::base::error::{Mistake, Result};
use crate::base::text::has_word;
use crate::facts::{Facts, Project};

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
        let has_runner = steps.iter().any(is_runner);
        // A `test` script starts tests, also if it is in a way that nobody here knows.
        let has_unknown_runner = *name == "test"
            && !has_runner
            && !package.is_workspace_root()
            && steps.iter().any(does_work);
        if !has_runner && !has_unknown_runner {
            continue;
        }
        has_tests = true;
        let is_for_tests = has_word(name, &TEST_WORDS);
        let commands = commands_of(line);
        if commands.iter().any(|it| it.as_guard().is_some()) {
            if let Some(whole) = runner_after_guard(&steps).and_then(|_| joined(line)) {
                replace(draft, package, name, &whole);
            }
        } else {
            let own = commands
                .iter()
                .filter(|it| scripts.called_by(it).is_empty());
            let uncovered = own.filter(|it| !configs::covers(draft, package, it));
            let lacks_line = uncovered.count() > 0;
            if lacks_line && !is_for_tests && commands.len() > 1 {
                let advice =
                    "runs tests that no config guards. Put stricttest guard -- before the runner.";
                leave(draft, package, name, advice);
            } else if lacks_line || has_unknown_runner || (is_for_tests && prepares(&steps)) {
                wrap(draft, package, scripts, name);
            }
        }
        let hook = format!("pre{name}");
        let is_open = |line: &&str| scripts.steps(line).iter().any(is_open_work);
        if is_for_tests && scripts.0.get(hook.as_str()).is_some_and(is_open) {
            wrap(draft, package, scripts, &hook);
        }
    }
    has_tests
}

/// `stricttest guard -- xo && ava` looks as if it guarded ava.
pub fn refuse_split_script(facts: &Facts, env: &Snapshot) -> Result<()> {
    let line = env.get("npm_lifecycle_script").unwrap_or_default();
    let line = &*line.to_string_lossy();
    let Some(folder) = facts.project.package.clone() else {
        return Ok(());
    };
    let scripts = Scripts::of(&facts.project.manifests[0]);
    let steps = scripts.steps(line);
    let is_own = |command: &Command| command.as_guard().is_some();
    let Some(step) = runner_after_guard(&steps).filter(|_| commands_of(line).iter().any(is_own))
    else {
        return Ok(());
    };
    let project = Project::find(&folder, &facts.developer)?;
    let mut draft = Draft::within(project.folders());
    let has_line = configs::covers(&mut draft, &Package { folder, project }, &step.command);
    if has_line && draft.changes.is_empty() {
        return Ok(());
    }
    let runner = step
        .command
        .runner()
        .map_or("", |(runner, _)| runner.name());
    Err(Mistake::SplitScript {
        runner: runner.to_owned(),
        fix: joined(line).unwrap_or_else(|| wrapped(line)),
    }
    .into())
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

/// Whether something runs unguarded before the last runner.
fn prepares(steps: &[Step]) -> bool {
    let last_runner = steps.iter().rposition(is_runner).unwrap_or_default();
    steps[..last_runner].iter().any(is_open_work)
}

/// The unguarded runner that follows a guard which has none.
fn runner_after_guard(steps: &[Step]) -> Option<&Step> {
    if steps.iter().any(|step| step.is_guarded && is_runner(step)) {
        return None;
    }
    let mut from_guard = steps.iter().skip_while(|step| !step.is_guarded);
    from_guard.find(|step| is_runner(step))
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
    // The guard refuses to write where the shell outside it would, so a redirection counts as a part of the line.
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
