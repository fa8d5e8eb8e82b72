//! The findings for a terminal.

use anstyle::Style;

use super::findings::{Findings, PrivateFile, Readiness};
use super::variables::{self, Concern, JudgedVariable};
use crate::base::text::wrapping;
use crate::init::{BAD, GOOD, NOTABLE};
use crate::options::caches::CACHES;

const WIDTH: usize = 80;
const LAYERS: [&str; 4] = ["isolate", "register", "guard", "sandbox"];

/// With `has_all_variables`, the pages of variables take the place of the findings.
pub fn render(findings: &Findings, has_all_variables: bool) -> String {
    let mut sections = Vec::new();
    if let Some(problem) = &findings.config_problem {
        sections.push(section(BAD, "package.json has a mistake", problem));
    }
    if has_all_variables {
        sections.extend(variable_tables(&findings.variables));
        sections.extend(lists());
        return sections.join("\n");
    }
    sections.push(readiness("guard", &findings.guard));
    sections.push(readiness("sandbox", &findings.sandbox));
    let project = findings.project.as_ref();
    sections.extend(project.map(|it| it.render("npx stricttest init would change")));
    let secrets = findings
        .variables
        .partition_point(|it| it.concern <= Concern::Secret);
    sections.extend(variable_tables(&findings.variables[..secrets]));
    sections.extend((!findings.files.is_empty()).then(|| file_table(&findings.files)));
    sections.push("For every variable: stricttest doctor --variables\n".into());
    sections.join("\n")
}

/// The text is not wrapped here, since it may hold commands to copy.
fn section(style: Style, title: &str, text: &str) -> String {
    let (title, text) = (wrapped(title), textwrap::indent(text, "  "));
    format!("{style}{title}{style:#}\n{text}")
        .trim_end()
        .to_owned()
        + "\n"
}

fn wrapped(text: &str) -> String {
    textwrap::fill(text, wrapping(WIDTH - 2))
}

fn readiness(layer: &str, readiness: &Readiness) -> String {
    match (&readiness.problem, readiness.without_landlock) {
        (Some(problem), _) => section(BAD, &format!("The {layer} does not start"), problem),
        (_, Some(why)) => section(
            GOOD,
            "The guard starts without Landlock, its second wall",
            why,
        ),
        _ if readiness.inside => section(GOOD, &format!("This is inside the {layer}"), ""),
        _ => section(GOOD, &format!("The {layer} starts"), ""),
    }
}

fn file_table(files: &[PrivateFile]) -> String {
    let row = |file: &PrivateFile| {
        let floors = if file.hidden_by_floors {
            "moved"
        } else {
            "exposed"
        };
        let walls = |is_hidden| if is_hidden { "hidden" } else { "exposed" };
        let (guard, sandbox) = (walls(file.hidden_by_guard), walls(file.hidden_by_sandbox));
        row([floors, floors, guard, sandbox], &file.path, file.holds)
    };
    let remedy = "A floor moves the home. A hard-coded path, and the system keyring, need the guard or the sandbox.";
    table(
        BAD,
        "Private files in your home",
        remedy,
        files.iter().map(row),
    )
}

fn variable_tables(variables: &[JudgedVariable]) -> impl Iterator<Item = String> {
    let groups = variables.chunk_by(|left, right| left.concern == right.concern);
    groups.map(|group| {
        let (style, title, remedy) = describe(group[0].concern);
        let alike = group.chunk_by(|it, next| (it.fates, it.reason) == (next.fates, next.reason));
        let rows = alike.map(|variables| {
            let names: Vec<_> = variables.iter().map(|variable| &*variable.name).collect();
            row(variables[0].fates, &names.join(" "), variables[0].reason)
        });
        table(style, title, remedy, rows)
    })
}

fn lists() -> impl Iterator<Item = String> {
    let caches = CACHES.iter().map(|cache| {
        let place = cache.default.replace("{home}", "~");
        format!("{}: {}, {place}\n", cache.name, cache.variable)
    });
    let title = "The caches of preserve, with their variables and usual places";
    let caches = section(GOOD, title, &caches.collect::<String>());
    let lists = variables::lists().into_iter();
    let lists = lists.map(|(title, names)| section(GOOD, &title, &wrapped(&names.join(" "))));
    lists.chain([caches])
}

fn table(style: Style, title: &str, remedy: &str, rows: impl Iterator<Item = String>) -> String {
    let head = format!("{}\n{}", wrapped(remedy), LAYERS.map(column).concat());
    section(
        style,
        title,
        &format!("{}\n{}", head.trim(), rows.collect::<String>()),
    )
}

fn row(fates: [&str; 4], names: &str, reason: &str) -> String {
    let (fates, margin) = (fates.map(column).concat(), [""; 4].map(column).concat());
    let options = wrapping(WIDTH - 2)
        .initial_indent(&fates)
        .subsequent_indent(&margin);
    textwrap::fill(&format!("{names} ({reason})"), options) + "\n"
}

fn column(text: &str) -> String {
    format!("{text:9}")
}

/// The style, the heading and the remedy.
fn describe(concern: Concern) -> (Style, &'static str, &'static str) {
    match concern {
        Concern::LetIn => (
            BAD,
            "Secrets that reach tests under every layer",
            "Make sure that these hold fakes, or take them out of keep.",
        ),
        Concern::Secret => (
            BAD,
            "Secrets",
            "A test that needs one gets a fake through env.",
        ),
        Concern::Redirector => (
            NOTABLE,
            "Variables that lead to your own state",
            "A toolchain gets its cache back through preserve.",
        ),
        Concern::Behaviour => (NOTABLE, "Variables that change how tools behave", ""),
        Concern::Unlisted => (
            NOTABLE,
            "Variables that no rule knows",
            "List those that select real data in unset, and those that tests need in keep.",
        ),
        Concern::Harmless => (GOOD, "Variables that stay", ""),
    }
}
