//! Why the guard did not start. The first line of each is the cause, and the rest is the fix.

// Only Linux gets past the first.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum GuardError {
    #[cfg(not(target_os = "linux"))]
    #[error(
        "The guard needs Linux.\n\
         Run the suite in a Linux container, or set \"stricttest\": {{ \"ifAvailable\": \"local\" }} in package.json \
         to get the environment and a safety net here."
    )]
    NotLinux,
    #[error(
        "The guard needs Landlock, which this kernel or container does not offer ({cause}).\n\
         Use Linux 5.19 or later and, in a container, Docker 23 or later."
    )]
    NoLandlock { cause: io::Error },
    #[error(
        "The guard needs Landlock, which is switched off in this kernel.\n\
         Add landlock to the lsm= list on the kernel's command line."
    )]
    LandlockOff,
    #[error(
        "The guard needs the Landlock of Linux 5.19 or later, and this kernel's is older.\n\
         Install a newer kernel; on Ubuntu 22.04 that is linux-generic-hwe-22.04."
    )]
    OldKernel,
    #[cfg(target_os = "linux")]
    #[error(
        "Landlock refused the guard's rules ({0}).\n\
         Start the guard outside any other sandbox."
    )]
    Landlock(landlock::RulesetError),
    #[error(
        "The guard needs a seccomp filter, which this kernel or container refuses ({0}).\n\
         Allow the seccomp call, as Docker's default profile does."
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
        "The guard's walls did not hold against {against} when it tried them.\n\
         Run it on a real Linux kernel, outside any emulator."
    )]
    WallIsOpen { against: &'static str },
    #[error(
        "Landlock denies the project itself ({}), as it does on eCryptfs and on Docker Desktop's bind mounts.\n\
         Move the project to another file system, such as a Docker volume.",
        .0.display()
    )]
    ProjectIsClosed(PathBuf),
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
        "The guard could not set up its supervisor ({0}).\nRaise the limit on processes or memory."
    )]
    NoResources(io::Error),
}

impl GuardError {
    /// Whether this machine cannot have walls at all. Only then may `ifAvailable` run a command without them.
    #[allow(dead_code)]
    pub fn means_no_walls(&self) -> bool {
        !matches!(self, Self::NoResources(_))
    }
}
