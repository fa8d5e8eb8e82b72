//! The exit codes of a command that did not run.

use std::ffi::OsStr;
use std::io;

use crate::base::error::notice;

pub const WRONG_USAGE: i32 = 2;
pub const NOT_STARTED: i32 = 125;
const NOT_EXECUTABLE: i32 = 126;
const NOT_FOUND: i32 = 127;

/// Says why, and returns the exit code that a shell would.
pub fn cannot_run(program: &OsStr, error: &io::Error, hint_if_missing: &str) -> i32 {
    let program = program.display();
    if error.kind() == io::ErrorKind::NotFound {
        notice(format_args!(
            "{program}: command not found.{hint_if_missing}"
        ));
        return NOT_FOUND;
    }
    notice(format_args!("{program}: {error}."));
    NOT_EXECUTABLE
}
