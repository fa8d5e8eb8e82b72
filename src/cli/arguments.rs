//! The command line.

use std::path::PathBuf;

use lexopt::prelude::*;

use crate::base::caches::Cache;
use crate::base::error::{Error, Mistake, Result};
use crate::base::options::{Options, Pattern, When};
use crate::base::target::Target;
use crate::base::value::Value as Given;

pub const HELP: &str = "\
Keeps a test suite away from your home, work, credentials and network.

Usage:
  stricttest guard [options] -- <command...>  Run it here, behind kernel walls
  stricttest run [options] -- <command...>    Run it in a copy, under bubblewrap
  stricttest doctor [--json]                  Show what would reach a test here

Options of guard and run:
  --keep NAME       Let an inherited variable in; NAME* matches a prefix
  --preserve NAME   Let a toolchain's cache in, such as npmCache or cargoHome
  --read PATH       Let a file or folder be read

Options of guard:
  --write PATH      Let a file or folder be changed; in the project, also a glob
  --connect TARGET  Let a local port, HOST:PORT or a unix socket be reached
  --strict          Fail a run in which anything was blocked
  --report FILE     Write what was blocked as JSON too
  --if-available    Where the guard cannot start, isolate the environment only

Options of run:
  --output PATH     Copy a path or glob back (an ignored or new coverage always is)
  --copy            Use no overlay, for a suite that reinstalls its dependencies
  --no-sandbox      Isolate the environment only; works on any platform

  -h, --help        Print this
  -V, --version     Print the version

keep, preserve, read, write, connect and output can be repeated. They, strict and
copy can also stand under \"stricttest\" in package.json.

The exit code is the command's, or 128 plus its signal; 125 if the walls could not
be built, 126 or 127 if the command could not be run or found, 2 for wrong usage.
";

pub enum Invocation {
    Help,
    Version,
    Doctor {
        json: bool,
    },
    Start {
        layer: Layer,
        options: Box<Options>,
        command: Vec<std::ffi::OsString>,
    },
}

pub enum Layer {
    Guard { report: Option<PathBuf> },
    Sandbox,
    Environment,
}

impl From<lexopt::Error> for Error {
    fn from(error: lexopt::Error) -> Self {
        Mistake::Usage(error).into()
    }
}

pub fn parse(arguments: Vec<String>) -> Result<Invocation> {
    let mut parser = lexopt::Parser::from_args(arguments);
    let guard = Layer::Guard { report: None };
    match parser.next()? {
        Some(Short('h') | Long("help")) => Ok(Invocation::Help),
        Some(Short('V') | Long("version")) => Ok(Invocation::Version),
        Some(Value(name)) if name == "guard" => parse_start(parser, "guard", guard),
        Some(Value(name)) if name == "run" => parse_start(parser, "run", Layer::Sandbox),
        Some(Value(name)) if name == "doctor" => parse_doctor(parser),
        Some(Value(name)) => misuse(format!(
            "{name:?} is not a command: use guard, run or doctor"
        )),
        Some(other) => Err(other.unexpected().into()),
        None => misuse("a command is missing: use guard, run or doctor".into()),
    }
}

fn parse_doctor(mut parser: lexopt::Parser) -> Result<Invocation> {
    let mut json = false;
    while let Some(argument) = parser.next()? {
        match argument {
            Long("json") => json = true,
            Short('h') | Long("help") => return Ok(Invocation::Help),
            _ => return Err(argument.unexpected().into()),
        }
    }
    Ok(Invocation::Doctor { json })
}

fn parse_start(mut parser: lexopt::Parser, name: &str, mut layer: Layer) -> Result<Invocation> {
    let mut options = Box::<Options>::default();
    while let Some(argument) = parser.next()? {
        match argument {
            Short('h') | Long("help") => return Ok(Invocation::Help),
            Long(flag) => {
                let flag = format!("--{flag}");
                parse_flag(&flag, &mut parser, &mut layer, &mut options)?;
            }
            Value(program) => {
                let mut command = vec![program];
                command.extend(parser.raw_args()?);
                return Ok(Invocation::Start {
                    layer,
                    options,
                    command,
                });
            }
            Short(_) => return Err(argument.unexpected().into()),
        }
    }
    misuse(format!(
        "{name} needs a command, as in: stricttest {name} -- npm test"
    ))
}

fn parse_flag(
    flag: &str,
    parser: &mut lexopt::Parser,
    layer: &mut Layer,
    options: &mut Options,
) -> Result<()> {
    let mut value = || match parser.value()?.string()? {
        text if text == "--" => Err(lexopt::Error::MissingValue {
            option: Some(flag.into()),
        }),
        text => Ok(Given::Text(text)),
    };
    match (flag, &mut *layer) {
        ("--keep", _) => options.keep.push(Pattern::to_keep(&value()?, flag)?),
        ("--preserve", _) => options.preserve.push(Cache::parse(&value()?, flag)?),
        ("--read", _) => options.read.push(value()?.path(flag)?),
        ("--write", Layer::Guard { .. }) => options.write.push(value()?.path(flag)?),
        ("--connect", Layer::Guard { .. }) => options.connect.push(Target::parse(&value()?, flag)?),
        ("--strict", Layer::Guard { .. }) => options.strict = Some(When::Always),
        ("--report", Layer::Guard { report, .. }) => *report = Some(value()?.path(flag)?),
        ("--if-available", Layer::Guard { .. }) => options.if_available = Some(When::Always),
        ("--expect", Layer::Guard { .. }) => options.expect.push(value()?.word(flag)?.into()),
        ("--hide", _) => options.hide.push(value()?.path(flag)?),
        ("--output", Layer::Sandbox | Layer::Environment) => {
            options.output.push(value()?.path(flag)?)
        }
        ("--copy", Layer::Sandbox | Layer::Environment) => options.copy = Some(true),
        ("--no-sandbox", Layer::Sandbox | Layer::Environment) => *layer = Layer::Environment,
        _ => return Err(lexopt::Error::UnexpectedOption(flag.into()).into()),
    }
    Ok(())
}

fn misuse(fault: String) -> Result<Invocation> {
    Err(lexopt::Error::from(fault).into())
}
