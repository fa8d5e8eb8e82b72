//! Starts bubblewrap, hands the command to the code that runs first inside, and waits until nothing is left.

use std::ffi::OsString;

use std::io::{self, IoSliceMut, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::thread;
use std::time::Duration;

use command_fds::CommandFdExt;
use nix::errno::Errno;
use nix::sys::socket::{
    ControlMessageOwned, MsgFlags, UnixCredentials, recvmsg, setsockopt, sockopt,
};
use nix::sys::{prctl, wait::waitpid};
use nix::unistd::Pid;

use super::scratch::ScratchRoot;
use super::socket_wall;
use crate::base::env::Snapshot;
use crate::base::error::{At, Error, Result, SandboxError};
use crate::base::process_status::ProcessStatus;
use crate::base::supervisor;
use crate::launch::{self, Job, signals};
use crate::policy::run::RunPolicy;

const ADDON_INSIDE: &str = "/run/stricttest.node";
/// Node is the one program known to be inside, and it resets the signals that bubblewrap has to ignore.
const ENTER: &str = "const addon = { exports: {} }; process.dlopen(addon, process.argv[1]); \
    process.exitCode = addon.exports.enterSandbox(+process.argv[2], +process.argv[3]);";
/// How much of bubblewrap's complaint is shown.
const MOST_BYTES_SAID: u64 = 2000;
const LOOK_FOR_SIGNALS_EVERY: Duration = Duration::from_millis(50);

/// What crosses into the sandbox: the command, its environment, and whether we can check its sockets from outside.
pub type Orders = (Vec<OsString>, Vec<(OsString, OsString)>, bool);

pub enum Launch {
    Ended(i32),
    /// With what bubblewrap said. The command has not run.
    NotStarted(String),
}

pub struct Bubblewrap<'a> {
    program: PathBuf,
    job: &'a Job<'a>,
}

impl<'a> Bubblewrap<'a> {
    pub fn find(job: &'a Job) -> Result<Self> {
        match which::which_in("bwrap", job.env.get("PATH"), &job.facts.start) {
            _ if supervisor::is_inside_guard() => Err(SandboxError::InsideGuard.into()),
            Ok(program) => Ok(Self { program, job }),
            Err(_) => Err(SandboxError::NoBubblewrap.into()),
        }
    }

    pub fn failure(&self, said: String) -> Error {
        if signals::received().is_some() {
            return SandboxError::Interrupted.into();
        }
        // An AppArmor profile has to name the real file.
        let bubblewrap = self.program.canonicalize().unwrap_or(self.program.clone());
        SandboxError::NotStarted { bubblewrap, said }.into()
    }

    pub fn launch(
        &self,
        scratch: &ScratchRoot,
        policy: &RunPolicy,
        folder: &Path,
        command: &[OsString],
        env: &Snapshot,
    ) -> Result<Launch> {
        let bwrap = self.command(&scratch.mount_arguments(policy)?, folder);
        supervise(bwrap, command, env).at("start", &self.program)
    }

    fn command(&self, mounts: &[OsString], folder: &Path) -> Command {
        let installation = self.job.installation;
        let mut bwrap = Command::new(&self.program);
        // The command's environment travels apart, so that NODE_OPTIONS and its like do not act on our own Node.
        bwrap.env_clear();
        for name in ["PATH", "LD_LIBRARY_PATH"] {
            bwrap.envs(self.job.env.get(name).map(|value| (name, value)));
        }
        bwrap.args(["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]);
        bwrap.args(mounts);
        bwrap.arg("--ro-bind").arg(&installation.addon);
        bwrap.arg(ADDON_INSIDE).arg("--chdir").arg(folder);
        bwrap.arg("--").arg(&installation.node);
        bwrap.args(["-e", ENTER, ADDON_INSIDE]);
        bwrap
    }
}

fn supervise(bwrap: Command, command: &[OsString], env: &Snapshot) -> io::Result<Launch> {
    let (mut channel, their_channel) = UnixStream::pair()?;
    setsockopt(&channel, sockopt::PassCred, &true)?;
    channel.set_read_timeout(Some(LOOK_FOR_SIGNALS_EVERY))?;
    let mut child = spawn(bwrap, their_channel)?;
    let complaints = child.stderr.take();
    let complaint =
        thread::Builder::new().spawn(move || complaints.map(read_complaint).unwrap_or_default())?;

    // The launcher greets once it has found the sandbox sound.
    let Some(launcher) = receive(&channel)?.sender else {
        if signals::received().is_some() {
            // It ignores the signal, and is not ready to pass it on.
            child.kill()?;
            return Ok(Launch::NotStarted(child.wait()?.to_string()));
        }
        let status = child.wait()?;
        let said = complaint.join().ok().filter(|said| !said.is_empty());
        let said = said.unwrap_or_else(|| format!("bwrap ended with {status}"));
        return Ok(Launch::NotStarted(said));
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
    if let Some(listener) = receive(&channel).ok().and_then(|it| it.descriptor) {
        socket_wall::serve(listener.into())?;
    }
    drop(channel);
    let code = signals::wait(&mut child)?;
    // The kernel reports that process's end only after it has killed and reaped all the others.
    first_process.map(|pid| waitpid(Pid::from_raw(pid), None));
    Ok(Launch::Ended(code))
}

fn spawn(mut bwrap: Command, channel: UnixStream) -> io::Result<Child> {
    // Bubblewrap's own stderr is captured, so the command's is passed on the side.
    let passed = vec![channel.into(), io::stderr().as_fd().try_clone_to_owned()?];
    bwrap.args(passed.iter().map(|it| it.as_raw_fd().to_string()));
    bwrap.preserved_fds(passed).stderr(Stdio::piped());
    launch::pass_on_only_standard_descriptors();
    // The sandbox's first process is orphaned when bubblewrap exits, and only a parent can wait for it.
    prctl::set_child_subreaper(true)?;
    signals::ignore_in(&mut bwrap);
    signals::spawn(&mut bwrap)
}

/// Reads to the end, so that no writer ever waits for us.
fn read_complaint(mut pipe: ChildStderr) -> String {
    let mut start = Vec::new();
    let _ = pipe.by_ref().take(MOST_BYTES_SAID).read_to_end(&mut start);
    let _ = io::copy(&mut pipe, &mut io::sink());
    let text = String::from_utf8_lossy(&start);
    let mut lines: Vec<_> = text.trim().lines().collect();
    lines.dedup();
    lines.join("\n")
}

#[derive(Default)]
struct Delivery {
    /// As we see it, outside the sandbox.
    sender: Option<Pid>,
    descriptor: Option<OwnedFd>,
}

/// The message is empty if the other end has closed, or a signal has come.
fn receive(channel: &UnixStream) -> io::Result<Delivery> {
    let mut message = Delivery::default();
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
                ControlMessageOwned::ScmCredentials(sender) => {
                    message.sender = Some(Pid::from_raw(sender.pid()));
                }
                ControlMessageOwned::ScmRights(descriptors) => {
                    // SAFETY: the kernel has just opened it for us.
                    message.descriptor = Some(unsafe { OwnedFd::from_raw_fd(descriptors[0]) });
                }
                _ => {}
            }
        }
        break;
    }
    Ok(message)
}
