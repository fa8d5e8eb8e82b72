//! What root gives up.

use nix::errno::Errno;

/// `CAP_CHOWN`, `CAP_DAC_OVERRIDE`, `CAP_FOWNER`, `CAP_FSETID` and `CAP_NET_BIND_SERVICE`. In a container root often
/// works in a checkout of another user's. None of these gets past Landlock or the supervisor.
const KEPT: u32 = 1 << 0 | 1 << 1 | 1 << 3 | 1 << 4 | 1 << 10;
/// `_LINUX_CAPABILITY_VERSION_3`, which has two words for each set.
const VERSION: u32 = 0x2008_0522;

/// For this thread. Under `no_new_privs` no program that it starts gets them back.
pub fn drop_dangerous() -> Result<(), Errno> {
    let this_thread = 0;
    let mut header = [VERSION, this_thread];
    // The effective, the permitted and the inheritable set, for the low and for the high word.
    let mut sets = [[0u32; 3]; 2];
    // SAFETY: both arrays have the layout that this version of the call reads and writes.
    Errno::result(unsafe { libc::syscall(libc::SYS_capget, &raw mut header, &raw mut sets) })?;
    let kept = [sets[0].map(|set| set & KEPT), [0; 3]];
    // SAFETY: as above.
    Errno::result(unsafe { libc::syscall(libc::SYS_capset, &raw mut header, &raw const kept) })
        .map(drop)
}
