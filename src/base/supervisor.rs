//! How a process inside the guard speaks to its supervisor: through a `prctl` that the kernel does not know, so
//! that only a supervisor can make it succeed.

/// The first argument of the call.
#[cfg(target_os = "linux")]
pub const OPTION: i32 = 0x5354_5447;
/// What the supervisor returns.
#[cfg(target_os = "linux")]
pub const ANSWER: i32 = 0x4755_4152;

/// Whether this process runs under `stricttest guard`.
pub fn answers() -> bool {
    call("")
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

#[cfg(target_os = "linux")]
fn call(message: &str) -> bool {
    // SAFETY: the kernel refuses an option that it does not know, and the supervisor only reads the message.
    unsafe { libc::prctl(OPTION, message.as_ptr(), message.len(), 0usize, 0usize) == ANSWER }
}

#[cfg(not(target_os = "linux"))]
fn call(_message: &str) -> bool {
    false
}
