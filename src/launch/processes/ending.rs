//! Waits for the command, and then ends all that it left running.

use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::time::{Duration, Instant};
use std::{io, thread};

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::{Pid, getpgrp};
use rustix::termios::tcgetpgrp;

use super::name::program_of;
use super::reaping::{has_children, reap};
use super::tree::{Process, ProcessTree};
use crate::base::text::some_of;
use crate::launch::signals;

/// Helpers such as esbuild's end by themselves once their pipe is closed.
const TO_END_UNASKED: Duration = Duration::from_millis(300);
/// A server that is asked first can remove its sockets and lock files.
const TO_END_WHEN_ASKED: Duration = Duration::from_millis(500);
/// A process that waits for a dead disk ends only when that answers.
const TO_GIVE_UP: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_millis(2);

/// Returns the exit code. It also reaps the orphans that end meanwhile.
pub fn wait_for(command: &mut Child) -> io::Result<i32> {
    loop {
        match reap(libc::WUNTRACED) {
            Ok((id, status)) if id == command.id() as i32 => match status.stopped_signal() {
                Some(libc::SIGTSTP) => suspend_job(id),
                Some(_) => {}
                None => return Ok(signals::finish(status)),
            },
            Ok(_) | Err(Errno::EINTR) => {}
            Err(errno) => return Err(errno.into()),
        }
    }
}

/// The shell takes the terminal back only once the whole job has stopped, as it does when the terminal reads Ctrl-Z.
fn suspend_job(command: i32) {
    let Ok(terminal) = File::open("/dev/tty") else {
        return;
    };
    let is_foreground =
        tcgetpgrp(terminal).is_ok_and(|group| group.as_raw_pid() == getpgrp().as_raw());
    // If we were stopped along with the command, we hear of it only now that both run again.
    if is_foreground && Process::read(command).is_some_and(|it| it.is_stopped) {
        let _ = killpg(getpgrp(), Signal::SIGTSTP);
    }
}

/// Ends the processes that the command left running. If that is worth saying, it returns the words.
pub fn end_leftovers(tree: ProcessTree) -> Option<String> {
    if all_end_within(tree, TO_END_UNASKED) {
        return None;
    }
    let mut names: Vec<_> = tree.living().iter().map(|it| program_of(it.id)).collect();
    // Jest starts this daemon wherever it is installed, and no test could end it.
    names.retain(|name| name != "watchman");
    let mut patience = TO_END_WHEN_ASKED;
    let mut signal = Signal::SIGTERM;
    let started = Instant::now();
    loop {
        for process in tree.living() {
            let _ = kill(Pid::from_raw(process.id), signal);
        }
        if all_end_within(tree, patience) || started.elapsed() > TO_GIVE_UP {
            break;
        }
        // One of them may have started another meanwhile.
        (signal, patience) = (Signal::SIGKILL, LOOK_EVERY);
    }
    let processes = match names.len() {
        0 => return None,
        1 => "1 process that was".to_owned(),
        count => format!("{count} processes that were"),
    };
    Some(format!(
        "ended {processes} left running: {}",
        some_of(names)
    ))
}

fn all_end_within(tree: ProcessTree, patience: Duration) -> bool {
    let started = Instant::now();
    let mut empty_looks = 0;
    while has_children() {
        // Our children may all be from before the run. One look can miss a process that forks and exits.
        empty_looks = if tree.living().is_empty() {
            empty_looks + 1
        } else {
            0
        };
        if empty_looks == 3 {
            break;
        }
        if empty_looks == 0 && started.elapsed() > patience {
            return false;
        }
        thread::sleep(LOOK_EVERY);
    }
    true
}
