//! Starts bubblewrap, hands the command to the code that runs first inside, and waits until nothing is left.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IoSliceMut, Read, Seek, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use command_fds::CommandFdExt;
use nix::errno::Errno;
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::socket::{
    ControlMessageOwned, MsgFlags, UnixCredentials, recvmsg, setsockopt, sockopt,
};
use nix::sys::{prctl, wait::waitpid};
use nix::unistd::Pid;

use super::socket_wall;
use crate::base::env::Snapshot;
use crate::base::error::{At, Error, Result, SandboxError};
use crate::base::process_status::ProcessStatus;
use crate::base::supervisor;
use crate::launch::{self, Job, signals};

const ADDON_INSIDE: &str = "/run/stricttest.node";
/// Node is the one program known to be inside, and it resets the signals that bubblewrap has to ignore.
const ENTER: &str = "const addon = { exports: {} }; process.dlopen(addon, process.argv[1]); \
    process.exitCode = addon.exports.enterSandbox(+process.argv[2], +process.argv[3]);";
/// How much of bubblewrap's complaint is shown.
const MOST_BYTES_SAID: u64 = 2000;
const LOOK_FOR_SIGNALS_EVERY: Duration = Duration::from_millis(50);

/// What crosses into the sandbox: the command, its environment, and whether we can check its sockets from outside.
pub type Orders = (Vec<OsString>, Vec<(OsString, OsString)>, bool);

pub fn find(job: &Job) -> Result<PathBuf> {
    if supervisor::is_inside_guard() {
        return Err(SandboxError::InsideGuard.into());
    }
    let found = which::which_in("bwrap", job.env.get("PATH"), &job.facts.start);
    Ok(found.map_err(|_| SandboxError::NoBubblewrap)?)
}

/// Returns the command's exit code. With `SandboxError::NotStarted`, the command has not run.
pub fn launch(
    job: &Job,
    mounts: &[OsString],
    folder: &Path,
    command: &[OsString],
    env: &Snapshot,
) -> Result<i32> {
    let program = find(job)?;
    let mut bwrap = Command::new(&program);
    // The command's environment travels apart, so that NODE_OPTIONS and its like do not act on our own Node.
    bwrap.env_clear();
    for name in ["PATH", "LD_LIBRARY_PATH"] {
        bwrap.envs(job.env.get(name).map(|value| (name, value)));
    }
    bwrap.args(["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]);
    bwrap.args(mounts);
    bwrap.arg("--ro-bind").arg(&job.installation.addon);
    bwrap.arg(ADDON_INSIDE).arg("--chdir").arg(folder);
    bwrap.arg("--").arg(&job.installation.node);
    bwrap.args(["-e", ENTER, ADDON_INSIDE]);
    match supervise(bwrap, command, env).at("start", &program)? {
        // A sandbox without a command has nothing else to fail for.
        Ok(code) if code != 0 && command.is_empty() => {
            Err(failure(program, format!("an empty run ended with {code}")))
        }
        ending => ending.map_err(|said| failure(program, said)),
    }
}

fn failure(program: PathBuf, said: String) -> Error {
    if signals::received().is_some() {
        return SandboxError::Interrupted.into();
    }
    // An AppArmor profile has to name the real file.
    let bubblewrap = program.canonicalize().unwrap_or(program);
    SandboxError::NotStarted { bubblewrap, said }.into()
}

/// Returns the exit code, or what bubblewrap said when it did not get as far as the command.
fn supervise(
    mut bwrap: Command,
    command: &[OsString],
    env: &Snapshot,
) -> io::Result<std::result::Result<i32, String>> {
    let (mut channel, their_channel) = UnixStream::pair()?;
    setsockopt(&channel, sockopt::PassCred, &true)?;
    channel.set_read_timeout(Some(LOOK_FOR_SIGNALS_EVERY))?;
    let mut complaints = File::from(memfd_create("bwrap", MFdFlags::MFD_CLOEXEC)?);
    bwrap.stderr(complaints.try_clone()?);
    let mut child = spawn(bwrap, their_channel)?;

    // The launcher greets once it has found the sandbox sound.
    let (Some(launcher), _) = receive(&channel)? else {
        if signals::received().is_some() {
            // It ignores the signal, and is not ready to pass it on.
            child.kill()?;
        }
        let status = child.wait()?;
        complaints.rewind()?;
        let mut said = Vec::new();
        complaints.take(MOST_BYTES_SAID).read_to_end(&mut said)?;
        let said = String::from_utf8_lossy(&said);
        let mut lines: Vec<_> = said.lines().collect();
        lines.dedup();
        return Ok(Err(format!("{} ({status})", lines.join("\n"))));
    };
    let first_process = ProcessStatus::of(launcher).number("PPid");
    signals::forward(&child, launcher.as_raw() as u32);
    if signals::received().is_none() {
        let variables = env.iter();
        let variables = variables.map(|(name, value)| (name.as_os_str().into(), value.into()));
        let can_check = socket_wall::can_check(launcher.as_raw());
        let orders: Orders = (command.to_vec(), variables.collect(), can_check);
        // If this fails the launcher has died, and its exit status tells why.
        let _ = channel.write_all(&serde_json::to_vec(&orders)?);
    }
    channel.shutdown(Shutdown::Write)?;
    if let Ok((_, Some(listener))) = receive(&channel) {
        socket_wall::serve(listener.into())?;
    }
    drop(channel);
    let code = signals::wait(&mut child)?;
    // The kernel reports that process's end only after it has killed and reaped all the others.
    first_process.map(|pid| waitpid(Pid::from_raw(pid), None));
    Ok(Ok(code))
}

fn spawn(mut bwrap: Command, channel: UnixStream) -> io::Result<Child> {
    // Bubblewrap's own stderr is captured, so the command's is passed on the side.
    let passed = vec![channel.into(), io::stderr().as_fd().try_clone_to_owned()?];
    bwrap.args(passed.iter().map(|it| it.as_raw_fd().to_string()));
    bwrap.preserved_fds(passed);
    launch::pass_on_only_standard_descriptors();
    // The sandbox's first process is orphaned when bubblewrap exits, and only a parent can wait for it.
    prctl::set_child_subreaper(true)?;
    signals::ignore_in(&mut bwrap);
    signals::spawn(&mut bwrap)
}

/// The sender, as we see it outside the sandbox, and the descriptor that it passed. There is neither if the other end
/// has closed, or a signal has come.
fn receive(channel: &UnixStream) -> io::Result<(Option<Pid>, Option<OwnedFd>)> {
    let (mut sender, mut descriptor) = (None, None);
    while signals::received().is_none() {
        let mut byte = [0];
        let mut buffers = [IoSliceMut::new(&mut byte)];
        let mut space = nix::cmsg_space!(UnixCredentials, RawFd);
        let flags = MsgFlags::MSG_CMSG_CLOEXEC;
        let got = match recvmsg::<()>(channel.as_raw_fd(), &mut buffers, Some(&mut space), flags) {
            Err(Errno::EAGAIN | Errno::EINTR) => continue,
            got => got?,
        };
        for control in got.cmsgs()?.filter(|_| got.bytes == 1) {
            match control {
                ControlMessageOwned::ScmCredentials(it) => {
                    sender = Some(Pid::from_raw(it.pid()));
                }
                ControlMessageOwned::ScmRights(descriptors) => {
                    // SAFETY: the kernel has just opened it for us.
                    descriptor = Some(unsafe { OwnedFd::from_raw_fd(descriptors[0]) });
                }
                _ => {}
            }
        }
        break;
    }
    Ok((sender, descriptor))
}
