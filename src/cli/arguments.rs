//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use lexopt::prelude::*;

use crate::base::error::{Error, Mistake, Result};
use crate::options::caches::Cache;
use crate::options::target::Target;
use crate::options::value::{Value as Given, refuse_negation};
use crate::options::{Options, Pattern, When};

pub const HELP: &str = "\
Keeps a test suite away from your home, work, credentials and network.

Usage:
  stricttest init [--dry-run]                 Guard every run of a project's tests
  stricttest guard [options] -- <command...>  Run it here, behind kernel walls
  stricttest guard [options] -c <line>        The same for a whole shell line
  stricttest run [options] -- <command...>    Run it in a copy, under bubblewrap
  stricttest doctor [--json] [--variables]    Show what would reach a test here

Options of guard and run:
  --keep NAME       Let an inherited variable in; NAME* matches a prefix
  --preserve NAME   Let a toolchain's cache in, such as npmCache or cargoHome
  --read PATH       Let a file or folder be read; in the project, only read
  --hide PATH       Let a path or glob be neither read nor changed

Options of guard:
  --write PATH      Let a file or folder be changed; in the project, also a glob
  --connect TARGET  Let a database, a port, HOST:PORT or a unix socket be reached,
                    such as postgres://localhost/app_test
  --expect BLOCK    Neither show a block nor fail on it: 'connect example.com'
  --strict          Fail a run in which anything was blocked
  --report FILE     Write what was blocked as JSON too
  --if-available    Where the guard cannot start, isolate the environment and
                    keep copies of uncommitted files

Options of run:
  --output PATH     Copy a path or glob back (an ignored or new coverage always is)
  --copy            Use no overlay, for a suite that reinstalls its dependencies
  --no-sandbox      Isolate the environment only; works on any platform

  -h, --help        Print this
  -V, --version     Print the version

An option with a value can be repeated. All but --report and --no-sandbox can stand
under \"stricttest\" in package.json. There, \"strict\" also takes \"ci\", and
\"ifAvailable\" also takes \"local\".

The exit code is the command's, or 128 plus its signal; 125 if the walls could not
be built, 126 or 127 if the command could not be run or found, 2 for wrong usage.
";

const COMMANDS: &str = "use init, guard, run or doctor";

pub enum Invocation {
    Help,
    Version,
    Init { is_dry_run: bool },
    Doctor { json: bool, variables: bool },
    Start(Box<Start>),
}

/// What `guard` or `run` was told.
pub struct Start {
    pub layer: Layer,
    pub options: Options,
    pub report: Option<PathBuf>,
    /// That of `-c`.
    pub line: Option<OsString>,
    /// The command or, after a line, further arguments for it.
    pub words: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    Guard,
    Sandbox,
    Environment,
}

impl From<lexopt::Error> for Error {
    fn from(error: lexopt::Error) -> Self {
        Mistake::Usage(error).into()
    }
}

pub fn parse(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Invocation> {
    let mut parser = lexopt::Parser::from_args(arguments);
    match parser.next()? {
        Some(Short('h') | Long("help")) => Ok(Invocation::Help),
        Some(Short('V') | Long("version")) => Ok(Invocation::Version),
        Some(Value(name)) if name == "guard" => parse_start(parser, "guard", Layer::Guard),
        Some(Value(name)) if name == "run" => parse_start(parser, "run", Layer::Sandbox),
        Some(Value(name)) if name == "init" => {
            parse_switches(parser, ["dry-run"], |[is_dry_run]| Invocation::Init {
                is_dry_run,
            })
        }
        Some(Value(name)) if name == "doctor" => {
            parse_switches(parser, ["json", "variables"], |[json, variables]| {
                Invocation::Doctor { json, variables }
            })
        }
        Some(Value(name)) => misuse(format!("{name:?} is not a command: {COMMANDS}")),
        Some(other) => Err(other.unexpected().into()),
        None => misuse(format!("a command is missing: {COMMANDS}")),
    }
}

/// For a command whose only options are switches.
fn parse_switches<const N: usize>(
    mut parser: lexopt::Parser,
    switches: [&str; N],
    invocation: fn([bool; N]) -> Invocation,
) -> Result<Invocation> {
    let mut are_on = [false; N];
    while let Some(argument) = parser.next()? {
        match switches.iter().position(|it| argument == Long(it)) {
            Some(index) => are_on[index] = true,
            None if matches!(argument, Short('h') | Long("help")) => return Ok(Invocation::Help),
            None => return Err(argument.unexpected().into()),
        }
    }
    Ok(invocation(are_on))
}

fn parse_start(mut parser: lexopt::Parser, name: &str, layer: Layer) -> Result<Invocation> {
    let mut start = Start {
        layer,
        options: Options::default(),
        report: None,
        line: None,
        words: Vec::new(),
    };
    let mut last_with_value = None;
    loop {
        // The parser would pass over `--` without a word.
        let rest = parser.try_raw_args();
        if rest.is_some_and(|mut rest| rest.next_if(|word| word == "--").is_some()) {
            break;
        }
        match parser.next()? {
            None => break,
            Some(Short('h') | Long("help")) => return Ok(Invocation::Help),
            Some(Short('c')) => {
                let line = value_of("-c", &mut parser)?;
                start.line = Some(line);
                break;
            }
            Some(Long(option)) => {
                let option = format!("--{option}");
                if !start.set_switch(&option) {
                    start.set_value(&option, &mut parser)?;
                    last_with_value = Some(option);
                }
            }
            Some(Value(word)) => {
                if let Some(option) = last_with_value {
                    refuse_if_stray(&word, option, parser.raw_args()?.as_slice())?;
                }
                start.words.push(word);
                break;
            }
            Some(other) => return Err(other.unexpected().into()),
        }
    }
    start.words.extend(parser.raw_args()?);
    if start.line.is_none() && start.words.is_empty() {
        return misuse(format!(
            "{name} needs a command, as in: stricttest {name} -- npm test"
        ));
    }
    Ok(Invocation::Start(Box::new(start)))
}

/// The shell turns `--write scripts/* -- npm test` into several words, of which the second would be run.
fn refuse_if_stray(word: &OsString, option: String, rest: &[OsString]) -> Result<()> {
    match rest.iter().find(|later| *later == "--" || *later == "-c") {
        Some(separator) => Err(Error::from(Mistake::StrayWord {
            word: word.clone(),
            option,
            separator: separator.to_string_lossy().into(),
        })),
        None => Ok(()),
    }
}

impl Start {
    /// Returns whether the option is a switch of this layer.
    fn set_switch(&mut self, option: &str) -> bool {
        let is_guard = self.layer == Layer::Guard;
        match option {
            "--strict" if is_guard => self.options.strict = Some(When::Always),
            "--if-available" if is_guard => self.options.if_available = Some(When::Always),
            "--copy" if !is_guard => self.options.copy = Some(true),
            "--no-sandbox" if !is_guard => self.layer = Layer::Environment,
            _ => return false,
        }
        true
    }

    fn set_value(&mut self, option: &str, parser: &mut lexopt::Parser) -> Result<()> {
        let is_guard = self.layer == Layer::Guard;
        let text = |parser| Ok::<_, Error>(Given::Text(value_of(option, parser)?.string()?));
        let place = |parser| refuse_negation(value_of(option, parser)?.into(), option);
        let options = &mut self.options;
        match option {
            "--keep" => options.keep.push(Pattern::to_keep(&text(parser)?, option)?),
            "--preserve" => options.preserve.push(Cache::parse(&text(parser)?, option)?),
            "--read" => options.read.push(place(parser)?),
            "--hide" => options.hide.push(place(parser)?),
            "--write" if is_guard => options.write.push(place(parser)?),
            "--connect" if is_guard => options.connect.push(Target::parse(&text(parser)?, option)?),
            "--expect" if is_guard => options
                .expect
                .push((PathBuf::new(), text(parser)?.word(option)?.into())),
            "--report" if is_guard => self.report = Some(value_of(option, parser)?.into()),
            "--output" if !is_guard => options.output.push(value_of(option, parser)?.into()),
            _ => return Err(lexopt::Error::UnexpectedOption(option.into()).into()),
        }
        Ok(())
    }
}

/// An unset variable in a script leaves an empty value, or none, and then `--` would be taken for it.
fn value_of(option: &str, parser: &mut lexopt::Parser) -> Result<OsString> {
    let value = parser.value()?;
    if value.is_empty() || value == "--" {
        let option = Some(option.into());
        return Err(lexopt::Error::MissingValue { option }.into());
    }
    Ok(value)
}

fn misuse(fault: String) -> Result<Invocation> {
    Err(lexopt::Error::from(fault).into())
}
