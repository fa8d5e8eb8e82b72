//! When the report speaks: in a test's error, as soon as the run is quiet, and at its end.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once};
use std::thread;
use std::time::Duration;

use super::advice::Adviser;
use super::json::JsonFile;
use super::log::{Entries, Log, Severity};
use super::settings::Settings;
use super::text::{Printer, annotations};
use crate::base::error::{Result, notice};
use crate::base::lock;
use crate::base::supervisor::Blocks;
use crate::base::text::things;
use crate::launch::{Job, NOT_STARTED};

/// Where stderr is no terminal, a line may be long.
const WIDTH_OF_A_LOG: usize = 160;
/// A runner indents a test's error.
const WIDTH_OF_AN_ERROR: usize = 110;
const QUIET_FOR: Duration = Duration::from_secs(1);
/// A run that only exits makes fewer calls than this. One that makes more has gone on, and has probably printed more.
const CALLS_OF_AN_EXIT: u64 = 200;

pub struct Speaker {
    pub log: Mutex<Log>,
    adviser: Adviser,
    settings: Settings,
    json: Option<JsonFile>,
    is_strict: bool,
    calls: AtomicU64,
    printed: Mutex<Printed>,
    watcher: Once,
}

#[derive(Default)]
struct Printed {
    blocks: usize,
    /// How many calls the run had made by then.
    calls: u64,
    has_run_ended: bool,
}

impl Speaker {
    pub fn new(job: &Job, adviser: Adviser) -> Result<Arc<Self>> {
        let prepare = |path| JsonFile::prepare(path, &adviser.folders.policy.project);
        Ok(Arc::new(Self {
            log: Mutex::default(),
            json: job.report.as_deref().map(prepare).transpose()?,
            adviser,
            settings: Settings::of(&job.facts.project),
            is_strict: job.is_strict(),
            calls: AtomicU64::default(),
            printed: Mutex::default(),
            watcher: Once::new(),
        }))
    }

    /// The run is quiet while it makes no call that the supervisor sees.
    pub fn note_call(&self) {
        self.calls.fetch_add(1, Relaxed);
    }

    pub fn blocks_for_test(&self, entries: &Entries) -> Blocks {
        let printer = Printer {
            adviser: &self.adviser,
            width: WIDTH_OF_AN_ERROR,
        };
        let rows = printer.rows(&entries.of_severity(Severity::Block));
        let total = count(entries.block_count(), entries);
        let text = printer.list(&total, &rows) + &printer.connection_hints(entries);
        Blocks {
            text: text.trim_end().to_owned(),
            fails_test: self.is_strict && !rows.is_empty(),
        }
    }

    /// A run in watch mode never ends. A run without a block needs no thread for this.
    pub fn print_when_quiet(self: &Arc<Self>) {
        self.watcher.call_once(|| {
            let speaker = Arc::clone(self);
            // If no thread can be had, the end of the run still prints everything.
            let _ = thread::Builder::new().spawn(move || speaker.watch());
        });
    }

    fn watch(&self) {
        loop {
            let calls_before = self.calls.load(Relaxed);
            thread::sleep(QUIET_FOR);
            if self.calls.load(Relaxed) == calls_before {
                self.print_new_blocks();
            }
        }
    }

    fn print_new_blocks(&self) {
        let mut printed = lock(&self.printed);
        if printed.has_run_ended || printed.blocks == lock(&self.log).all.block_count() {
            return;
        }
        // A copy, so that a slow terminal holds up no call.
        let entries = lock(&self.log).all.clone();
        let blocks = entries.of_severity(Severity::Block);
        let new = &blocks[printed.blocks..];
        let printer = self.printer();
        printed.calls = self.calls.load(Relaxed);
        print(&[
            printer.list(&count(new.len(), &entries), &printer.rows(new)),
            printer.settings(&self.settings, printer.rows(&blocks)),
        ]);
        printed.blocks = blocks.len();
    }

    /// Prints the report, and returns the exit code of the run.
    pub fn finish(&self, job: &Job, code: i32, leftovers: Option<String>) -> i32 {
        let mut printed = lock(&self.printed);
        printed.has_run_ended = true;
        let entries = std::mem::take(&mut lock(&self.log).all);
        let printer = self.printer();
        let rows = printer.rows(&entries.of_severity(Severity::Block));
        let (has_blocks, total) = (!rows.is_empty(), count(entries.block_count(), &entries));
        // What was printed earlier is repeated only if later output may have buried it, and it matters: it explains a
        // failure, or a runner may have cleared the screen.
        let has_gone_on = self.calls.load(Relaxed) - printed.calls > CALLS_OF_AN_EXIT;
        let matters = code != 0 || self.is_strict || io::stderr().is_terminal();
        let is_news = printed.blocks < entries.block_count() || (has_gone_on && matters);

        let mut parts = Vec::new();
        if self.is_strict && job.env.get("GITHUB_ACTIONS").is_some_and(|it| it == "true") {
            let checkout = job.env.path("GITHUB_WORKSPACE");
            let checkout = checkout.unwrap_or(&self.adviser.folders.policy.project);
            parts.push(annotations(&rows, checkout));
        }
        if is_news {
            parts.push(printer.list(&total, &rows));
        } else if has_blocks && code != 0 {
            parts.push(printer.sentence(&format!("blocked {total}, listed above.")));
        }
        if code != 0 {
            parts.push(printer.files_shown_as_empty(&entries));
            parts.push(printer.connection_hints(&entries));
        }
        parts.extend(leftovers.map(|ended| printer.sentence(&ended)));
        if self.is_strict && has_blocks && code == 0 {
            let sentence = "fails this run because of strict: the command itself passed.";
            parts.push(printer.sentence(sentence));
        }
        print(&parts);
        job.explain_failure(code);
        let json = self.json.as_ref();
        let written = json.map_or(Ok(()), |json| json.write(&entries, code != 0));
        let written = written.map_err(notice);
        if is_news {
            print(&[printer.settings(&self.settings, rows)]);
        }
        match written {
            _ if code != 0 => code,
            Err(()) => NOT_STARTED,
            Ok(()) => i32::from(self.is_strict && has_blocks),
        }
    }

    fn printer(&self) -> Printer<'_> {
        let terminal = terminal_size::terminal_size_of(io::stderr());
        Printer {
            adviser: &self.adviser,
            width: terminal.map_or(WIDTH_OF_A_LOG, |(width, _)| width.0.into()),
        }
    }
}

fn count(blocks: usize, entries: &Entries) -> String {
    let over = if entries.unlisted > 0 {
        "more than "
    } else {
        ""
    };
    format!("{over}{}", things(blocks))
}

/// With an empty line before each. A closed stderr is no reason to fail.
fn print(paragraphs: &[String]) {
    let paragraphs = paragraphs.iter().filter(|text| !text.is_empty());
    let text: String = paragraphs.map(|text| format!("\n{text}")).collect();
    let _ = io::stderr().write_all(text.as_bytes());
}
