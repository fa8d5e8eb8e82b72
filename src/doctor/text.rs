//! The findings for a terminal.

use anstyle::Style;

use super::findings::{Findings, PrivateFile, Readiness};
use super::variables::{self, Concern, JudgedVariable};
use crate::base::text::wrapping;
use crate::init::{BAD, GOOD, NOTABLE};
use crate::options::caches::CACHES;
use crate::sandbox::detect::{GUARD_COMMAND, RUNNER_COMMAND};

const USUAL_WIDTH: usize = 80;
/// Longer lines are hard to read.
const MOST_WIDTH: usize = 120;
const LAYERS: [&str; 4] = ["isolate", "register", "guard", "sandbox"];
/// Where the text beside the four layers starts. With less room than that for it, it goes below them.
const MARGIN: usize = 38;
const PLAIN: Style = Style::new();
const DIM: Style = Style::new().dimmed();

pub fn render(findings: &Findings) -> String {
    let mut page = Page::starting(findings);
    page.problem("The guard does not start", findings.guard.problem());
    page.problem("The sandbox does not start", findings.sandbox.problem());
    if let Some(project) = &findings.project {
        page.gap();
        let text = project.render("npx stricttest init would change");
        page.lines.extend(text.lines().map(String::from));
    }

    let variables = &findings.variables;
    page.variables(&variables[..variables.partition_point(|it| it.concern <= Concern::Secret)]);
    page.files(&findings.files);
    page.readiness("guard", &findings.guard, GUARD_COMMAND);
    page.readiness("sandbox", &findings.sandbox, RUNNER_COMMAND);
    page.heading(DIM, "For every variable: stricttest doctor --variables");
    page.lines.join("\n") + "\n"
}

pub fn render_variables(findings: &Findings) -> String {
    let mut page = Page::starting(findings);
    page.variables(&findings.variables);
    for (title, names) in variables::lists() {
        page.heading(PLAIN, &title);
        page.paragraph(PLAIN, 2, &names.join(" "));
    }
    page.heading(
        PLAIN,
        "The caches of preserve, with their variables and usual places",
    );
    for cache in CACHES {
        let place = cache.default.replace("{home}", "~");
        page.paragraph(
            PLAIN,
            2,
            &format!("{} {} {place}", cache.name, cache.variable),
        );
    }
    page.lines.join("\n") + "\n"
}

struct Page {
    width: usize,
    lines: Vec<String>,
}

impl Page {
    fn starting(findings: &Findings) -> Self {
        let terminal = terminal_size::terminal_size_of(std::io::stdout());
        let width = terminal.map_or(USUAL_WIDTH, |(width, _)| width.0.into());
        let mut page = Self {
            width: width.min(MOST_WIDTH),
            lines: Vec::new(),
        };
        page.problem(
            "package.json has a mistake",
            findings.config_problem.as_deref(),
        );
        page
    }

    /// Not wrapped, since it may hold commands to copy.
    fn problem(&mut self, title: &str, problem: Option<&str>) {
        if let Some(problem) = problem {
            self.heading(BAD, title);
            self.lines.push(textwrap::indent(problem, "  "));
        }
    }

    fn readiness(&mut self, layer: &str, readiness: &Readiness, command: &str) {
        match readiness {
            Readiness::Inside => self.heading(GOOD, &format!("This is inside the {layer}")),
            Readiness::Starts(without_landlock) => {
                self.heading(GOOD, &format!("The {layer} starts"));
                if let Some(reason) = without_landlock {
                    let text = format!("It runs without Landlock, its second wall: {reason}.");
                    self.paragraph(PLAIN, 2, &text);
                }
                self.lines.push(format!("  Use it: {command}"));
            }
            Readiness::Problem(_) => {}
        }
    }

    fn files(&mut self, files: &[PrivateFile]) {
        if files.is_empty() {
            return;
        }
        let remedy = "A floor moves the home. A hard-coded path, and the system keyring, need the guard or the sandbox.";
        self.table(BAD, "Private files in your home", files.len(), remedy);
        for file in files {
            let floors = if file.is_hidden_by_floors {
                "moved"
            } else {
                "exposed"
            };
            let walls = |is_hidden| if is_hidden { "hidden" } else { "exposed" };
            let fates = [
                floors,
                floors,
                walls(file.is_hidden_by_guard),
                walls(file.is_hidden_by_sandbox),
            ];
            self.row(fates, &file.path, file.holds);
        }
    }

    fn variables(&mut self, variables: &[JudgedVariable]) {
        for group in variables.chunk_by(|left, right| left.concern == right.concern) {
            let (style, title, remedy) = describe(group[0].concern);
            self.table(style, title, group.len(), remedy);
            let is_alike = |left: &JudgedVariable, right: &JudgedVariable| {
                left.fates == right.fates && left.reason == right.reason
            };
            for alike in group.chunk_by(is_alike) {
                let names: Vec<_> = alike.iter().map(|variable| &*variable.name).collect();
                self.row(alike[0].fates, &names.join(" "), alike[0].reason);
            }
        }
    }

    fn gap(&mut self) {
        if !self.lines.is_empty() {
            self.lines.push(String::new());
        }
    }

    fn heading(&mut self, style: Style, title: &str) {
        self.gap();
        self.paragraph(style, 0, title);
    }

    fn table(&mut self, style: Style, title: &str, count: usize, remedy: &str) {
        self.heading(style, &format!("{title} ({count})"));
        if !remedy.is_empty() {
            self.paragraph(PLAIN, 2, remedy);
        }
        let layers = columns(LAYERS);
        self.lines
            .push(format!("{DIM}{}{DIM:#}", layers.trim_end()));
    }

    fn row(&mut self, fates: [&str; 4], names: &str, reason: &str) {
        let is_narrow = self.width < 2 * MARGIN;
        let margin = if is_narrow { 4 } else { MARGIN };
        let first = self.lines.len();
        self.paragraph(PLAIN, margin, names);
        self.paragraph(DIM, margin + 2, reason);
        if is_narrow {
            self.lines.insert(first, columns(fates).trim_end().into());
        } else {
            self.lines[first].replace_range(..MARGIN, &columns(fates));
        }
    }

    fn paragraph(&mut self, style: Style, margin: usize, text: &str) {
        for line in textwrap::wrap(text, wrapping(self.width.saturating_sub(margin))) {
            self.lines
                .push(format!("{:margin$}{style}{line}{style:#}", ""));
        }
    }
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
            "Any layer stops these. A test that needs one gets a fake through env.",
        ),
        Concern::Redirector => (
            NOTABLE,
            "Variables that lead to your own state",
            "Any layer stops these. A toolchain gets its cache back through preserve.",
        ),
        Concern::Behaviour => (
            NOTABLE,
            "Variables that change how tools behave",
            "Any layer stops these.",
        ),
        Concern::Unlisted => (
            NOTABLE,
            "Variables that no rule knows",
            "List those that select real data in unset, and those that tests need in keep.",
        ),
        Concern::Harmless => (GOOD, "Variables that stay", ""),
    }
}

fn columns([test, process, guard, sandbox]: [&str; 4]) -> String {
    format!("  {test:9}{process:9}{guard:9}{sandbox:9}")
}
