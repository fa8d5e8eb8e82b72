//! The command that runs the line of `-c`, in the shell that npm would use.

use std::ffi::OsString;

use crate::base::error::{Mistake, Result};
use crate::options::Options;

/// Npm appends what follows `npm test --` to a script, so `arguments` go to the line's last command.
pub fn command_for(
    line: OsString,
    arguments: Vec<OsString>,
    options: &mut Options,
) -> Result<Vec<OsString>> {
    if cfg!(windows) {
        for_cmd(line, arguments, options)
    } else {
        Ok(for_sh(line, arguments))
    }
}

fn for_sh(mut line: OsString, arguments: Vec<OsString>) -> Vec<OsString> {
    if !arguments.is_empty() {
        line.push(r#" "$@""#);
    }
    let shell = std::env::var_os("npm_config_script_shell").filter(|it| !it.is_empty());
    let shell = shell.unwrap_or_else(|| "/bin/sh".into());
    let mut command = vec![shell, "-c".into(), line, "sh".into()];
    command.extend(arguments);
    command
}

/// Cmd does not understand the escapes with which a quote reaches other programs, so the line travels in a variable.
fn for_cmd(
    line: OsString,
    arguments: Vec<OsString>,
    options: &mut Options,
) -> Result<Vec<OsString>> {
    let is_syntax = |word: &&OsString| {
        let text = word.to_string_lossy();
        text.contains(['&', '|', '<', '>', '^', '%', '"', '\n'])
    };
    if let Some(word) = arguments.iter().find(is_syntax) {
        return Err(Mistake::ArgumentForCmd(word.clone()).into());
    }
    let line = line.to_string_lossy().into();
    options.env.push(("STRICTTEST_LINE".into(), Some(line)));
    let shell = ["cmd.exe", "/d", "/s", "/c", "%STRICTTEST_LINE%"];
    Ok(shell
        .into_iter()
        .map(OsString::from)
        .chain(arguments)
        .collect())
}
