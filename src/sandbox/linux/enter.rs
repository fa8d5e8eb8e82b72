//! The first code to run inside the sandbox. It checks the walls, and then becomes the command.

use std::io::{self, Read, Write};
use std::os::fd::{FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::bubblewrap::Orders;
use crate::base::error::notice;
use crate::launch::{self, signals};
use crate::sandbox::detect::Kernel;

/// Returns only when the command did not start, with the exit code.
pub fn enter(channel: RawFd, stderr: RawFd) -> i32 {
    // SAFETY: the process outside opened both descriptors for this call, and nothing else in this one knows them.
    let (channel, stderr) = unsafe {
        (
            UnixStream::from_raw_fd(channel),
            OwnedFd::from_raw_fd(stderr),
        )
    };
    let (command, env) = match receive_orders(channel, stderr) {
        Ok(orders) => orders,
        Err(error) => {
            notice(error);
            return launch::NOT_STARTED;
        }
    };
    let Some((program, arguments)) = command.split_first() else {
        return 0;
    };
    launch::pass_on_only_standard_descriptors();
    let error =
        signals::with_defaults(Command::new(program).args(arguments).env_clear().envs(env)).exec();
    launch::cannot_run(
        program,
        &error,
        " In the sandbox, only the project and the programs on PATH exist; --read PATH shows more.",
    )
}

fn receive_orders(
    mut channel: UnixStream,
    stderr: OwnedFd,
) -> Result<Orders, Box<dyn std::error::Error>> {
    if !Kernel::ask().confirms() {
        return Err("the kernel does not confirm that the network is cut off and that privileges are dropped".into());
    }
    forbid_typing()?;
    channel.write_all(b"!")?;
    nix::unistd::dup2_stderr(stderr)?;
    let mut orders = Vec::new();
    channel.read_to_end(&mut orders)?;
    serde_json::from_slice(&orders)
        .map_err(|_| io::Error::other("Interrupted before the command started.").into())
}

/// These two requests push text into the terminal, where the developer's shell would run it after we have gone.
fn forbid_typing() -> Result<(), seccompiler::Error> {
    #[allow(
        clippy::unnecessary_cast,
        reason = "the type of a request differs between glibc and musl"
    )]
    let requests = [libc::TIOCSTI as u64, libc::TIOCLINUX as u64];
    let rule = |request| {
        SeccompRule::new(vec![SeccompCondition::new(
            1,
            SeccompCmpArgLen::Dword,
            SeccompCmpOp::Eq,
            request,
        )?])
    };
    let rules = [(
        libc::SYS_ioctl,
        requests.into_iter().map(rule).collect::<Result<_, _>>()?,
    )];
    let refuse = SeccompAction::Errno(libc::EPERM as u32);
    let filter = SeccompFilter::new(
        rules.into(),
        SeccompAction::Allow,
        refuse,
        std::env::consts::ARCH.try_into()?,
    )?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}
