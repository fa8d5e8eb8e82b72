//! This process's arguments as it got them. Node decodes them as UTF-8, and replaces what is not.

use std::ffi::OsString;

/// `decoded` are the last arguments of this process, as Node gives them.
pub fn restore(decoded: Vec<String>) -> Vec<OsString> {
    let is_altered = |text: &String| text.contains(char::REPLACEMENT_CHARACTER);
    let mut raw = if decoded.iter().any(is_altered) {
        of_process()
    } else {
        Vec::new()
    };
    // From the end, since Node's own flags come first. A process that sets its title overwrites the bytes.
    let original = |text: String| match raw.pop() {
        Some(bytes) if bytes.to_string_lossy() == text => bytes,
        _ => text.into(),
    };
    let mut restored: Vec<_> = decoded.into_iter().rev().map(original).collect();
    restored.reverse();
    restored
}

/// `decoded` is the name by which Node was started, and all its arguments as it has them now. A launcher such as
/// ts-node takes itself out of those, so they serve only where a title has overwritten the real ones.
pub fn as_started(decoded: Vec<String>) -> Vec<OsString> {
    let raw = of_process();
    let has_no_title = raw
        .first()
        .is_some_and(|name| decoded.first().is_some_and(|it| name == it.as_str()));
    if has_no_title && raw.get(1).is_some_and(|first| !first.is_empty()) {
        raw
    } else {
        decoded.into_iter().map(OsString::from).collect()
    }
}

/// Musl does not tell a shared library the arguments, so `args_os` is empty there.
#[cfg(target_os = "linux")]
fn of_process() -> Vec<OsString> {
    crate::base::process_status::entries_of("self", "cmdline")
}

#[cfg(not(target_os = "linux"))]
fn of_process() -> Vec<OsString> {
    std::env::args_os().collect()
}
