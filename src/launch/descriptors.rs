//! Which open files a command inherits.

use std::os::fd::RawFd;

/// An inherited descriptor could be a socket, or a file in the real home. This acts on the whole process, so call it
/// before the command is started.
#[cfg(target_os = "linux")]
pub fn pass_on_only_standard_descriptors() {
    for descriptor in crate::base::process_status::ids_in("/proc/self/fd") {
        set_inherited(descriptor, descriptor <= 2);
    }
}

/// Node has marked even these three close-on-exec.
pub(super) fn pass_on_standard_descriptors() {
    (0..=2).for_each(|descriptor| set_inherited(descriptor, true));
}

fn set_inherited(descriptor: RawFd, is_inherited: bool) {
    let flags = if is_inherited { 0 } else { libc::FD_CLOEXEC };
    // SAFETY: the call takes integers only, and on a descriptor that is not open it just fails.
    unsafe { libc::fcntl(descriptor, libc::F_SETFD, flags) };
}
