//! Why the guard did not start. The first line of each is the cause, and the rest is the fix.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum GuardError {
    #[cfg(not(target_os = "linux"))]
    #[error(
        "The guard needs Linux.\n\
         Run the suite in a Linux container, or set \"stricttest\": {{ \"ifAvailable\": \"local\" }} in package.json \
         to get the environment and a safety net here."
    )]
    NotLinux,
    #[error("The guard needs Linux 5.10 or later, with seccomp.\nInstall a newer kernel.")]
    OldKernel,
    #[error(
        "The guard needs a seccomp filter, which this kernel or container refuses ({0}).\n\
         Use Linux 5.10 or later, and allow the seccomp call, as Docker's default profile does."
    )]
    NoSeccomp(io::Error),
    #[error(
        "Another supervisor already watches this process's system calls, and the kernel allows only one.\n\
         Start the guard outside that sandbox. Under WSL2, turn networkingMode=mirrored off."
    )]
    OtherSupervisor,
    #[error(
        "The guard may not read its command's memory, so it cannot see what a call asks for.\n\
         Set the sysctl kernel.yama.ptrace_scope to 1 or 0. In a container, allow process_vm_readv."
    )]
    CannotReadCalls,
    #[error(
        "The guard cannot tell whose server listens on a port.\n\
         Load the kernel's module with: sudo modprobe {module}"
    )]
    CannotSeeServers { module: &'static str },
    #[error(
        "The guard's walls did not hold when it tried them.\n\
         Run it on a real Linux kernel, outside any emulator."
    )]
    WallIsOpen,
    #[error(
        "The guard could not try its walls on a file in the temporary directory ({0}).\n\
         Set TMPDIR to a folder that no option of stricttest names."
    )]
    Unproved(io::Error),
    #[error(
        "The guard cannot listen on 127.0.0.1 to try its walls ({0}).\n\
         Bring the interface up with: ip link set lo up"
    )]
    NoLoopback(io::Error),
    #[error(
        "The guard cannot see its own processes in /proc.\nMount /proc for this process namespace."
    )]
    NoProc,
    #[error("The guard could not give up its capabilities ({0}).\nAllow capset in this container.")]
    KeepsPrivileges(io::Error),
    #[error(
        "The guard could not set up its supervisor ({0}).\nRaise the limit on processes, open files or memory."
    )]
    NoResources(io::Error),
}

impl GuardError {
    /// Whether this machine cannot have walls at all. Only then may `ifAvailable` run a command without them.
    pub fn means_no_walls(&self) -> bool {
        !matches!(self, Self::NoResources(_) | Self::Unproved(_))
    }

    /// Any call can fail for want of descriptors, memory, processes or ports, and that says nothing about the machine.
    #[cfg(target_os = "linux")]
    pub fn or_shortage(error: io::Error, otherwise: impl FnOnce(io::Error) -> Self) -> Self {
        use libc::{EADDRINUSE, EAGAIN, EMFILE, ENFILE, ENOBUFS, ENOMEM};

        match error.raw_os_error() {
            Some(EMFILE | ENFILE | ENOMEM | ENOBUFS | EAGAIN | EADDRINUSE) => {
                Self::NoResources(error)
            }
            _ => otherwise(error),
        }
    }
}
