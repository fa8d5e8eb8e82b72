//! The findings for a terminal of 80 columns.

use anstyle::{AnsiColor, Style};

use super::findings::{Findings, Group, Variable};

const WIDTH: usize = 80;
/// Where the text beside the three layers starts.
const MARGIN: usize = 32;
const PLAIN: Style = Style::new();
const DIM: Style = Style::new().dimmed();
const BAD: Style = AnsiColor::Red.on_default().bold();
const NOTABLE: Style = AnsiColor::Yellow.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();

pub fn render(findings: &Findings) -> String {
    let mut sections = Vec::new();
    for (title, problem) in [
        ("package.json has a mistake", &findings.config_problem),
        ("The sandbox does not start", &findings.sandbox_problem),
    ] {
        sections.extend(
            problem.as_ref().map(|problem| {
                format!("{BAD}{title}{BAD:#}\n{}\n", textwrap::indent(problem, "  "))
            }),
        );
    }
    let groups: Vec<_> = findings
        .variables
        .chunk_by(|left, right| left.group == right.group)
        .collect();
    let (grave, mild) =
        groups.split_at(groups.partition_point(|group| group[0].group <= Group::Secret));
    sections.extend(grave.iter().map(|group| variables(group)));
    if !findings.files.is_empty() {
        let rows = findings.files.iter().map(|file| {
            let floors = if file.is_hidden_by_floors {
                "moved"
            } else {
                "exposed"
            };
            row([floors, floors, "hidden"], &file.path, file.holds)
        });
        let remedy = "A floor moves the home, but a hard-coded path needs the sandbox.";
        sections.push(section(
            BAD,
            "Private files in your home",
            findings.files.len(),
            rows,
            remedy,
        ));
    }
    sections.extend(mild.iter().map(|group| variables(group)));
    if findings.is_inside_sandbox {
        sections.push(format!("{GOOD}This is inside the sandbox{GOOD:#}\n"));
    } else if findings.sandbox_problem.is_none() {
        sections.push(format!(
            "{GOOD}The sandbox starts{GOOD:#}\n  Use it: {}\n",
            crate::sandbox::detect::RUNNER_COMMAND
        ));
    }
    sections.join("\n")
}

fn variables(group: &[Variable]) -> String {
    let (_, title, remedy) = group[0].group.describe();
    let style = match group[0].group {
        Group::LetIn | Group::Secret => BAD,
        Group::Harmless => GOOD,
        _ => NOTABLE,
    };
    let rows = group
        .chunk_by(|left, right| (left.fates, left.reason) == (right.fates, right.reason))
        .map(|alike| {
            let names: Vec<_> = alike
                .iter()
                .map(|variable| variable.name.as_str())
                .collect();
            row(alike[0].fates, &names.join(" "), alike[0].reason)
        });
    section(style, title, group.len(), rows, remedy)
}

fn section(
    style: Style,
    title: &str,
    count: usize,
    rows: impl Iterator<Item = String>,
    remedy: &str,
) -> String {
    let remedy = if remedy.is_empty() {
        String::new()
    } else {
        format!("  {remedy}\n")
    };
    format!(
        "{style}{title} ({count}){style:#}\n{remedy}{DIM}{}{DIM:#}\n{}",
        columns(["isolate", "register", "sandbox"]).trim_end(),
        rows.collect::<String>()
    )
}

fn row(fates: [&str; 3], names: &str, reason: &str) -> String {
    let options = textwrap::Options::new(WIDTH - MARGIN)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let lines = [(names, PLAIN), (reason, DIM)]
        .into_iter()
        .flat_map(|(text, style)| {
            let indent = if style == DIM { "  " } else { "" };
            let wrapped = textwrap::wrap(
                text,
                options
                    .clone()
                    .initial_indent(indent)
                    .subsequent_indent(indent),
            );
            wrapped
                .into_iter()
                .map(move |line| format!("{style}{line}{style:#}\n"))
        });
    columns(fates) + &lines.collect::<Vec<_>>().join(&" ".repeat(MARGIN))
}

fn columns([test, process, sandbox]: [&str; 3]) -> String {
    format!("  {test:10}{process:10}{sandbox:10}")
}
