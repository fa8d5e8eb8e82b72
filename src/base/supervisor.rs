//! How a process inside the guard speaks to its supervisor: through a `prctl` that the kernel does not know, so
//! that only a supervisor can make it succeed.

use serde::{Deserialize, Serialize};

/// The first argument of the call.
pub const OPTION: i32 = 0x5354_5447;
/// What the supervisor returns when it has nothing to hand over. No descriptor has so high a number.
pub const ANSWER: i32 = 0x4755_4152;
/// Asks for the test's blocks. It has no NUL, so it cannot be taken for an announcement.
pub const ASK_FOR_BLOCKS: &str = "blocks";

/// What the guard blocked in one test.
#[derive(Debug, Serialize, Deserialize)]
pub struct Blocks {
    /// Several lines, to add to the test's error.
    pub text: String,
    /// The run is strict, so the test must fail even if it passed.
    pub fails_test: bool,
}

/// Whether this process runs under `stricttest guard`.
pub fn is_inside_guard() -> bool {
    call("") == ANSWER
}

/// Tells the supervisor, if there is one, what this thread runs from now on. Give `None` for what is not known, and
/// no test while several run at once: the report never guesses.
pub fn announce(file: Option<&str>, test: Option<&str>) {
    call(&format!(
        "{}\0{}",
        file.unwrap_or_default(),
        test.unwrap_or_default()
    ));
}

/// The blocks of the test that this thread's last announcement names, and of the processes that it started. Ask
/// before announcing that the test has ended. Each block is handed over once.
pub fn blocks_of_this_test() -> Option<Blocks> {
    match call(ASK_FOR_BLOCKS) {
        ANSWER | ..0 => None,
        descriptor => read_blocks(descriptor),
    }
}

#[cfg(target_os = "linux")]
fn call(message: &str) -> i32 {
    loop {
        // SAFETY: the kernel refuses an option that it does not know, and the supervisor only reads the message.
        let result =
            unsafe { libc::prctl(OPTION, message.as_ptr(), message.len(), 0usize, 0usize) };
        // A signal, such as that of a child's end, can come before the supervisor has taken the call.
        if result >= 0 || nix::errno::Errno::last() != nix::errno::Errno::EINTR {
            return result;
        }
    }
}

#[cfg(target_os = "linux")]
fn read_blocks(descriptor: i32) -> Option<Blocks> {
    use std::os::fd::FromRawFd;

    // Another sandbox's filter may answer 0 to every call that it does not know, and that is stdin.
    if !is_inside_guard() {
        return None;
    }
    // SAFETY: the supervisor has just opened this descriptor for this call, so nothing else owns it.
    let file = unsafe { std::fs::File::from_raw_fd(descriptor) };
    serde_json::from_reader(std::io::BufReader::new(file)).ok()
}

#[cfg(not(target_os = "linux"))]
fn call(_message: &str) -> i32 {
    -1
}

#[cfg(not(target_os = "linux"))]
fn read_blocks(_descriptor: i32) -> Option<Blocks> {
    None
}
