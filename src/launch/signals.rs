//! Starts the command so that each signal reaches it exactly once, while this process lives on to clean up.
//!
//! On a terminal the command shares our process group, which gives it the keyboard and Ctrl-C directly. Elsewhere
//! it gets a group of its own and we pass everything on, because a signal sent to our group cannot be told from one
//! sent to us alone.

use std::fs::File;
use std::io;
use std::os::fd::RawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction, signal};

const ENDING: [Signal; 4] = [
    Signal::SIGINT,
    Signal::SIGTERM,
    Signal::SIGHUP,
    Signal::SIGQUIT,
];

static HAS_TERMINAL: LazyLock<bool> = LazyLock::new(|| File::open("/dev/tty").is_ok());
static RECEIVED: AtomicI32 = AtomicI32::new(0);
/// A process id, a group's id negated, or 0.
static TARGET: AtomicI32 = AtomicI32::new(0);

extern "C" fn pass_on(number: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    RECEIVED.store(number, SeqCst);
    let target = TARGET.load(SeqCst);
    // SAFETY: with SA_SIGINFO the kernel passes a valid `info`, and `kill` may be called in a handler.
    unsafe {
        let was_typed = matches!(number, libc::SIGINT | libc::SIGQUIT) && (*info).si_pid() == 0;
        if target < 0 || (target > 0 && !was_typed) {
            libc::kill(target, number);
        }
    }
}

pub fn catch() {
    let action = SigAction::new(
        SigHandler::SigAction(pass_on),
        SaFlags::SA_RESTART,
        SigSet::empty(),
    );
    for ending in ENDING {
        // SAFETY: the handler only uses atomics and `kill`.
        let _ = unsafe { sigaction(ending, &action) };
    }
}

pub fn received() -> Option<i32> {
    Some(RECEIVED.load(SeqCst)).filter(|number| *number != 0)
}

/// Bubblewrap would otherwise die of Ctrl-C, and take the command with it before that has finished.
#[cfg(target_os = "linux")]
pub fn ignore_in(command: &mut Command) {
    set_in(command, &ENDING, SigHandler::SigIgn);
}

/// Node ignores this signal, and a child would inherit that. Rust resets SIGPIPE itself.
pub fn with_defaults(command: &mut Command) -> &mut Command {
    set_in(command, &[Signal::SIGXFSZ], SigHandler::SigDfl)
}

fn set_in<'a>(
    command: &'a mut Command,
    signals: &'static [Signal],
    handler: SigHandler,
) -> &'a mut Command {
    // SAFETY: `signal` may be called between fork and exec, and ignoring or the default action runs no code of ours.
    unsafe {
        command.pre_exec(move || {
            Ok(signals
                .iter()
                .try_for_each(|number| signal(*number, handler).map(drop))?)
        })
    }
}

pub fn set_inherited(descriptor: RawFd, is_inherited: bool) {
    // SAFETY: the call takes integers only, and on a descriptor that is not open it just fails.
    unsafe {
        libc::fcntl(
            descriptor,
            libc::F_SETFD,
            if is_inherited { 0 } else { libc::FD_CLOEXEC },
        )
    };
}

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    // Node has marked even the standard three close-on-exec.
    (0..=2).for_each(|descriptor| set_inherited(descriptor, true));
    if *HAS_TERMINAL {
        command
    } else {
        command.process_group(0)
    }
    .spawn()
}

/// `command` is the id of the process that runs the user's command: `child` itself, or one inside it.
pub fn forward(child: &Child, command: u32) {
    let target = if *HAS_TERMINAL {
        command as i32
    } else {
        -(child.id() as i32)
    };
    TARGET.store(target, SeqCst);
    if let Some(number) = received() {
        // SAFETY: the call takes integers only.
        unsafe { libc::kill(target, number) };
    }
}

/// The exit code, or 128 plus the signal.
pub fn wait(child: &mut Child) -> io::Result<i32> {
    let status = child.wait();
    TARGET.store(0, SeqCst);
    status.map(|status| {
        status
            .code()
            .unwrap_or_else(|| 128 + status.signal().unwrap_or_default())
    })
}
