//! The command line.

use lexopt::prelude::*;

use crate::base::caches::Cache;
use crate::base::error::{Error, Result};
use crate::base::options::{Options, Pattern};
use crate::base::value::Value as Given;

pub const HELP: &str = "\
Keeps a test suite away from your home, git identity, credentials and network.

Usage:
  stricttest run [options] -- <command...>   Run a command in the sandbox
  stricttest doctor [--json]                 Show what would reach a test here

Options of run:
  --keep NAME       Let an inherited variable in; NAME* matches a prefix
  --preserve NAME   Let a toolchain's cache in, such as npmCache or cargoHome
  --read PATH       Show a file or folder as well, read-only
  --output PATH     Copy a path back to the project afterwards (always: coverage)
  --copy            Use no overlay, for a suite that reinstalls its dependencies
  --no-sandbox      Isolate the environment only; works on any platform

  -h, --help        Print this
  -V, --version     Print the version

The first four can be repeated. They and copy can also stand under \"stricttest\"
in package.json.

run exits with the command's code, or 128 plus its signal; with 125 if the sandbox
failed, 126 or 127 if the command could not be run or found, and 2 for wrong usage.
";

pub enum Invocation {
    Help,
    Version,
    Doctor {
        json: bool,
    },
    Run {
        options: Box<Options>,
        sandbox: bool,
        command: Vec<String>,
    },
}

impl From<lexopt::Error> for Error {
    fn from(error: lexopt::Error) -> Self {
        Self::Argument(format!("{error}. See stricttest --help."))
    }
}

pub fn parse(arguments: Vec<String>) -> Result<Invocation> {
    let mut parser = lexopt::Parser::from_args(arguments);
    match parser.next()? {
        Some(Short('h') | Long("help")) => Ok(Invocation::Help),
        Some(Short('V') | Long("version")) => Ok(Invocation::Version),
        Some(Value(name)) if name == "run" => parse_run(parser),
        Some(Value(name)) if name == "doctor" => parse_doctor(parser),
        Some(Value(name)) => {
            Err(lexopt::Error::from(format!("{name:?} is not a command: use run or doctor")).into())
        }
        Some(other) => Err(other.unexpected().into()),
        None => Err(Error::Argument(format!(
            "a command is missing.\n\n{}",
            HELP.trim_end()
        ))),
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

fn parse_run(mut parser: lexopt::Parser) -> Result<Invocation> {
    let (mut options, mut sandbox) = (Box::<Options>::default(), true);
    let value = |parser: &mut lexopt::Parser, flag: &str| match parser.value()?.string()? {
        text if text == "--" => Err(lexopt::Error::MissingValue {
            option: Some(flag.into()),
        }),
        text => Ok(Given::Text(text)),
    };
    while let Some(argument) = parser.next()? {
        match argument {
            Long("keep") => options
                .keep
                .push(Pattern::to_keep(&value(&mut parser, "--keep")?, "--keep")?),
            Long("preserve") => options.preserve.push(Cache::parse(
                &value(&mut parser, "--preserve")?,
                "--preserve",
            )?),
            Long("read") => options
                .read
                .push(value(&mut parser, "--read")?.path("--read")?),
            Long("output") => options
                .output
                .push(value(&mut parser, "--output")?.path("--output")?),
            Long("copy") => options.copy = Some(true),
            Long("no-sandbox") => sandbox = false,
            Short('h') | Long("help") => return Ok(Invocation::Help),
            Value(program) => {
                let command = [program]
                    .into_iter()
                    .chain(parser.raw_args()?)
                    .map(ValueExt::string)
                    .collect::<std::result::Result<_, _>>()?;
                return Ok(Invocation::Run {
                    options,
                    sandbox,
                    command,
                });
            }
            _ => return Err(argument.unexpected().into()),
        }
    }
    Err(Error::Argument(
        "run needs a command, as in: stricttest run -- npm test".into(),
    ))
}
