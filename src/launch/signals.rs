//! Starts the command so that each signal reaches it exactly once, while this process lives on to clean up.
//!
//! On a terminal the command shares our process group, which gives it the keyboard and Ctrl-C directly. Elsewhere
//! it gets a group of its own and we pass everything on, because a signal sent to our group cannot be told from one
//! sent to us alone.

use std::fs::File;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::AtomicBool;
use std::sync::{LazyLock, Mutex};
use std::{io, thread};

use nix::sys::signal::{SigHandler, Signal, kill, signal};
use nix::unistd::Pid;
use signal_hook::iterator::{SignalsInfo, exfiltrator::WithRawSiginfo};

use super::descriptors::pass_on_standard_descriptors;
use crate::base::lock;

const ENDING: [Signal; 4] = [
    Signal::SIGINT,
    Signal::SIGTERM,
    Signal::SIGHUP,
    Signal::SIGQUIT,
];

struct Forwarding {
    received: Option<Signal>,
    /// A process id, or a group's id negated.
    target: Option<Pid>,
}

static HAS_TERMINAL: LazyLock<bool> = LazyLock::new(|| File::open("/dev/tty").is_ok());
static FORWARDING: Mutex<Forwarding> = Mutex::new(Forwarding {
    received: None,
    target: None,
});

/// From now on a signal that would end this process is noted and passed on instead.
pub fn catch() {
    // Now, because the guard calls `spawn` from behind its walls.
    LazyLock::force(&HAS_TERMINAL);
    // signal-hook would go on to call Node's handler, which ends the process.
    take_default_actions();
    let caught = SignalsInfo::<WithRawSiginfo>::new(ENDING.map(|it| it as i32));
    let forwarder = caught.and_then(|mut caught| {
        thread::Builder::new().spawn(move || caught.forever().for_each(pass_on))
    });
    // At the limit of processes there is no thread, and Ctrl-C must still work.
    if forwarder.is_err() {
        take_default_actions();
    }
}

fn take_default_actions() {
    for ending in ENDING {
        // SAFETY: the default action runs no code.
        let _ = unsafe { signal(ending, SigHandler::SigDfl) };
    }
}

fn pass_on(info: libc::siginfo_t) {
    let Ok(ending) = Signal::try_from(info.si_signo) else {
        return;
    };
    // SAFETY: each of these signals comes with a sender, which is 0 for the terminal.
    let is_from_terminal = unsafe { info.si_pid() } == 0;
    let was_typed = is_from_terminal && matches!(ending, Signal::SIGINT | Signal::SIGQUIT);
    let mut forwarding = lock(&FORWARDING);
    forwarding.received = Some(ending);
    if let Some(target) = forwarding.target.filter(|_| !(was_typed && *HAS_TERMINAL)) {
        let _ = kill(target, ending);
    }
}

pub fn received() -> Option<i32> {
    lock(&FORWARDING).received.map(|ending| ending as i32)
}

/// Bubblewrap would otherwise die of Ctrl-C, and take the command with it before that has finished.
#[cfg(target_os = "linux")]
pub fn ignore_in(command: &mut Command) {
    let ignore = || {
        for ending in ENDING {
            // SAFETY: ignoring runs no code.
            unsafe { signal(ending, SigHandler::SigIgn) }?;
        }
        Ok(())
    };
    // SAFETY: `signal` may be called between fork and exec.
    unsafe { command.pre_exec(ignore) };
}

/// Node ignores SIGXFSZ, and a child would inherit that, but not a handler. Rust resets SIGPIPE itself.
pub(super) fn restore_defaults_for_children() {
    static UNREAD: AtomicBool = AtomicBool::new(false);
    let _ = signal_hook::flag::register(Signal::SIGXFSZ as i32, &UNREAD);
}

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    pass_on_standard_descriptors();
    if !*HAS_TERMINAL {
        command.process_group(0);
    }
    command.spawn()
}

/// `command` is the id of the process that runs the user's command: `child` itself, or one inside it.
pub fn forward(child: &Child, command: u32) {
    let target = Pid::from_raw(if *HAS_TERMINAL {
        command as i32
    } else {
        -(child.id() as i32)
    });
    let mut forwarding = lock(&FORWARDING);
    forwarding.target = Some(target);
    if let Some(ending) = forwarding.received {
        let _ = kill(target, ending);
    }
}

/// Stops forwarding, since the id of a command that has ended may become another process's. Returns the command's own
/// exit code, or 128 plus the signal that ended it.
pub fn finish(status: ExitStatus) -> i32 {
    lock(&FORWARDING).target = None;
    let signal = status.signal().unwrap_or_default();
    status.code().unwrap_or(128 + signal)
}

pub fn wait(child: &mut Child) -> io::Result<i32> {
    child.wait().map(finish)
}
